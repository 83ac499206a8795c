"""Each window's engagement index, with its four parts and how much of the window each was measured in."""

from textual.content import Content

from teamlens.course.records import PARTS, Analysis, Window
from teamlens.course.utterances import clock
from teamlens.output.charts import NOT_MEASURED
from teamlens.reports.scores import made_of
from teamlens.tui.views.text import ACCENT, MUTED, cell, heading, ink, wrap

_PART, _BAR = 13, 10


def windows(analysis: Analysis, width: int) -> list[Content]:
    """List the windows. Only indices of the meeting's commonest basis get a bar, as the others do not compare."""
    if not analysis.windows:
        return []
    basis, bar = analysis.basis, _BAR if width >= 90 else 0
    titles = (cell(title, _PART) for title in PARTS.values())
    header = ink(cell("Window", 16), cell("Index", 8 + bar), *titles).stylize(MUTED)
    rows = [heading("Engagement, by window", width), header]
    rows += [_row(window, basis, bar) for window in analysis.windows]
    indexed = [window for window in analysis.windows if window.engagement is not None]
    others = dict.fromkeys(made_of(window.basis) for window in indexed if window.basis != basis)
    notes = {
        f"The index runs from 0 to 1 and is made of {made_of(basis)}. Words run from -1 to 1.": basis,
        "A percentage is how much of the window a part covers.": any(any(w.coverage.values()) for w in indexed),
        "A part in brackets covers too little to count.": any(_left_out(w, part) for w in indexed for part in PARTS),
        f"* Made of other parts ({'; '.join(others)}), so it does not compare with the rest.": others,
        "? Few lines.": any(window.thin for window in indexed),
    }
    return rows + wrap(width, (" ".join(note for note, holds in notes.items() if holds), MUTED))


def _left_out(window: Window, part: str) -> bool:
    return window.parts.get(part) is not None and part not in window.basis


def _row(window: Window, basis: list[str], bar: int) -> Content:
    span = "whole meeting" if window.start is None else f"{clock(window.start)}–{clock(window.end)}"
    index = cell("none", 8 + bar, MUTED)
    if window.engagement is not None:
        alike = window.basis == basis
        figure = cell(f"{window.engagement:.2f}{'' if alike else '*'}{'?' if window.thin else ''}", 7, "bold")
        index = ink(figure, cell("■" * round(bar * window.engagement) if alike else "", bar + 1, ACCENT))
    return ink(cell(span, 16), index, *(_part(window, part) for part in PARTS))


def _part(window: Window, part: str) -> Content:
    if (value := window.parts.get(part)) is None:
        return cell(NOT_MEASURED, _PART, MUTED)
    figure = f"({value:z.2f})" if _left_out(window, part) else f"{value:z.2f}"
    coverage = window.coverage.get(part)
    return ink(figure, cell("" if coverage is None else f" {coverage:.0%}", _PART - len(figure), MUTED))
