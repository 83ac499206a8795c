"""What a run did."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from teamlens.course.feedback import Feedback
from teamlens.course.intake import FileReport, Intake

if TYPE_CHECKING:
    from teamlens.agent.run import LLMReport


@dataclass
class RunResult:
    intake: Intake
    scored: int = 0
    """Meetings that were new or had changed."""
    drafted: list[Feedback] = field(default_factory=list)
    withdrawn: list[Feedback] = field(default_factory=list)
    """Messages that were approved before the run and need approval again. Each has a note that says why."""
    changes: list[str] = field(default_factory=list)
    """What has changed since the last run about teams, students and earlier meetings, in sentences."""
    fresh: list[FileReport] = field(default_factory=list)
    """The files that are new or have changed."""
    undrafted: list[str] = field(default_factory=list)
    """Which new meetings have no draft and which drafts were superseded, each with what can be done."""
    llm: "LLMReport | None" = None
    experiment: list[str] = field(default_factory=list)
    """While an experiment is running: which teams get which drafts, and why."""

    @property
    def problems(self) -> list[FileReport]:
        return [report for report in self.intake.files if report.problem]

    @property
    def ok(self) -> bool:
        return not self.problems and not (self.llm and self.llm.failure)
