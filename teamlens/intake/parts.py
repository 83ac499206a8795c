"""Cut transcripts into parts that each belong to one team and one meeting."""

import datetime
import heapq
import math
import zlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from pathlib import PurePosixPath

from teamlens.course.feedback import digest
from teamlens.course.intake import FileReport
from teamlens.course.reading_settings import ReadingSettings
from teamlens.course.registry import KnownMeeting
from teamlens.course.sketch import shingles
from teamlens.course.utterances import Medium
from teamlens.intake.weeks import week_number
from teamlens.readers.dates import EPOCH, first_date
from teamlens.readers.single import joined, media
from teamlens.readers.transcript import DAY, Line, Transcript, from_wall_clock, labels_of

MARKS = 8


@dataclass(eq=False)
class Part:
    reports: list[FileReport]
    """Of the files that it comes from: several only for a chat that runs past midnight in a Slack export."""
    transcript: Transcript
    """What it was cut from."""
    lines: list[Line]
    """In the order spoken."""
    media: list[str]
    origin: float | None = None
    date: datetime.date | None = None
    team: str = ""
    """Empty until it is known."""
    meeting: str = ""
    """Only where the content names it."""
    channel: str = ""
    """The chat channel, or a table's conversation."""
    ending: str = ""
    """What sets it apart from the first part that its team has in the same file."""
    written_date: str = ""
    """What a table's column of dates says, which may be only "Sep 24" or "Week 3"."""
    whole: bool = False
    """Whether it is all that its file holds."""
    filed_under: str = ""
    """The team that its table or folder names."""
    earlier: KnownMeeting | None = None
    """The meeting that an earlier reading made of it."""
    in_place: bool = False
    """Whether that reading found the meeting in this same file."""
    kept: bool = False
    """Whether it is made of stored lines, as no file holds it any more."""
    meeting_uid: str = ""
    team_names: list[str] = field(default_factory=list)
    """All the names under which its meeting's team has been known."""
    members: set[str] = field(default_factory=set)
    """The ids of those who may have been in the team at the time, whoever is in it now."""
    members_settled: bool = False
    """Whether an earlier reading fixed `members`, so that nobody who has joined since was there."""

    @cached_property
    def path(self) -> PurePosixPath:
        return PurePosixPath(self.reports[0].path)

    @cached_property
    def labels(self) -> list[str]:
        return labels_of(self.lines)

    @cached_property
    def signature(self) -> str:
        """A hash of the words alone, so it outlasts a correction of the speakers."""
        return digest([line.text for line in self.lines])[:16]

    @cached_property
    def week_number(self) -> int | None:
        return week_number(self.meeting, self.written_date, str(self.path))

    def shingles(self) -> set[int]:
        return shingles(line.text for line in self.lines)

    def line_pairs(self) -> set[int]:
        return {zlib.crc32(f"{one.text}\n{other.text}".encode(errors="replace")) for one, other in pairwise(self.lines)}

    def marks(self) -> list[int]:
        """Sample the hashes of neighbouring lines. A corrected or longer file shares some; another meeting none."""
        return heapq.nsmallest(MARKS, self.line_pairs())

    @property
    def is_chat(self) -> bool:
        return self.media[0] == Medium.CHAT


def cut(files: list[tuple[FileReport, Transcript]], settings: ReadingSettings) -> list[Part]:
    """Cut all files into parts. The days of one Slack channel are joined first."""
    bundles: dict[object, list[tuple[FileReport, Transcript]]] = defaultdict(list)
    for at, (report, transcript) in enumerate(files):
        key = (PurePosixPath(report.path).parent, transcript.channel) if transcript.by_day else at
        bundles[key].append((report, transcript))
    return [part for bundle in bundles.values() for part in _parts(bundle, settings)]


