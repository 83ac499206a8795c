"""Refuse a reading that shows that the file's layout was not understood."""

import re
from collections import Counter

from teamlens.course.errors import TeamLensError
from teamlens.readers.times import CLOCK
from teamlens.readers.transcript import Transcript

MANY_SPEAKERS = 25

_STAMP = rf"[\[(#]{CLOCK}(?:[.,-]\d{{1,3}})?[\])#]|\d\d?:[0-5]\d:[0-5]\d|\d\d?:[0-5]\d\s[AP]M"
_LEFT_OVER = re.compile(rf"\W{{0,3}}(?:{_STAMP})|.*(?:{_STAMP})\W{{0,2}}$")
_DATED = re.compile(rf"{CLOCK}|\d\d?[-./]\d\d?[-./]\d\d|\d{{4}}-\d\d")
_ADVICE = 'Export it again as .vtt if you can, or lay it out as "Name: text", or as a table with speaker and text.'


def refuse_misread(transcript: Transcript) -> None:
    """Check a transcript that was read from plain text. No refusal quotes the file, which may hold private talk."""
    lines = transcript.lines
    counts = Counter(line.speaker for line in lines if line.speaker)
    once = sum(count == 1 for count in counts.values())
    if len(counts) > MANY_SPEAKERS and once * 2 > len(counts) and len(counts) * 4 > len(lines):
        cause = f'it would have {len(counts)} "speakers", of whom {once} speak only once'
    elif sum(bool(_DATED.search(label)) for label in counts) * 2 > len(counts):
        cause = "dates or times would be taken for the speakers' names"
    elif sum(_has_time(line.text) for line in lines[:500]) > max(1, len(lines[:500]) / 2):
        cause = "times would be left in the text, and taken for what people said"
    else:
        return
    raise TeamLensError(f"Its layout is not understood: {cause}. {_ADVICE}")


def _has_time(text: str) -> bool:
    return ":" in text and bool(_LEFT_OVER.match(text[:20]) or _LEFT_OVER.match("x" + text[-20:]))
