"""The one place that joins the stages. Each is imported when it is first needed, so the front ends start fast."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from teamlens.course.errors import TeamLensError
from teamlens.course.progress import Progress

if TYPE_CHECKING:
    from teamlens.pipeline.course import Course, login
    from teamlens.pipeline.one_file import embed, score
    from teamlens.pipeline.result import RunResult

__all__ = ["Course", "Progress", "RunResult", "TeamLensError", "embed", "login", "score"]

_MODULES = {"Course": "course", "login": "course", "embed": "one_file", "score": "one_file", "RunResult": "result"}


def __getattr__(name: str) -> Any:
    # Scoring one file would otherwise wait for a course's records and store to load.
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