def _parts(bundle: list[tuple[FileReport, Transcript]], settings: ReadingSettings) -> list[Part]:
    transcript = joined([transcript for _, transcript in bundle])
    owners = [at for at, (_, piece) in enumerate(bundle) for _ in piece.lines]
    kinds = media(transcript)
    parts: list[Part] = []
    for (team, conversation, meeting), rows in _groups(transcript).items():
        gathered = [_in_spoken_order(transcript, rows)] if meeting else _gathered(transcript, rows, settings)
        for number, sources in enumerate(gathered):
            reports = [bundle[at][0] for at in dict.fromkeys(owners[row] for row in sources)]
            lines, own_media = [transcript.lines[row] for row in sources], [kinds[row] for row in sources]
            part = Part(reports, transcript, lines, own_media, team=team, meeting=meeting)
            part.channel = transcript.channel or conversation
            stamp = _place_in_time(part, transcript, sources[0], settings)
            if transcript.channel:
                part.meeting = f"{transcript.channel} {stamp}".strip()
            part.ending = stamp if number else ""
            parts.append(part)
    alone = len(parts) == len({(part.team, part.channel) for part in parts})
    for part in parts:
        part.whole = len(parts) == 1 and not transcript.channel
        # A date in the name of a file with many meetings of one team is that of the export.
        names = [part.meeting, *(reversed(part.path.parts) if alone else ())]
        part.date = part.date or first_date(names, settings.date_order, part.reports[0].notes)
    return parts


def _groups(transcript: Transcript) -> dict[tuple[str, str, str], list[int]]:
    """Group row numbers by team, conversation and meeting. Beside a team, a conversation is a meeting."""
    columns, blank = transcript.columns, [""] * len(transcript.lines)
    teams, conversations = columns.get("team", blank), columns.get("conversation", blank)
    meetings = columns.get("meeting")
    if "team" in columns:
        meetings, conversations = meetings or columns.get("conversation"), blank
    groups: dict[tuple[str, str, str], list[int]] = defaultdict(list)
    for row, key in enumerate(zip(teams, conversations, meetings or columns.get("sheet", blank), strict=True)):
        groups[key].append(row)
    return groups


def _in_spoken_order(transcript: Transcript, rows: list[int]) -> list[int]:
    """Sort rows by time or, with no times at all, by a column that numbers them."""
    keys, order = sort_times([transcript.lines[row] for row in rows]), transcript.columns.get("order")
    if order and max(keys) == float("-inf") and all(order[row].isdecimal() for row in rows):
        keys = [float(order[row]) for row in rows]
    return [rows[at] for at in sorted(range(len(rows)), key=keys.__getitem__)]


def _gathered(transcript: Transcript, rows: list[int], settings: ReadingSettings) -> list[list[int]]:
    """Cut the rows that no column assigns to a meeting at long silences, or by their dates."""
    if (transcript.origin or 0) >= DAY:
        return list(_by_silence(transcript, _in_spoken_order(transcript, rows), settings.chat_gap_hours))
    dates = transcript.columns.get("date")
    days: dict[str, list[int]] = defaultdict(list)
    for row in rows:
        days[dates[row] if dates else ""].append(row)
    return [_in_spoken_order(transcript, days[day]) for day in sorted(days)]


def sort_times(lines: list[Line]) -> list[float]:
    """List times to sort by: a line that has none stays behind the line above it."""
    last = float("-inf")
    return [last := last if math.isnan(line.start) else line.start for line in lines]


def _by_silence(transcript: Transcript, rows: list[int], hours: float) -> Iterator[list[int]]:
    """Yield runs of rows with no long silence in them. One that never falls silent is cut every seven days."""
    first, began, last = 0, float("nan"), float("nan")
    for at, row in enumerate(rows):
        start = transcript.lines[row].start
        if start - last > hours * 3600 or start - began > 7 * DAY:
            yield rows[first:at]
            first, began = at, start
        if not math.isnan(start):
            began, last = start if math.isnan(began) else began, start
    yield rows[first:]


def _place_in_time(part: Part, transcript: Transcript, row: int, settings: ReadingSettings) -> str:
    """Count a part's wall-clock times from its own start, and date it; return its date and time as text."""
    if transcript.origin is not None:
        part.lines, start = from_wall_clock(part.lines)
        part.origin = None if start is None else transcript.origin + start
    if part.origin is not None and (transcript.origin or 0) >= DAY and part.origin < 1e10:
        moment = datetime.datetime.combine(EPOCH, datetime.time()) + datetime.timedelta(seconds=part.origin)
        part.date = moment.date()
        return f"{moment:%Y-%m-%d %H.%M}"
    part.written_date = transcript.columns["date"][row] if "date" in transcript.columns else ""
    part.date = first_date([part.written_date], settings.date_order, []) or transcript.date
    return part.written_date
