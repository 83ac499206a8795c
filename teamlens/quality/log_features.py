"""What the log shows: its timing, its events in ones, twos and threes, and who acted. Submitted text is no feature."""

import numpy as np
import pandas as pd
from nltk import everygrams

from teamlens.analysis.outlook import evenness
from teamlens.quality.blocks import EVENTS, PAPER, RAW_EVENTS, Block, amounts, counted
from teamlens.readers.activity.log import CO_AUTHORS


def log_blocks(events: pd.DataFrame, size: int) -> list[Block]:
    """Compute the log's features.

    `events` are in order, and each has the number of its `unit`, which is under `size`.
    """
    runs: list[list[str]] = [[] for _ in range(size)]
    singles: list[list[str]] = [[] for _ in range(size)]
    kinds, units = events["event"].str.casefold().to_numpy(object), events["unit"].to_numpy()
    for rows in events.groupby(["unit", "timeline"]).indices.values():
        names, unit = kinds[rows].tolist(), units[rows[0]]
        singles[unit] += names
        runs[unit] += [" > ".join(run) for run in everygrams(names, 2, 3)]
    timing = _timing(events)
    blocks = [amounts("timing", "log", timing.apply(np.log1p), size)]
    blocks.append(amounts("raw timing", "log", timing, size, (PAPER,)))
    for title, raw, lists in ((EVENTS, RAW_EVENTS, singles), ("runs of events", "counts of runs of events", runs)):
        counts, terms = counted(lists)
        blocks.append(Block(title, "log", "terms", terms, counts.sqrt()))
        blocks.append(Block(raw, "log", "terms", terms, counts, (PAPER,)))
    return [*blocks, amounts("activity", "log", _activity(events), size)]


def _timing(events: pd.DataFrame) -> pd.DataFrame:
    """Compute the paper's six statistics of the gaps between events."""
    column, unit = ("time", "seconds") if events["time"].notna().any() else ("order", "rows")
    gaps = events.groupby(["unit", "timeline"])[column].diff().abs().groupby(events["unit"])
    table = {
        "mean": gaps.mean(),
        "standard deviation": gaps.std(),
        "minimum": gaps.min(),
        "maximum": gaps.max(),
        "median": gaps.median(),
        "interquartile range": gaps.quantile(0.75) - gaps.quantile(0.25),
    }
    return pd.DataFrame({f"{unit} between events ({name})": values for name, values in table.items()})


def _activity(events: pd.DataFrame) -> pd.DataFrame:
    """Measure who acted, and how evenly. A co-author has acted as much as the author."""
    actors, others = events["actor"].to_numpy(object), events["co_authors"].to_numpy(object)
    table = {}
    for unit, rows in events.groupby("unit").indices.items():
        people = np.array([*actors[rows], *CO_AUTHORS.join(others[rows]).split(CO_AUTHORS)], object)
        times = np.unique_counts(people[people != ""]).counts
        table[unit] = {
            "events in all": np.log1p(len(rows)),
            "members who acted": len(times) or np.nan,
            "members who acted again": (times > 1).sum() if len(times) else np.nan,
            "events for each member": np.log1p(times.mean()) if len(times) else np.nan,
            "evenly shared events": evenness(np.ones(len(people)), people),
        }
    return pd.DataFrame.from_dict(table, orient="index")
