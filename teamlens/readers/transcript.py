"""What every reader of a meeting returns."""

import datetime
import html
import math
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import NamedTuple

from teamlens.course.text import printable
from teamlens.course.utterances import Medium

NAN = math.nan
DAY = 86_400
POORLY_SEPARATED = "TeamLens could not tell the speakers apart well."
"""The note by which a WebVTT file from `teamlens transcribe` says so."""

COLOURS = re.compile("\x1b\\[[0-9;]{0,20}m")
_INVISIBLE = re.compile(COLOURS.pattern + "|[\ud800-\udfff\ufeff\u00ad\u200b\u200e\u200f]")
_ENTITY = re.compile(r"&#?\w{1,10};")


class Line(NamedTuple):
    speaker: str
    start: float
    end: float
    text: str


@dataclass
class Transcript:
    format: str
    """The format's name, for people. What code needs to know of a format is a field below, set by its reader."""
    lines: list[Line]
    medium: Medium = Medium.SPEECH
    origin: float | None = None
    """The wall clock at time 0, in seconds since 1970; under a day if it has no date. None if times are elapsed."""
    date: datetime.date | None = None
    channel: str = ""
    """The name of a standing chat channel, which may hold many meetings."""
    accounts: dict[str, str] = field(default_factory=dict)
    """Names by account id, which the channel's other files may need."""
    columns: dict[str, list[str]] = field(default_factory=dict)
    """What a table says of each line besides: its team, conversation, meeting, date, order and medium."""
    extra: dict[str, list[str]] = field(default_factory=dict)
    """A table's other columns, by their own headers."""
    notes: list[str] = field(default_factory=list)
    separated: bool = True
    """False if the speakers were told apart by their voices, and poorly."""
    by_day: bool = False
    """The file is one day of a channel, whose other days lie beside it."""
    by_account: bool = False
    """The labels are account names, where another export of the same talk has people's names."""
    tabular: bool = False
    """It is a table, which may have columns besides the talk."""
    coding_sheet: bool = False
    """It is a sample of lines that TeamLens wrote out for people to code."""
    no_meeting: str = ""
    """Why a course takes it for no meeting, though it can be read by itself."""

    @cached_property
    def labels(self) -> list[str]:
        return labels_of(self.lines)


def labels_of(lines: list[Line]) -> list[str]:
    """List the labels in the order in which they first speak."""
    return [label for label in dict.fromkeys(line.speaker for line in lines) if label]


def clean(text: str) -> str:
    """Put the text on one line, with composed accents and no control characters."""
    text = " ".join(text.split())
    if text.isascii() and text.isprintable():
        return text
    return " ".join(unicodedata.normalize("NFC", printable(_INVISIBLE.sub("", text))).split())


def unescape(text: str) -> str:
    """Decode entities. Unlike `html.unescape` it asks for the semicolon, so that "cut&copy" survives."""
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text) if "&" in text else text


def spoken(entries: Iterable[tuple[str, float, float, str]]) -> list[Line]:
    """Return the entries that have text, cleaned."""
    label = cache(clean)  # all of a speaker's lines then share one string
    return [Line(label(who), start, end, text) for who, start, end, raw in entries if (text := clean(raw))]


def from_wall_clock(lines: list[Line]) -> tuple[list[Line], float | None]:
    """Return lines timed from the earliest of them, and the time of that one."""
    origin = min((line.start for line in lines if not math.isnan(line.start)), default=None)
    if origin is None:
        return lines, None
    return shifted(lines, -origin), origin


def shifted(lines: list[Line], seconds: float) -> list[Line]:
    if not seconds:
        return lines
    return [Line(who, round(start + seconds, 3), round(end + seconds, 3), text) for who, start, end, text in lines]
