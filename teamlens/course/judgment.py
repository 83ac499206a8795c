"""An LLM's reading of a meeting, set beside the classifiers'."""

from typing import Literal

from pydantic import BaseModel

from teamlens.course.flags import Flag
from teamlens.course.minutes import Summary
from teamlens.course.records import Analysis, Level


class Comparison(BaseModel):
    """The two views of one dimension."""

    dimension: str
    classifier: Level | None
    llm: Level | None
    lines: list[int] = []
    """The lines that the LLM cited."""
    verdict: Literal["agree", "disagree", "not enough evidence"]
    index: float | None = None
    basis: list[str] = []
    """For engagement, the meeting's index and the parts that it is made of."""
    kept: Literal["classifier", "llm"] | None = None
    why: str = ""


class Episode(BaseModel):
    """A stretch of talk that mattered."""

    lines: list[int]
    happened: str
    result: str


class Ruling(BaseModel):
    """Whether the LLM, having read the lines, lets a finding of the classifiers stand."""

    kind: str
    speaker: str | None = None
    stands: bool
    why: str


class Judgment(BaseModel):
    """An LLM's reading of a meeting, set beside the classifiers'."""

    model: str
    fingerprint: str
    """That of the analysis which it was compared with."""
    comparisons: list[Comparison]
    tone: str = ""
    emotion: str = ""
    summary: Summary | None = None
    """None where the LLM was too small to be asked for minutes."""
    flags: list[Flag] = []
    episodes: list[Episode] = []
    rulings: list[Ruling] = []
    private_lines: list[int] = []
    """Lines that no message may quote or retell."""


def standing_minutes(analysis: Analysis, judgment: Judgment | None) -> Summary:
    """Return the minutes that stand: the LLM's where one read the meeting, with its tasks followed and corrected."""
    if judgment is None or judgment.summary is None:
        return analysis.summary
    tasks = judgment.summary.tasks if analysis.judged_tasks is None else analysis.judged_tasks
    return judgment.summary.model_copy(update={"tasks": tasks})
