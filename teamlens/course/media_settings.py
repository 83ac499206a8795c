"""The `[media]` section of the settings."""

from pydantic import BaseModel, Field

from teamlens.course.utterances import MAX_SPEAKERS


class MediaSettings(BaseModel, extra="forbid"):
    whisper: str = Field("openai/whisper-small", min_length=1)
    """`openai/whisper-SIZE`, or the name of a model's folder in `models`."""
    language: str | None = None
    """A code such as `en`. By default, Whisper tells it from the first speech."""
    speakers: int | None = Field(None, ge=1, le=MAX_SPEAKERS)
    """How many people speak in each recording. By default, the team's size in the roster."""
