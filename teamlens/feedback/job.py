"""What travels through the graph."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from teamlens.course.feedback import Feedback
from teamlens.course.records import Analysis
from teamlens.feedback.wording import Wording

if TYPE_CHECKING:
    from teamlens.agent.draft import Draft
    from teamlens.agent.pseudonyms import Pseudonyms


@dataclass
class Attempt:
    """One message on its way through drafting and verification."""

    wording: Wording
    note: str = ""
    """What the instructor asks of a redraft."""
    replaces: str = ""
    """The text that a redraft is to replace."""
    pseudonyms: "Pseudonyms | None" = None
    prompt: str = ""
    reply: "Draft | None" = None
    faults: list[str] = field(default_factory=list)
    result: Feedback | None = None

    def fall_back(self) -> None:
        """Take the rule-based draft, and say why if an LLM was meant to write it."""
        self.result = self.wording.draft()
        if self.faults:
            self.result.note = f"Drafted by rules, as the LLM gave no sound draft: {'; '.join(self.faults)}."


@dataclass
class Job:
    """One team's work for one period."""

    analyses: list[Analysis]
    earlier: list[Analysis]
    attempts: list[Attempt]
    readings: dict[str, Any] = field(default_factory=dict)
    """What the LLM's steps hand on to each other, by meeting."""
