"""Plots for research results, drawn with the parts in `charts`. Each carries its own styles, so it can be saved."""

import cmath
import math
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import cycle
from typing import Any, NamedTuple

from markupsafe import Markup

from teamlens.output.charts import Span, place, tag

_BLUE, _INK, _RULE = "#1f5c99", "#1c2530", "#dde2e8"
_PENS = (("#444444", "none"), ("#b35900", "2 3"), ("#9b3f94", "7 3"), ("#0a5cc2", "12 3 2 3"))
"""Colour and dashes, so that no line is told by its colour alone."""


class Mark(NamedTuple):
    """One row of a forest plot. A value that is NaN shows `note` instead."""

    label: str
    value: float
    low: float
    high: float
    hollow: bool = False
    note: str = ""


class Curve(NamedTuple):
    """A line, with the band around it."""

    values: Sequence[float]
    low: Sequence[float]
    high: Sequence[float]


def _picture(caption: str, panels: Sequence[Iterable[Markup]], width: int, height: int) -> Markup:
    """Lay out panels of one size, two abreast, above a caption."""
    full = max(width * min(len(panels), 2), 6 * len(caption) + 16), height * math.ceil(len(panels) / 2) + 24
    parts = [tag("g", part, transform=f"translate({n % 2 * width} {n // 2 * height})") for n, part in enumerate(panels)]
    return tag(
        "svg",
        [*parts, tag("text", caption, x=8, y=full[1] - 8)],
        viewBox=f"0 0 {full[0]} {full[1]}",
        role="img",
        aria_label=caption,
        style=f"width: 100%; max-width: {full[0]}px; background: #fff; font: 12px system-ui, sans-serif",
    )


def standalone(picture: Markup) -> str:
    """Return a plot as the text of an SVG file. Within a page it needs no namespace."""
    return str(picture).replace("<svg", '<svg xmlns="http://www.w3.org/2000/svg"', 1)


def _ticks(values: Iterable[float]) -> list[float]:
    """Choose round ticks that cover the values and zero."""
    known = [0.0, *(value for value in values if math.isfinite(value))]
    reach = max(known) - min(known) or 1.0
    unit = 10 ** math.floor(math.log10(reach / 5))
    step = unit * next(factor for factor in (1, 2, 5, 10, 20) if factor * unit * 5 >= reach)
    return [step * n for n in range(math.floor(min(known) / step), max(math.ceil(max(known) / step), 1) + 1)]


def _x_axis(ticks: Sequence[float], across: Span, down: Span) -> Iterator[Markup]:
    for tick in ticks:
        x = place(tick, (ticks[0], ticks[-1]), *across)
        yield tag("line", x1=x, x2=x, y1=down[0], y2=down[1], stroke=_RULE if tick else _INK)
        yield tag("text", f"{tick:zg}", x=x, y=down[1] + 15, text_anchor="middle")


def _short(text: str, room: int) -> str:
    return text if len(text) <= room else f"{text[: room // 2]}…{text[1 - room // 2 :]}"


def forest(panels: Mapping[str, Sequence[Mark]], caption: str, *, shared: bool = True) -> Markup:
    """Plot estimates with their intervals, in a panel for each title. On a `shared` axis, panels can be compared."""
    rows, across = max(map(len, panels.values())), (260.0, 480.0)

    def panel(title: str, marks: Sequence[Mark]) -> Iterator[Markup]:
        drawn = [mark for marks in panels.values() for mark in marks] if shared else marks
        ticks = _ticks(end for mark in drawn for end in (mark.value, mark.low, mark.high))
        yield tag("text", _short(title, 60), x=8, y=20, font_weight="bold")
        yield from _x_axis(ticks, across, (28, 34 + 18 * len(marks)))
        for n, mark in enumerate(marks):
            y, span = 40 + 18 * n, (ticks[0], ticks[-1])
            yield tag("text", _short(mark.label, 40), x=8, y=y + 4)
            if math.isnan(mark.value):
                yield tag("text", mark.note, x=across[0] + 6, y=y + 4, font_style="italic")
                continue
            if not math.isnan(mark.low):
                x1, x2 = place(mark.low, span, *across), place(mark.high, span, *across)
                yield tag("line", x1=x1, x2=x2, y1=y, y2=y, stroke=_BLUE, stroke_width=1.6)
            tip = tag("title", f"{mark.value:.3g} ({mark.low:.3g} to {mark.high:.3g})")
            fill = f"fill: {'#fff' if mark.hollow else _BLUE}"
            yield tag("circle", [tip], cx=place(mark.value, span, *across), cy=y, r=3.6, stroke=_BLUE, style=fill)

    return _picture(caption, [panel(*item) for item in panels.items()], 500, 60 + 18 * rows)


