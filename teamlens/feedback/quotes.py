"""Find the words that a message puts in quotation marks in the talk, and give them exactly as they were said."""

import re
from collections.abc import Iterator, Sequence

from teamlens.course.names import fold
from teamlens.course.quote import Quote

QUOTED = re.compile(
    r"[“\"«„「]([^“”\"«»„「」]+)[”\"»“」]|(?<!\w)['‘]((?:[^'‘’]|(?<=\w)['’](?=\w))+)['’](?!\w)",
)

_OMISSION = re.compile(r"\s*(?:\[?(?:…|\.\.\.)\]?)\s*")
# A script that is written without spaces is matched letter by letter.
_WORD = re.compile(r"[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]|\w+(?:['’]\w+)*")
_APART = 6
"""Rows. A speaker's sentence may be broken by this many rows of others, and still be one quote."""


def locate(quotation: str, rows: Sequence[Quote]) -> list[list[Quote]]:
    """Find a quotation among rows of talk, whatever its case and punctuation; give [] if nobody said it.

    It may run over several rows of one speaker, and leave words out at an ellipsis. For each stretch between
    ellipses, the result has the rows that it covers, cut down to the words quoted.
    """
    stretches = [keys for piece in _OMISSION.split(quotation) if (keys := list(map(fold, _WORD.findall(piece))))]
    for run in _runs(rows) if stretches else ():
        words = [(row, match) for row in run for match in _WORD.finditer(row.text)]
        keys = [fold(match[0]) for _, match in words]
        for first in (at for at, key in enumerate(keys) if key == stretches[0][0]):
            if spans := _spans(stretches, keys, first):
                return [_cut(words[start:end]) for start, end in spans]
    return []


def _spans(stretches: list[list[str]], keys: list[str], first: int) -> list[tuple[int, int]]:
    spans: list[tuple[int, int]] = []
    for stretch in stretches:
        starts = range(spans[-1][1], spans[-1][1] + 40) if spans else [first]
        start = next((at for at in starts if keys[at : at + len(stretch)] == stretch), None)
        if start is None:
            return []
        spans.append((start, start + len(stretch)))
    return spans


def _runs(rows: Sequence[Quote]) -> Iterator[list[Quote]]:
    """Group each speaker's rows that lie close together."""
    runs: dict[tuple[str, str], list[Quote]] = {}
    for row in rows:
        voice = (row.meeting, row.speaker)
        if voice in runs and row.line - runs[voice][-1].line > _APART:
            yield runs.pop(voice)
        runs.setdefault(voice, []).append(row)
    yield from runs.values()


def _cut(words: Sequence[tuple[Quote, re.Match[str]]]) -> list[Quote]:
    spans: dict[int, tuple[Quote, int, int]] = {}
    for row, match in words:
        spans[row.line] = (row, spans.get(row.line, (row, match.start()))[1], match.end())
    # A row's own closing mark stays where the quotation goes on into the next.
    last = words[-1][0].line
    return [
        row.model_copy(update={"text": row.text[start : end if row.line == last else None]})
        for row, start, end in spans.values()
    ]


def as_said(quotation: str, stretches: list[list[Quote]]) -> str:
    """Write what `locate` found in quotation marks, with the stop that the drafter put at its end."""
    stop = re.search(r"(?<![.…])[.,?!]$", quotation.strip())
    words = " … ".join(" ".join(quote.text for quote in stretch) for stretch in stretches)
    return f"“{words}{stop[0] if stop else ''}”"
