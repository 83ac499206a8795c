"""The work that is due for one team and period, whoever then drafts it."""

from dataclasses import dataclass, field

from teamlens.course.feedback import Feedback
from teamlens.course.records import Analysis
from teamlens.feedback.wording import Wording


@dataclass
class Attempt:
    """One message that is due, and its draft once there is one."""

    wording: Wording
    note: str = ""
    """What the instructor asks of a redraft."""
    replaces: str = ""
    """The text that a redraft is to replace."""
    faults: list[str] = field(default_factory=list)
    """Why an LLM's draft was refused."""
    result: Feedback | None = None

    def fall_back(self) -> None:
        """Take the rule-based draft, and say why if an LLM was meant to write it."""
        self.result = self.wording.draft()
        if self.faults:
            self.result.note = f"Drafted by rules, as the LLM gave no usable draft: {'; '.join(self.faults)}."


@dataclass
class Job:
    """One team's work for one period. `earlier` are the team's meetings before it, oldest first."""

    analyses: list[Analysis]
    earlier: list[Analysis]
    attempts: list[Attempt]
