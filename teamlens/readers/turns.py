"""What the readers of transcripts in plain text share."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from math import isnan

from teamlens.readers.times import CLOCK, past_midnight
from teamlens.readers.transcript import NAN, Transcript, from_wall_clock, spoken

TIME = rf"{CLOCK}(?:[.,]\d{{1,3}})?"
TRANSCRIPT_WORD = r"(?i:\w*tran?s[ck]ri\w*|\w*(?:文字起こし|转录|轉錄|转写|스크립트|расшифр|транскри)\w*)"
"""The word for a transcript or for transcribing, in the languages that the apps come in."""

_LATEST_START = 6 * 3600


@dataclass(slots=True)
class Turn:
    speaker: str
    start: float = NAN
    lines: list[str] = field(default_factory=list)
    end: float = NAN


def transcript_of(format: str, turns: list[Turn]) -> Transcript:
    """Join each turn's lines. Times that begin at 6:00:00 or later are times of day."""
    starts = [turn.start for turn in turns]
    wall_clock = next((start for start in starts if not isnan(start)), 0) >= _LATEST_START
    starts = past_midnight(starts) if wall_clock else starts
    lines = spoken(
        (turn.speaker, start, turn.end, " ".join(turn.lines)) for turn, start in zip(turns, starts, strict=True)
    )
    lines, origin = from_wall_clock(lines) if wall_clock else (lines, None)
    return Transcript(format, lines, origin=origin)


def drop_notices(turns: list[Turn], names: Collection[str]) -> None:
    """Remove such lines as "Ann Lee stopped transcription", which Teams and Otter put below a turn."""
    for turn in turns:
        if len(turn.lines) > 1:
            turn.lines[1:] = [line for line in turn.lines[1:] if not _is_notice(line, names, turn is turns[-1])]


def _is_notice(line: str, names: Collection[str], last: bool) -> bool:
    """Say whether a line is a notice: short, and about transcribing, or starting with a name, or closing the file."""
    if len(line) > 120 or len(line.split()) > 10 or line.startswith("I ") or line[0].islower():
        return False
    unpunctuated, about = not line.endswith(tuple(".?!,。？！")), bool(re.search(TRANSCRIPT_WORD, line))
    if not about and not (last and unpunctuated):
        return False
    named = any(line.startswith(f"{name} ") for name in names if name)
    if not about:
        return named
    return (named and last) or (unpunctuated and (named or last or " ".join(line.split()[:2]).istitle()))
