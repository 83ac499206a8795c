"""The engagement index of each window of a meeting: the mean of those of its four parts that were measured."""

from collections.abc import Sequence
from statistics import fmean

import numpy as np
import pandas as pd

from teamlens.analysis.rollup import ENOUGH_LINES, roll_up, window_polarity
from teamlens.course.cps import FACET_KEYS
from teamlens.course.records import PARTS, Window
from teamlens.course.utterances import own_code_columns

LEAST_COVERAGE = 0.1
"""A part from the recording that covers less of its window is shown, but a few seconds may not move the index."""


def measure_windows(
    lines: pd.DataFrame, length: float, signals: Sequence[pd.DataFrame] = (), model: str | None = None
) -> list[Window]:
    """Cut a meeting into windows, and measure each. One without times is one window; a short remainder joins the last.

    Each of `signals` has spans of the recording: `start`, `end` and some of the parts, with NaN where not measured.
    Beside `face` stand the shares of the expressions.
    """
    signals = [spans for spans in signals if len(spans)]
    start = lines["start"].ffill().bfill().to_numpy(float)
    if np.isnan(start).all():
        return [_window(lines, None, None, signals, model)] if len(lines) else []
    first, last = start.min(), np.nanmax([*start, *lines["end"].to_numpy(float)])
    final = max(round((last - first) / length), 1) - 1
    numbers = np.minimum((start - first) // length, final)
    # While nobody talks there may still be something to see.
    seen = [np.arange((spans["end"].max() - first) / length) for spans in signals]
    windows = (
        _window(
            lines[numbers == n], first + n * length, last if n == final else first + (n + 1) * length, signals, model
        )
        for n in np.unique(np.concatenate([numbers, *seen]).clip(0, final))
    )
    return [w for w in windows if w.coverage["polarity"] != 0 or any(part is not None for part in w.parts.values())]


def _window(
    lines: pd.DataFrame, start: float | None, end: float | None, signals: list[pd.DataFrame], model: str | None
) -> Window:
    parts: dict[str, float | None] = dict.fromkeys(PARTS) | {"polarity": window_polarity(lines, model)}
    coverage: dict[str, float | None] = dict.fromkeys(PARTS) | {"polarity": _talk(lines, start, end)}
    expressions: dict[str, float] = {}
    for spans in signals:
        low, high = (0, spans["end"].max()) if start is None or end is None else (start, end)
        seconds = (spans["end"].clip(low, high) - spans["start"].clip(low, high)).to_numpy(float)
        for part in PARTS.keys() & spans.columns:
            parts[part], measured = _mean(spans[part], seconds)
            coverage[part] = min(measured / (high - low), 1) if high > low else 0.0
        shown = [name for name in spans.columns if "face" in spans and name not in ("start", "end", "people", *PARTS)]
        shares = {name: _mean(spans[name], seconds)[0] for name in shown}
        expressions |= {name: share for name, share in shares.items() if share is not None}
    scaled = {
        part: (value + 1) / 2 if part == "polarity" else value
        for part, value in parts.items()
        if value is not None and (part == "polarity" or (coverage[part] or 0) >= LEAST_COVERAGE)
    }
    followed = (*FACET_KEYS, "sentiment_score", *own_code_columns(lines))
    return Window(
        start=start,
        end=end,
        engagement=fmean(scaled.values()) if scaled else None,
        parts=parts,
        coverage=coverage,
        basis=list(scaled),
        expressions=expressions,
        thin=len(lines) < ENOUGH_LINES,
        scores={key: value for key, value in roll_up(lines).items() if key in followed},
    )


def _mean(column: pd.Series, seconds: np.ndarray) -> tuple[float | None, float]:
    """Average a column over the time in which it was measured; also return how long that is."""
    values = column.to_numpy(float)
    known = ~np.isnan(values)
    total = float(seconds[known].sum())
    return (float(values[known] @ seconds[known]) / total if total > 0 else None), total


def _talk(lines: pd.DataFrame, start: float | None, end: float | None) -> float | None:
    """Measure the share of the window in which a scored line is being spoken; None if the lines have no lengths."""
    if lines.empty:
        return 0.0
    timed = lines[(lines["end"] > lines["start"]) & lines["sentiwordnet"].notna()].sort_values("start")
    if start is None or end is None or end <= start or timed.empty:
        return None
    ends = np.maximum.accumulate(timed["end"].to_numpy(float).clip(start, end))
    starts = np.maximum(timed["start"].to_numpy(float).clip(start, end), [start, *ends[:-1]])
    return float((ends - starts).sum() / (end - start))
