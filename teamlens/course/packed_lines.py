"""A course's lines, packed meeting by meeting. As Python objects they would take ten times the memory."""

import hashlib
import zlib
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from pydantic_core import from_json, to_json

from teamlens.course.intake import Meeting
from teamlens.course.utterances import COURSE_COLUMNS

if TYPE_CHECKING:
    import pandas as pd

ROW_COLUMNS = COURSE_COLUMNS[2:]
"""Speaker, start, end, text, role and medium."""


class _Packed(NamedTuple):
    content: bytes
    size: int
    digest: str


class PackedLines:
    """Each meeting's rows under `ROW_COLUMNS`, with times to the millisecond, as the store keeps them."""

    def __init__(self) -> None:
        self._meetings: dict[tuple[str, str], _Packed] = {}

    def add(self, meeting: Meeting, rows: Sequence[Sequence[Any]]) -> None:
        timed = [(speaker, _time(start), _time(end), *rest) for speaker, start, end, *rest in rows]
        content = to_json(timed, inf_nan_mode="null")
        packed = _Packed(zlib.compress(content, 1), len(rows), hashlib.sha256(content).hexdigest())
        self._meetings[meeting.team, meeting.name] = packed

    def size(self, meeting: Meeting) -> int:
        return self._meetings[meeting.team, meeting.name].size

    def digest(self, meeting: Meeting) -> str:
        """Hash the meeting's rows, which hold neither its name nor its team's."""
        return self._meetings[meeting.team, meeting.name].digest

    def rows(self, meeting: Meeting) -> list[list[Any]]:
        """Unpack a meeting. A time that is not known is None."""
        return from_json(zlib.decompress(self._meetings[meeting.team, meeting.name].content))

    def texts(self, meetings: Iterable[Meeting]) -> Iterator[str]:
        return (text for meeting in meetings for _, _, _, text, *_ in self.rows(meeting))

    def table(self, meetings: Iterable[Meeting]) -> "pd.DataFrame":
        """Unpack these meetings, one after the other, under `COURSE_COLUMNS`."""
        import pandas as pd

        rows = [(meeting.team, meeting.name, *row) for meeting in meetings for row in self.rows(meeting)]
        types = {name: float if name in ("start", "end") else str for name in COURSE_COLUMNS}
        return pd.DataFrame(rows, columns=COURSE_COLUMNS).astype(types)


def _time(seconds: float | None) -> float | None:
    return None if seconds is None else round(float(seconds), 3)
