"""The kinds of finding, and the record of one.

A new kind needs an entry in `KINDS`, a detector in `teamlens.analysis`, and wording in `prompts/findings.toml` for
each message that may raise it. A test fails while any of these is missing.
"""

from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel

from teamlens.course.quote import Quote

MessageLevel = Literal["team", "individual"]


@dataclass(frozen=True)
class FindingKind:
    """What is true of every finding of one kind."""

    title: str
    about: Literal["team", "student", "either"] = "either"
    """Whom it may name to the instructor. A team's message names nobody for a finding."""
    told_to: tuple[MessageLevel, ...] = ()
    """The messages that may raise it. `individual` is that of the student whom it names."""
    concern: bool = True
    """False for a strength."""
    sensitive: bool = False
    """A mistake could hurt someone, so the drafts of its meeting are never approved in bulk."""
    across_weeks: bool = False
    """It rests on several of a team's meetings, and is kept with the last of them."""
    indicator: str = ""
    """The indicator whose rate shows whether a concern has eased."""


_BOTH: tuple[MessageLevel, ...] = ("team", "individual")


def _strength(title: str, about: Literal["team", "either"] = "either") -> FindingKind:
    return FindingKind(title, about, concern=False)


KINDS = {
    "rudeness": FindingKind("Sharp words to a teammate", "either", _BOTH, sensitive=True, indicator="rude"),
    "giving_up": FindingKind("Talk of giving up", "either", _BOTH, sensitive=True, indicator="gives_up"),
    "absent": FindingKind("Not heard in two meetings", "student", ("individual",), sensitive=True, across_weeks=True),
    "missed_tasks": FindingKind("Tasks not done", "student", _BOTH, sensitive=True, across_weeks=True),
    "no_plan": FindingKind("Ended with no plan", "team", ("team",)),
    "idea_passed_over": FindingKind("A member's ideas are passed over", "student", ("team",)),
    "dominant_speaker": FindingKind("One voice dominates", "student", _BOTH),
    "quiet_member": FindingKind("A member is seldom heard", "student", _BOTH),
    "off_topic": FindingKind("Drifts off topic", "team", ("team",), indicator="joins_off_topic"),
    "interruptions": FindingKind("Interruptions", "student", _BOTH, indicator="interrupts"),
    "unanswered_questions": FindingKind("Questions go unanswered", "team", ("team",), indicator="ignores"),
    "few_reasons": FindingKind("Proposals without reasons", "team", ("team",)),
    "too_little_talk": FindingKind("Too little talk to judge", "team", ("team",)),
    "gives_reasons": _strength("Gives reasons"),
    "builds_on_ideas": _strength("Builds on ideas"),
    "asks_suggestions": _strength("Invites ideas"),
    "offers_help": _strength("Volunteers"),
    "encourages": _strength("Encourages"),
    "asks_to_confirm": _strength("Checks understanding"),
    "proposes_solution": _strength("Makes proposals"),
    "reports_results": _strength("Shares results"),
    "talks_concepts": _strength("Explains ideas"),
    "states_constraints": _strength("Keeps the brief in view"),
    "shared_floor": _strength("Talk is evenly shared", "team"),
    "takes_part": _strength("Takes part"),
    # No longer raised, but meetings stored earlier may have them.
    "asks_questions": _strength("Asks questions that get an answer"),
    "answers_questions": _strength("Answers a teammate's question"),
}
"""The concerns, most pressing first, then the strengths. A strength is named after its indicator, if it has one."""

CONCERNS = {key: kind.title for key, kind in KINDS.items() if kind.concern}
STRENGTHS = {key: kind.title for key, kind in KINDS.items() if not kind.concern}
SENSITIVE = frozenset(key for key, kind in KINDS.items() if kind.sensitive)


class Finding(BaseModel):
    """Something that a meeting shows, with its evidence."""

    kind: str
    speaker: str | None = None
    """None where it is about the whole team."""
    confidence: float
    detail: str
    """One sentence for the instructor, with the figures behind it."""
    lines: list[int] = []
    """All of its evidence in this meeting."""
    quotes: list[Quote] = []
    """The evidence that reads best alone, best first. Across weeks, some may be from earlier meetings."""
    rate: float = 0
    """For a concern, its share of the words or lines. For a strength, the worth of its best quote."""
    despite: str = ""
    """What the team does well all the same, where that changes the advice: `getting_along` or `shared_floor`."""
    dismissed: bool = False
    """The instructor has said that it is wrong."""
    added: bool = False
    """The instructor raised it herself."""

    @property
    def concern(self) -> bool:
        return KINDS[self.kind].concern

    @property
    def title(self) -> str:
        return KINDS[self.kind].title
