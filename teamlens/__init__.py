"""TeamLens reads student team meetings and drafts feedback for the instructor to approve."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from teamlens.course.errors import TeamLensError
    from teamlens.course.progress import Progress
    from teamlens.pipeline import Course, RunResult, embed, score

__version__ = "0.2.0"
__all__ = ["Course", "Progress", "RunResult", "TeamLensError", "embed", "score"]

# Both libraries report on their use to their makers, unless told otherwise before they load.
os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]


def __getattr__(name: str) -> Any:
    # Loading on first use keeps `teamlens --help` quick.
    if name not in __all__:
        raise AttributeError(f"module 'teamlens' has no attribute {name!r}")
    return getattr(import_module("teamlens.pipeline"), name)
