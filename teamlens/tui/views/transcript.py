"""A meeting's lines, laid out for a terminal."""

from collections.abc import Sequence

from rich.cells import cell_len
from textual.content import Content

from teamlens.course.cps import INDICATORS
from teamlens.course.utterances import clock
from teamlens.reports.meeting import TranscriptLine
from teamlens.tui.views.text import ACCENT, GOOD, MUTED, WARN, cell, ink, wrap


class TranscriptLayout:
    """A transcript at one width. A line that fits in one row is styled only when it comes into view."""

    def __init__(self, lines: Sequence[TranscriptLine], width: int) -> None:
        self._width, self._wrapped = width, dict[int, list[Content]]()
        longest = max((len(line.speaker) for line in lines), default=0)
        self._names = min(longest, 18 if width > 100 else 14 if width > 72 else 10)
        self._digits = len(str(lines[-1].number if lines else 0))
        self._times = len(clock(max((line.start for line in lines if line.start is not None), default=None)))
        room = width - self._digits - self._times - self._names - 3
        self.rows: list[tuple[TranscriptLine, int]] = []
        """For each row of the screen: its line, and which of that line's rows it is."""
        for line in lines:
            said = line.text + "".join(mark for mark, _ in _marks(line))
            fits = said.isprintable() and cell_len(said) <= room
            self.rows += [(line, n) for n in range(1 if fits else len(self._wrap(line)))]

    def row(self, at: int) -> Content:
        line, n = self.rows[at]
        return self._wrap(line)[n]

    def _wrap(self, line: TranscriptLine) -> list[Content]:
        if line.number not in self._wrapped:
            place = f"{line.number:>{self._digits}} {clock(line.start):>{self._times}} "
            lead = ink((place, MUTED), cell(line.speaker, self._names, ACCENT), " ")
            self._wrapped[line.number] = wrap(self._width, line.text, *_marks(line), lead=lead)
        return self._wrapped[line.number]


def _marks(line: TranscriptLine) -> list[tuple[str, str]]:
    return [(f" ‹−{key}›", WARN) if INDICATORS[key].reverse else (f" ‹+{key}›", GOOD) for key in line.indicators]