def strip(groups: Mapping[str, Collection[float]], caption: str) -> Markup:
    """Plot each value as a dot in its group's row."""
    ticks, across = _ticks(value for values in groups.values() for value in values), (90.0, 480.0)
    parts = list(_x_axis(ticks, across, (0, 38 * len(groups))))
    for row, (label, values) in enumerate(groups.items()):
        parts.append(tag("text", label, x=8, y=38 * row + 23))
        for n, value in enumerate(values):
            x, y = place(value, (ticks[0], ticks[-1]), *across), 38 * row + 9 + 5 * (2 * n % 5)
            parts.append(tag("circle", cx=x, cy=y, r=3.6, fill=_BLUE, fill_opacity=0.6))
    return _picture(caption, [parts], 500, 38 * len(groups) + 20)


def curves(panels: Mapping[str, Mapping[str, Curve]], xs: Sequence[float], caption: str) -> Markup:
    """Plot named lines with their bands over `xs`, in a panel for each title. A line may end early."""
    across, down, steps = (48.0, 480.0), (50.0, 230.0), _ticks(xs)

    def panel(title: str, lines: Mapping[str, Curve]) -> Iterator[Markup]:
        ticks = _ticks(value for line in lines.values() for value in (*line.low, *line.high))

        def y(value: float) -> float:
            return place(value, (ticks[0], ticks[-1]), down[1], down[0])

        def points(values: Sequence[float]) -> list[str]:
            places = (place(x, (steps[0], steps[-1]), *across) for x in xs)
            return [f"{x:.1f},{y(value):.1f}" for x, value in zip(places, values, strict=False)]

        yield tag("text", title, x=8, y=20, font_weight="bold")
        yield from _x_axis(steps, across, down)
        for tick in ticks:
            yield tag("text", f"{tick:zg}", x=across[0] - 6, y=y(tick) + 4, text_anchor="end")
        for n, ((name, line), (colour, dashes)) in enumerate(zip(lines.items(), cycle(_PENS))):
            pen: dict[str, Any] = {"stroke": colour, "stroke_dasharray": dashes, "stroke_width": 2}
            band = " ".join(points(line.high) + points(line.low)[::-1])
            yield tag("polygon", points=band, fill=colour, fill_opacity=0.1)
            yield tag("polyline", points=" ".join(points(line.values)), fill="none", **pen)
            yield tag("path", d=f"M{8 + 122 * n} 35h24", **pen)
            yield tag("text", name, x=36 + 122 * n, y=39)

    return _picture(caption, [panel(*item) for item in panels.items()], 500, 260)


def network(nodes: Sequence[str], arrows: Mapping[tuple[str, str], float], caption: str) -> Markup:
    """Draw the nodes on a circle, with an arrow for each pair, whose weight is from 0 to 1."""
    centre, radius = 380 + 250j, 180
    outward = {name: cmath.rect(1, 2 * math.pi * (n / len(nodes) - 0.25)) for n, name in enumerate(nodes)}

    def xy(*points: complex) -> str:
        return " ".join(f"{point.real:.1f},{point.imag:.1f}" for point in points)

    parts = []
    for (first, second), weight in arrows.items():
        start, end = (centre + radius * outward[name] for name in (first, second))
        # Arrows bend to their left, so that those in opposite directions stay apart.
        bends = [(start + end) / 2 - 0.12j * (end - start)] * 2
        if first == second:
            bends = [start - 60 * outward[first] * cmath.rect(1, turn) for turn in (0.6, -0.6)]
        heading, width = (end - bends[1]) / abs(end - bends[1]), 1 + 6 * weight
        tip, size = end - 9 * heading, 7 + width
        path, corners = f"M{xy(start)}C{xy(*bends, tip - size * heading)}", (1 + 0.5j, 1 - 0.5j)
        line = tag("path", d=path, fill="none", stroke=_BLUE, stroke_width=width)
        head = tag("polygon", points=xy(tip, *(tip - size * heading * corner for corner in corners)), fill=_BLUE)
        parts.append(tag("g", [tag("title", f"{first} to {second}: {weight:.0%}"), line, head], opacity=0.7))
    for name, direction in outward.items():
        spot, label = centre + radius * direction, centre + (radius + 20) * direction
        anchor = "middle" if abs(direction.real) < 0.1 else "start" if direction.real > 0 else "end"
        parts.append(tag("circle", cx=spot.real, cy=spot.imag, r=8, style=f"fill: {_INK}"))
        parts.append(tag("text", _short(name, 26), x=label.real, y=label.imag + 4, text_anchor=anchor))
    return _picture(caption, [parts], 760, 480)
