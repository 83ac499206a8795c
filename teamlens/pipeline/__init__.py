"""The one place that joins the stages. Each is imported when it is first needed, so the front ends start fast."""

from teamlens.course.errors import TeamLensError
from teamlens.course.progress import Progress
from teamlens.pipeline.course import Course, login
from teamlens.pipeline.one_file import embed, score
from teamlens.pipeline.result import RunResult

__all__ = ["Course", "Progress", "RunResult", "TeamLensError", "embed", "login", "score"]
