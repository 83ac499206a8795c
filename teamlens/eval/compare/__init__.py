"""LLMs, lexicons, the trained model and human coders, side by side on the same lines."""

from teamlens.eval.compare.comparison import RaterComparison
from teamlens.eval.compare.study import compare, rescore

__all__ = ["RaterComparison", "compare", "rescore"]
