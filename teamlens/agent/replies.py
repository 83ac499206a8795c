"""The forms in which the LLM answers when it reads a meeting and when it drafts."""

from typing import Annotated, Any, Literal

from pydantic import Field, create_model

from teamlens.agent.schemas import Reply
from teamlens.course.flags import FlagKind
from teamlens.course.minutes import IdeaOutcome
from teamlens.course.records import DIMENSIONS
from teamlens.course.utterances import EMOTIONS

TONES = ("collaborative", "focused", "friendly", "informative", "uncertain", "flat", "tense")
MESSAGES_AT_ONCE = 8
"""A larger team takes more calls."""


def at_most(items: int) -> Any:
    """Limit a list in the schema, so that a small model cannot go on for ever. A longer list is not refused."""
    return Field(json_schema_extra={"maxItems": items})


Numbers = Annotated[list[int], at_most(10)]


class RatedLevel(Reply):
    lines: Annotated[list[int], at_most(3)]
    level: Literal["low", "typical", "high", "unclear"]


class Noted(Reply):
    line: int
    says: str


class NotedTask(Noted):
    owner: str
    due: str


class NotedIdea(Noted):
    outcome: IdeaOutcome


class NotedFlag(Reply):
    lines: Numbers
    kind: FlagKind


class NotedEpisode(Reply):
    lines: Numbers
    happened: str
    result: str


_RATINGS: dict[str, Any] = {
    **dict.fromkeys(DIMENSIONS, RatedLevel),
    "tone": Literal[TONES],
    "emotion": Literal[EMOTIONS],
}
_NOTES: dict[str, Any] = {
    "topics": Annotated[list[str], at_most(4)],
    "episodes": Annotated[list[NotedEpisode], at_most(5)],
    "decisions": Annotated[list[Noted], at_most(6)],
    "tasks": Annotated[list[NotedTask], at_most(10)],
    "open_questions": Annotated[list[Noted], at_most(4)],
    "ideas": Annotated[list[NotedIdea], at_most(4)],
    "flags": Annotated[list[NotedFlag], at_most(8)],
    "private_lines": Annotated[list[int], at_most(40)],
}
Ratings = create_model("Ratings", __base__=Reply, **_RATINGS)
Notes = create_model("Notes", __base__=Reply, **_NOTES, **_RATINGS)


class Sentence(Reply):
    lines: Numbers
    text: str


Paragraph = Annotated[list[Sentence], at_most(3)]


class Message(Reply):
    to: str
    plan: str
    greeting: str
    follow_up: Paragraph
    went_well: Paragraph
    work_on: Paragraph
    next_step: str
    finding: str

    @property
    def sentences(self) -> list[Sentence]:
        return [*self.follow_up, *self.went_well, *self.work_on]


class Messages(Reply):
    messages: Annotated[list[Message], at_most(MESSAGES_AT_ONCE)]


WITH_TRANSCRIPT = (Notes, Messages)
"""The answers to the two prompts that open with the whole transcript, which a provider can then cache."""
