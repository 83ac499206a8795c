"""Charts as inline SVG. They need no script, and none relies on colour. A value that was not measured leaves a gap."""

from collections.abc import Iterable, Sequence
from itertools import groupby, pairwise

from markupsafe import Markup, escape

from teamlens.course.records import Estimate
from teamlens.course.text import printable

Span = tuple[float, float]
NOT_MEASURED = "not measured"


def tag(name: str, content: str | Iterable[Markup] = (), **attributes: object) -> Markup:
    """Write an element, escaping plain text and all attributes."""
    values = {key: f"{value:.1f}" if isinstance(value, float) else str(value) for key, value in attributes.items()}
    pairs = "".join(f' {key.strip("_").replace("_", "-")}="{escape(printable(v))}"' for key, v in values.items())
    inner = escape(printable(content)) if isinstance(content, str) else "".join(map(escape, content))
    return Markup(f"<{name}{pairs}>{inner}</{name}>")


def _svg(kind: str, width: int, height: int, label: str, parts: Iterable[Markup]) -> Markup:
    return tag("svg", parts, class_=kind, viewBox=f"0 0 {width} {height}", role="img", aria_label=label)


def place(value: float, span: Span, start: float, end: float) -> float:
    low, high = span
    return start + (end - start) * (min(max((value - low) / (high - low), 0), 1) if high > low else 0.5)


def _columns(number: int, start: float, end: float) -> list[float]:
    return [start + (end - start) * (n + 0.5) / number for n in range(number)]


def _line(xs: Sequence[float], ys: Sequence[float | None], radius: float) -> list[Markup]:
    parts = []
    for measured, run in groupby(zip(xs, ys, strict=True), lambda point: point[1] is not None):
        if measured:
            points = list(run)
            parts.append(tag("polyline", points=" ".join(f"{x:.1f},{y:.1f}" for x, y in points)))
            parts += [tag("circle", cx=x, cy=y, r=radius) for x, y in points]
    return parts


def _spoken(values: Iterable[float | None]) -> str:
    return ", ".join(NOT_MEASURED if value is None else f"{value:z.2f}" for value in values)


def sparkline(title: str, points: Sequence[Estimate | None], span: Span) -> Markup:
    values = [point.value if point else None for point in points]
    ys = [None if value is None else place(value, span, 25, 3) for value in values]
    return _svg("spark", 64, 28, f"{title}: {_spoken(values)}", _line(_columns(len(ys), 0, 64), ys, 2.0))


def _axis_labels(xs: Sequence[float], labels: Sequence[str], y: float) -> list[Markup]:
    """Label every column or, from the newest back, every second or third: as many as fit without touching."""
    shown = [label if len(label) <= 12 else f"…{label[-11:]}" for label in labels]
    half = 4.0 * max(map(len, shown), default=0)
    # A label is wider than its column, so those near the edges move in.
    centres = [min(max(x, half), 300 - half) for x in xs]
    steps = range(1, len(xs) + 1)
    every = next((n for n in steps if all(a - b >= 2 * half + 4 for a, b in pairwise(centres[::-n]))), 1)
    kept = zip(centres[::-every], shown[::-every], strict=True)
    return [tag("text", label, class_="axis", x=x, y=y, text_anchor="middle") for x, label in kept]


def trend(
    title: str, labels: Sequence[str], points: Sequence[Estimate | float | None], span: Span, band: Span | None = None
) -> Markup:
    """Draw values over time. An `Estimate` shows its interval, and `band` is the usual range."""
    left, right, top, bottom = 42.0, 296.0, 12.0, 126.0
    values = [point.value if isinstance(point, Estimate) else point for point in points]
    ends = [end for point in points if isinstance(point, Estimate) for end in (point.low, point.high)]
    reach = [*span, *(band or ()), *ends, *(value for value in values if value is not None)]
    span, xs = (min(reach), max(reach)), _columns(len(points), left, right)

    def y(value: float) -> float:
        return place(value, span, bottom, top)

    parts = []
    if band:
        low, high = map(y, band)
        parts.append(tag("rect", class_="band", x=left, y=high, width=right - left, height=low - high))
    for tick in (span[0], sum(span) / 2, span[1]):
        parts.append(tag("line", class_="grid", x1=left, x2=right, y1=y(tick), y2=y(tick)))
        parts.append(tag("text", f"{tick:z.2f}", x=left - 5, y=y(tick) + 3.5, text_anchor="end"))
    for x, point in zip(xs, points, strict=True):
        if isinstance(point, Estimate):
            parts.append(tag("line", class_="whisker", x1=x, x2=x, y1=y(point.low), y2=y(point.high)))
        elif point is None:
            parts.append(tag("text", "×", class_="missing", x=x, y=bottom + 14, text_anchor="middle"))
    parts += _axis_labels(xs, labels, bottom + 30)
    parts += _line(xs, [None if value is None else y(value) for value in values], 3.2)
    return _svg("trend", 300, 162, f"{title}, for {', '.join(labels)}: {_spoken(values)}", parts)


def interval(estimate: Estimate, band: Span) -> Markup:
    """Draw a score and its interval against the usual range, which is drawn alike in every row."""
    width = band[1] - band[0]
    span = (band[0] - 1.25 * width, band[1] + 1.25 * width)
    low, value, high = (place(x, span, 4, 136) for x in (estimate.low, estimate.value, estimate.high))
    start, end = (place(x, span, 4, 136) for x in band)
    parts = [
        tag("rect", class_="band", x=start, y=0, width=end - start, height=14),
        tag("line", class_="grid", x1=4, x2=136, y1=7, y2=7),
        tag("line", class_="whisker", x1=low, x2=high, y1=7, y2=7),
        tag("circle", cx=value, cy=7, r=3.2),
    ]
    return _svg("gauge", 140, 14, f"{estimate.value:.2f}; the usual range is {band[0]:.2f} to {band[1]:.2f}", parts)


def bar(share: float, mark: float | None = None) -> Markup:
    """Draw a part of a whole, with a tick at `mark`."""
    parts = [
        tag("rect", class_="band", x=0, y=2, width=140, height=10),
        tag("rect", class_="fill", x=0, y=2, width=140.0 * share, height=10),
    ]
    if mark is not None:
        parts.append(tag("line", class_="mark", x1=140.0 * mark, x2=140.0 * mark, y1=0, y2=14))
    return _svg("gauge", 140, 14, f"{share:.0%}", parts)
