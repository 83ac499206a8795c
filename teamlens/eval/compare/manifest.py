"""`manifest.json`: what was compared, with what and how. Its only students' words are those sent to an LLM."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from teamlens.coding.codebook import BUILT_IN, Codebook
from teamlens.store.database import now


class RunOptions(BaseModel):
    """The researcher's choices."""

    repeats: int = Field(ge=1, le=20)
    sample: int | None = Field(ge=1)
    windows: int | None = Field(ge=0)
    seed: int = Field(ge=0)
    """Of the sample."""
    examples: list[Annotated[int, Field(ge=0)]] = []
    temperatures: list[Annotated[float, Field(ge=0, le=2)]] = []
    unmasked: bool = False
    coding: list[str] = []
    """The sheets that were named beside the course's own."""


class SentText(BaseModel):
    """One prompt, exactly as the LLM got it."""

    model_config = ConfigDict(frozen=True)

    team: str
    meeting: str
    prompt: str


class LLMRecord(BaseModel):
    """One LLM in one condition."""

    model: str
    rater: str = ""
    versions: list[str] = []
    """The model's name and fingerprint, as the server reported them."""
    place: str
    prompt: str = "default"
    examples: int | None = None
    context_tokens: int
    sampling: list[dict[str, int | float]]
    """The temperature and seed sent in each repeat; empty for a hosted model, which is left at its defaults."""
    refused: list[str] = []
    """Options that the server turned down."""
    calls: int
    cached: int
    tokens: int
    unusable: dict[str, int]
    """How many requests gave nothing usable, by reason."""
    failure: str
    """Why it could not go on, if it could not."""
    system: str = ""
    sent: list[SentText] = []

    @property
    def name(self) -> str:
        return self.rater or self.model


class PromptTemplate(BaseModel):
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
    design: RunOptions
    window_minutes: float
    codebook: Codebook = BUILT_IN["default"]
    llms: list[LLMRecord]
    assignment: str
    prompts: dict[str, PromptTemplate]
    inputs: Provenance
    dropped: list[str] = []
    """Meetings that had changed or gone when the comparison was scored again."""
