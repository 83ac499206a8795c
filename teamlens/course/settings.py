"""A course's settings: options first, then the environment, then `teamlens.toml`."""

import datetime
import tomllib
from pathlib import Path
from typing import Any, Literal

from charset_normalizer import from_bytes
from pydantic import BaseModel, Field, ValidationError
from pydantic_settings import BaseSettings, EnvSettingsSource, InitSettingsSource, SettingsConfigDict, SettingsError

from teamlens.course.delivery_settings import DeliverySettings
from teamlens.course.errors import TeamLensError
from teamlens.course.media_settings import MediaSettings
from teamlens.course.reading_settings import ReadingSettings

SETTINGS_FILE = "teamlens.toml"
CODEBOOK_FILE = "codebook.toml"
"""A course's own codebook, which is used unless another is named."""
STATE_FOLDER = ".teamlens"
OUTBOX_FOLDER = "outbox"
REPORTS_FOLDER = "reports"
PROMPTS_FOLDER = "prompts"
GENERATED_MARKER = ".teamlens-generated"
"""A folder that holds a file of this name was written by TeamLens, and is never read as part of a course."""


class CourseContext(BaseModel, extra="forbid"):
    """What the drafts should know about the course."""

    assignment: str = ""
    level: str = ""
    tone: str = "warm and direct"
    words: int = Field(120, ge=50, le=400)
    signature: str = ""
    language: str = ""
    """Of an LLM's drafts; by default the meeting's."""
    first_day: datetime.date | None = None
    """Of the term. With it people read "Week 3", and without it "the week of 21 September"."""


class AgentSettings(BaseModel, extra="forbid"):
    context_tokens: int | None = Field(None, ge=2048)
    """By default 120,000, or less once the server says so. Ollama is asked for its own."""
    concurrency: int | None = Field(None, ge=1, le=64)
    """By default 16, and 1 for Ollama and llama.cpp, which queue their calls."""
    timeout: float = Field(300, gt=0)
    attempts: int = Field(4, ge=1, le=10)
    tool_calls: int = Field(1, ge=0, le=10)
    token_budget: int | None = Field(None, ge=1)


class WatchSettings(BaseModel, extra="forbid"):
    every_minutes: float = Field(10, ge=1, le=1440)
    """A team gets at most one nudge in this time."""
    stale_minutes: float = Field(3, gt=0, le=60)
    """A nudge that has not gone by then expires."""


class Settings(BaseSettings, DeliverySettings):
    model_config = SettingsConfigDict(env_prefix="TEAMLENS_", env_nested_delimiter="__", extra="forbid")

    roster: Path | None = None
    level: Literal["team", "individual", "both", "needed"] = "team"
    period: Literal["week", "meeting"] = "week"
    all_periods: bool = False
    window_minutes: float = Field(15, ge=1)
    classifier: str | None = None
    quality_model: Path | None = None
    faces: bool = False
    voice: bool = False
    models: Path | None = None
    """A folder of media models, which is tried before the hub."""
    llm: str | None = None
    base_url: str | None = None
    cluster: str | None = None
    course: CourseContext = CourseContext()
    agent: AgentSettings = AgentSettings()
    reading: ReadingSettings = ReadingSettings()
    media: MediaSettings = MediaSettings()
    watch: WatchSettings = WatchSettings()


def decode(data: bytes) -> str | None:
    """Decode bytes as text; return None if they are not text."""
    matches = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"])
    # Bytes that are valid UTF-8 are UTF-8, however well "Ã«" scores as Windows-1252.
    best = min(matches, key=lambda match: match.encoding != "utf_8", default=None)
    return None if best is None else str(best)


def database_path(folder: Path) -> Path:
    return folder / STATE_FOLDER / "course.db"


def course_around(path: Path) -> Path | None:
    """Find the course that a file lies in: the nearest folder above it that has been run or has settings."""
    above = path.absolute().parents
    return next((up for up in above if database_path(up).exists() or (up / SETTINGS_FILE).is_file()), None)


def settings_near(path: Path) -> Settings:
    """Load the settings of the course that a file lies in, or else only the environment's."""
    return load_settings(next((up for up in path.absolute().parents if (up / SETTINGS_FILE).is_file()), path.parent))


def load_settings(folder: Path, **options: Any) -> Settings:
    """Read the settings of the course in `folder`. An option that is None counts as not given."""
    path = folder / SETTINGS_FILE
    try:
        if (text := decode(path.read_bytes()) if path.is_file() else "") is None:
            raise TeamLensError(f"{path} cannot be read as text. Save it again as UTF-8.")
        values = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise TeamLensError(f"{path} is not valid TOML: {error}. Correct it and try again.") from error
    # Paths in the file count from the course, wherever the command is run.
    for key in ("roster", "classifier", "quality_model", "models"):
        if isinstance(values.get(key), str) and (key != "classifier" or (folder / values[key]).exists()):
            values[key] = str(folder / values[key])

    class Layered(Settings):
        @classmethod
        def settings_customise_sources(cls, settings_cls: type[BaseSettings], *_: Any, **sources: Any) -> Any:
            return sources["init_settings"], EnvSettingsSource(settings_cls), InitSettingsSource(settings_cls, values)

    try:
        return Layered(**{key: value for key, value in options.items() if value is not None})
    except SettingsError as error:
        raise TeamLensError(f"A TEAMLENS_ variable cannot be read: {error}. Write lists as JSON.") from error
    except ValidationError as error:
        faults = "; ".join(
            f"{'.'.join(map(str, fault['loc']))}: "
            + ("there is no such setting" if fault["type"] == "extra_forbidden" else fault["msg"])
            for fault in error.errors()
        )
        raise TeamLensError(f"Bad setting ({faults}). Check {path} and the TEAMLENS_ variables.") from error
