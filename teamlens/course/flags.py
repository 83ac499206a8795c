"""Lines that the instructor should read herself. They reach no student and no score."""

from typing import Literal

from pydantic import BaseModel

from teamlens.course.quote import Quote

FlagKind = Literal["distress", "integrity", "harassment", "wants_help"]

FLAG_TITLES: dict[FlagKind, str] = {
    "distress": "Read this: someone may be struggling",
    "harassment": "Read this: someone may be mistreated",
    "integrity": "Read this: it may bear on academic integrity",
    "wants_help": "Read this: they may want your help",
}
"""The most pressing first."""

FLAG_LIMITS = (
    "TeamLens looks for signs of distress, harassment, dishonesty and a wish for help in what was transcribed. "
    "It misses some, above all hints, and it is no crisis service."
)


class Flag(BaseModel):
    """A pointer to lines worth reading, and never a verdict."""

    kind: FlagKind
    speaker: str | None = None
    """Who said the lines, who need not be the person that they are about."""
    quotes: list[Quote]
    raised_by: list[Literal["classifier", "llm"]] = ["classifier"]
    read: bool = False
    """The instructor has marked these lines as read."""

    @property
    def title(self) -> str:
        return FLAG_TITLES[self.kind]
