"""Lines that the instructor should read herself. They reach no student and no score."""

import hashlib
from collections.abc import Iterable
from itertools import chain
from typing import Literal

from pydantic import BaseModel

from teamlens.course.quote import Quote

FlagKind = Literal["distress", "integrity", "harassment", "wants_help"]

FLAG_TITLES: dict[FlagKind, str] = {
    "distress": "Read this: someone may be struggling",
    "harassment": "Read this: someone may be mistreated",
    "integrity": "Read this: academic integrity may be at issue",
    "wants_help": "Read this: they may want your help",
}
"""The most pressing first."""

FLAG_LIMITS = (
    "TeamLens searches the transcripts for signs of distress, harassment, dishonesty or a wish for help. "
    "It misses some, especially hints, and it is not a crisis service."
)


class Flag(BaseModel):
    """A pointer to lines worth reading, and never a verdict."""

    kind: FlagKind
    speaker: str | None = None
    """Who said the lines, who need not be the person that they are about."""
    quotes: list[Quote]
    """The gravest first."""
    raised_by: list[Literal["classifier", "llm"]] = ["classifier"]
    confidence: float = 1
    """From 0.5 to 1: how sure the classifier is of its surest line. An LLM gives no figure, so its flags have 1."""
    read: bool = False
    """The instructor has marked these lines as read."""

    @property
    def title(self) -> str:
        return FLAG_TITLES[self.kind]

    @property
    def marks(self) -> set[str]:
        """A hash for each of its lines, by which the store remembers that the line was read."""
        keys = (f"{self.kind} {quote.start} {quote.text}" for quote in self.quotes)
        return {hashlib.sha256(key.encode(errors="replace")).hexdigest()[:16] for key in keys}


def merge_flags(*sources: Iterable[Flag]) -> list[Flag]:
    """Join the flags of one kind and speaker, and put the most pressing first. No line is lost."""
    merged: dict[tuple[FlagKind, str | None], Flag] = {}
    for flag in chain(*sources):
        old = merged.get((flag.kind, flag.speaker), flag)
        quoted = {quote.line for quote in old.quotes}
        merged[flag.kind, flag.speaker] = Flag(
            kind=flag.kind,
            speaker=flag.speaker,
            quotes=[*old.quotes, *(quote for quote in flag.quotes if quote.line not in quoted)],
            confidence=max(old.confidence, flag.confidence),
            raised_by=sorted({*old.raised_by, *flag.raised_by}),
        )
    return sorted(merged.values(), key=lambda flag: list(FLAG_TITLES).index(flag.kind))
