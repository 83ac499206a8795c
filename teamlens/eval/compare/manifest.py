"""`manifest.json`: what was compared, with what and how. It holds none of the students' words."""

from typing import Literal

from pydantic import BaseModel, Field

from teamlens.store.database import now


class Design(BaseModel):
    """The researcher's choices."""

    repeats: int = Field(ge=1, le=20)
    sample: int | None = Field(ge=1)
    windows: int | None = Field(ge=0)
    seed: int = Field(ge=0)
    """Of the sample."""


class LLMRecord(BaseModel):
    model: str
    place: str
    context_tokens: int
    sampling: list[dict[str, int | float]]
    """The temperature and seed sent in each repeat; empty for a hosted model, which is left at its defaults."""
    calls: int
    cached: int
    tokens: int
    unusable: dict[str, int]
    """How many requests gave nothing usable, by reason."""
    failure: str
    """Why it could not go on, if it could not."""


class Prompt(BaseModel):
    sha256: str
    template: str


class MeetingRecord(BaseModel):
    team: str
    meeting: str
    sha256: str
    """Of its lines, without those of students who opted out."""


class Provenance(BaseModel):
    """What the ratings that need no call were made from. Scoring again with the course renews it."""

    at: str = Field(default_factory=now)
    classifier: str
    classifier_version: str
    packages: dict[str, str]
    files: dict[str, str]
    """The SHA-256 of each input file."""
    meetings: list[MeetingRecord]
    unreadable: dict[str, str]
    """The files that could not be read, and why."""
    notes: list[str]


class Manifest(BaseModel):
    format: Literal["teamlens-compare-1"] = "teamlens-compare-1"
    created: str = Field(default_factory=now)
    design: Design
    window_minutes: float
    llms: list[LLMRecord]
    assignment: str
    prompts: dict[str, Prompt]
    inputs: Provenance
    dropped: list[str] = []
    """Meetings that had changed or gone when the comparison was scored again."""
