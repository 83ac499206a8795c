"""The kinds of finding, and the record of one."""

from pydantic import BaseModel

from teamlens.course.quote import Quote

CONCERNS = {
    "rudeness": "Sharp words to a teammate",
    "giving_up": "Talk of giving up",
    "dominant_speaker": "One voice dominates",
    "quiet_member": "A member is seldom heard",
    "off_topic": "Drifts off topic",
    "interruptions": "Interruptions",
    "unanswered_questions": "Questions go unanswered",
    "few_reasons": "Proposals without reasons",
    "too_little_talk": "Too little talk to judge",
}
"""The findings that call for attention, the most pressing first, with their titles."""

STRENGTHS = {
    "gives_reasons": "Gives reasons",
    "builds_on_ideas": "Builds on ideas",
    "asks_suggestions": "Invites ideas",
    "offers_help": "Volunteers",
    "encourages": "Encourages",
    "asks_to_confirm": "Checks understanding",
    "proposes_solution": "Makes proposals",
    "reports_results": "Shares results",
    "talks_concepts": "Explains ideas",
    "states_constraints": "Keeps the brief in view",
    "shared_floor": "Talk is evenly shared",
    "takes_part": "Takes part",
}
"""All but the last two are named after the indicator that they rest on."""

SENSITIVE = frozenset({"rudeness", "giving_up"})


class Finding(BaseModel):
    kind: str
    speaker: str | None = None
    """None where it is about the whole team."""
    confidence: float
    detail: str
    """One sentence for the instructor, with the figures behind it."""
    lines: list[int] = []
    """All of its evidence."""
    quotes: list[Quote] = []
    """The evidence that reads best alone, best first."""
    rate: float = 0
    """For a concern, its share of the words or lines. For a strength, how well its best quote shows it."""
    despite: str = ""
    """What the team does well all the same, where that changes the advice: `getting_along` or `shared_floor`."""
    dismissed: bool = False
    """The instructor has said that it is wrong."""

    @property
    def concern(self) -> bool:
        return self.kind in CONCERNS

    @property
    def title(self) -> str:
        return CONCERNS.get(self.kind) or STRENGTHS[self.kind]
