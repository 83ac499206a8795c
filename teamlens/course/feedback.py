"""A message to a team or a student, and the states that it passes through."""

import hashlib
import json
from datetime import UTC, datetime
from enum import StrEnum
from typing import Literal

from pydantic import BaseModel, Field

from teamlens.course.quote import Quote

RULES = "rules"
"""`drafted_by` of a draft that no LLM wrote."""
BY_HAND = "hand"
"""`drafted_by` of a message that the instructor wrote herself."""


class Status(StrEnum):
    DRAFT = "draft"
    APPROVED = "approved"
    REJECTED = "rejected"
    SUPERSEDED = "superseded"
    SENDING = "sending"
    SENT = "sent"
    FAILED = "failed"
    UNKNOWN = "unknown"


class Recipient(BaseModel):
    name: str
    email: str | None = None
    id: str | None = None
    uid: str = ""
    """That of the `Student`."""


class Claim(BaseModel):
    """A sentence of a message, with the lines that bear it out."""

    text: str
    lines: list[Quote] = []


class Feedback(BaseModel):
    id: str = ""
    revision: int = 0
    """Rises with every change, so that nobody acts on a version that they have not seen."""
    team: str
    period: str
    meetings: list[str]
    """The period's meetings, oldest first. A handwritten message has none."""
    level: Literal["team", "individual"]
    recipients: list[Recipient]
    """Empty while nobody can be sent it."""
    addressee: str = Field(
        # Pydantic 2.11 calls this even for a damaged record, whose fields are missing.
        default_factory=lambda data: (
            data["recipients"][0].name if data.get("level") == "individual" and data.get("recipients") else ""
        )
    )
    """The student's name; empty for a message to the team."""
    status: Status = Status.DRAFT
    text: str
    drafted_text: str
    """The text before any edit."""
    evidence: list[Quote] = []
    """The lines that the draft quoted."""
    claims: list[Claim] = []
    """What the draft says of the meeting, sentence by sentence. It is for the instructor, and is never sent."""
    drafted_by: str = RULES
    focus: str = ""
    """The kind of finding that its step is about."""
    concern: bool = False
    """Whether a finding called for that step, or it is only a habit to grow."""
    step: str = ""
    progress: str = ""
    """What it says became of the step before: `better`, `persists`, `unchanged` or `unmeasured`."""
    basis: str = ""
    """A digest of everything that it was drafted from."""
    approval: str = ""
    chosen: bool = False
    """The instructor asked for this wording, or once approved it, so no run replaces it."""
    note: str = ""
    """For the instructor only: why the LLM's draft was not used, or why an approval was withdrawn."""
    attempted: bool = False
    """A send has begun, so someone may have it."""
    expires: datetime | None = None
    """Only a nudge has this: a message for a meeting that is under way, which is no part of the weekly queue."""

    @property
    def nudge(self) -> bool:
        return self.expires is not None

    @property
    def expired(self) -> bool:
        return self.expires is not None and self.expires <= datetime.now(UTC)

    @property
    def handwritten(self) -> bool:
        return self.drafted_by == BY_HAND

    @property
    def meeting(self) -> str:
        return self.meetings[-1] if self.meetings else ""

    @property
    def to(self) -> list[str]:
        return [recipient.name for recipient in self.recipients]

    @property
    def quotes(self) -> list[Quote]:
        """The quotes that still stand in the text."""
        return [quote for quote in self.evidence if quote.text in self.text]

    @property
    def edited(self) -> bool:
        return self.text != self.drafted_text

    @property
    def untouched(self) -> bool:
        return self.status == Status.DRAFT and not (self.edited or self.chosen)

    def seal(self) -> str:
        """Hash what an approval binds: the exact text and recipients."""
        return digest(self.text, [recipient.model_dump(exclude={"uid"}) for recipient in self.recipients])


def digest(*parts: object) -> str:
    """Make a stable hash of values that JSON can hold."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()
