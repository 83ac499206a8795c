"""The settings of the routes by which feedback goes out."""

import os
from pathlib import Path
from typing import Any, ClassVar, Literal

from pydantic import BaseModel, Field, model_validator


class _RouteSettings(BaseModel, extra="forbid"):
    """Secrets are no fields, so that no dump or error can show them. `delivery.credentials` reads them."""

    prefix: ClassVar[str] = ""

    @classmethod
    def variable(cls, key: str) -> str:
        return f"TEAMLENS_{cls.prefix}__{key.upper()}"

    @model_validator(mode="before")
    @classmethod
    def _without_secrets(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        secrets = {"password", "token"} & set(values)
        for key in secrets:
            if cls.variable(key) not in os.environ:
                raise ValueError(f"a {key} is taken only from {cls.variable(key)} or the keyring, so remove it here")
        return {key: value for key, value in values.items() if key not in secrets}


class SMTPSettings(_RouteSettings):
    prefix = "SMTP"

    host: str = ""
    port: int | None = Field(None, ge=1, le=65535)
    """By default 587 for starttls, 465 for tls and 25 for none."""
    security: Literal["starttls", "tls", "none"] | None = None
    """By default tls on port 465, and starttls on any other."""
    sender: str = ""
    user: str = ""
    """By default the sender's address."""
    reply_to: str = ""
    client_id: str = ""
    """Of the app that the university has registered with Microsoft. With it TeamLens signs in by `teamlens sign-in`."""
    tenant: str = ""
    """By default the domain of the user's address."""
    authority: str = Field("https://login.microsoftonline.com", pattern="^https://")
    ca_file: Path | None = None
    per_minute: int = Field(30, ge=1)
    timeout: float = Field(60, gt=0)
    retry_seconds: float = Field(2, ge=0)


class CanvasSettings(_RouteSettings):
    prefix = "CANVAS"

    url: str = ""
    course: int | None = None
    assignment: int | None = None
    group_set: str = ""
    """The set of groups that holds the teams, if the course has several."""
    observers: bool = False
    """Whether to comment for a student who has an observer, who can then read it."""
    timeout: float = Field(30, gt=0)
    retry_seconds: float = Field(2, ge=0)


class MoodleSettings(_RouteSettings):
    prefix = "MOODLE"

    worksheet: Path | None = None
    """Counts from the course. By default the one grading worksheet in the course's folder."""
    comments_column: str = "Feedback comments"
    flatten_comments: bool = False
    """Whether to add to a comment that someone else wrote, which then loses its links and formatting."""


class DeliverySettings(BaseModel):
    """One section for each route that needs any."""

    smtp: SMTPSettings = SMTPSettings()
    canvas: CanvasSettings = CanvasSettings()
    moodle: MoodleSettings = MoodleSettings()
