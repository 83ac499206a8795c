"""The `[reading]` section of the settings."""

from typing import Literal

from pydantic import BaseModel, Field, field_validator

MAPPABLE = (
    "team", "meeting", "speaker", "start", "end", "text", "date", "duration",
    "name", "first", "last", "email", "id", "role", "aliases", "opted_out", "consent",
)  # fmt: skip
TIME_UNITS = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), "seconds"),
    **dict.fromkeys(("ms", "msec", "millis", "millisecond", "milliseconds"), "milliseconds"),
    **dict.fromkeys(("min", "mins", "minute", "minutes"), "minutes"),
}


class ReadingSettings(BaseModel, extra="forbid"):
    columns: dict[str, str] = {}
    """Our column's name to the file's, for tables whose headers are not recognised."""
    time_unit: Literal["seconds", "milliseconds", "minutes"] | None = None
    """Of a table's bare numbers, and of the last field of a time such as 14:05."""
    date_order: Literal["day-first", "month-first"] | None = None
    chat_gap_hours: float = Field(6, gt=0)
    """A silence this long in a chat channel starts a new meeting."""
    staff: list[str] = []
    peer_leaders: list[str] = []
    opted_out: list[str] = []
    """Like `staff` and `peer_leaders`: names, addresses, ids or labels."""

    @field_validator("time_unit", "date_order", mode="before")
    @classmethod
    def _as_typed(cls, value: object) -> object:
        """Accept "Seconds", "ms" and "Day first"."""
        if not isinstance(value, str):
            return value
        word = "-".join(value.lower().replace("_", " ").split())
        return TIME_UNITS.get(word, word)

    @field_validator("columns")
    @classmethod
    def _ours(cls, columns: dict[str, str]) -> dict[str, str]:
        columns = {"_".join(ours.lower().split()): theirs for ours, theirs in columns.items()}
        if unknown := columns.keys() - set(MAPPABLE):
            raise ValueError(f"{min(unknown)!r} is not one of our columns ({', '.join(MAPPABLE)})")
        return columns
