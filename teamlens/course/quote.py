"""Words of a meeting, with their place in it."""

from pydantic import BaseModel


class Quote(BaseModel):
    """Words of one line, unchanged. `line` counts from 1 within the meeting."""

    meeting: str
    line: int
    speaker: str
    start: float | None
    text: str
