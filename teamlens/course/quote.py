"""Words of a meeting, with their place in it."""

from pydantic import BaseModel


class Quote(BaseModel):
    """Words of one line, unchanged. `line` counts from 1 within the meeting."""

    meeting: str
    line: int
    speaker: str
    start: float | None
    text: str

    def plain(self) -> "Quote":
        """Return the quote alone, without what a subclass adds to it."""
        return Quote(meeting=self.meeting, line=self.line, speaker=self.speaker, start=self.start, text=self.text)
