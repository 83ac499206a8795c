"""Find words in all of a course's transcripts.

Each meeting's text is kept once more, folded, and is scanned in memory. SQLite's full-text index would miss words in
scripts that have no spaces, and before version 3.42 it keeps the words of a deleted meeting.
"""

import datetime
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import NamedTuple

from teamlens.course.intake import Meeting
from teamlens.course.names import fold


class Hit(NamedTuple):
    team: str
    meeting: str
    line: int


def searchable(lines: Iterable[str]) -> str:
    """Fold a meeting's lines into one text, with a line break between each two."""
    return fold("\n".join(" ".join(line.split()) for line in lines))


class TranscriptSearch:
    """The text of some meetings as it stood when this was made. The newest are searched first."""

    def __init__(self, texts: Mapping[tuple[str, str], str], meetings: Iterable[Meeting]) -> None:
        newest = sorted(meetings, key=lambda one: (one.date or datetime.date.min, one.position), reverse=True)
        self._texts = [(*key, texts[key]) for meeting in newest if (key := (meeting.team, meeting.name)) in texts]

    def find(self, phrase: str, most: int | None = None) -> list[Hit]:
        """Return the lines that hold the phrase, whatever its case, accents and apostrophes."""
        sought = searchable([phrase])
        return list(islice(self._hits(sought), most)) if sought else []

    def _hits(self, sought: str) -> Iterator[Hit]:
        for team, meeting, text in self._texts:
            if sought in text:
                yield from (Hit(team, meeting, n) for n, line in enumerate(text.split("\n"), 1) if sought in line)
