"""Finds the line of a meeting that each coded row is about."""

from collections import defaultdict

import pandas as pd

from teamlens.coding.coded import LINE

_MATCHES = ([LINE, "text"], ["speaker", "text", "start"], ["text", "start"], ["speaker", "text"], ["text"])
"""What ties a line to its row, surest first. A course renames speakers, and may set a meeting's clock to zero."""


def pair_rows(lines: pd.DataFrame, rows: pd.DataFrame) -> dict[int, int]:
    """Return the index of each line's row. Lines and rows that are alike are paired in order, if there are as many."""
    pairs: dict[int, int] = {}
    lines, rows = (table.assign(text=table["text"].str.split().str.join(" ")) for table in (lines, rows))
    rows = rows.sort_values("start", kind="stable")

    def holds(columns: list[str]) -> bool:
        """Tell whether times or numbers are the same on both sides. Once a line is withheld, later numbers are not."""
        if LINE in columns:
            return set(_groups(rows, columns)) <= set(_groups(lines, columns))
        alike = _groups(lines, ["text", "start"]).keys() & _groups(rows, ["text", "start"]).keys()
        return "start" not in columns or 2 * len(alike) > min(len(lines), len(rows))

    for columns in list(filter(holds, _MATCHES)):
        candidates = _groups(rows, columns)
        for alike, numbers in _groups(lines, columns).items():
            if len(numbers) == len(candidates.get(alike, ())):
                pairs.update(zip(numbers, candidates[alike], strict=True))
        lines, rows = lines[~lines.index.isin(pairs)], rows[~rows.index.isin(pairs.values())]
    return pairs


def _groups(table: pd.DataFrame, columns: list[str]) -> dict[tuple[object, ...], list[int]]:
    groups = defaultdict(list)
    for number, *values in table[columns].round(3).fillna(-1).itertuples(name=None):
        groups[tuple(values)].append(number)
    return groups
