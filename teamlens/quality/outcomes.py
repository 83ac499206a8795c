"""What is predicted: a column of outcomes.csv, of the log or of the transcript, or a measure of submitted text."""

from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

import numpy as np
import pandas as pd

from teamlens.course.errors import TeamLensError
from teamlens.course.text import count
from teamlens.quality.folder import Dataset, find_table, read_grid
from teamlens.quality.lexical import MEASURES, measure_text
from teamlens.quality.students import listing
from teamlens.quality.units import PER, Units, submissions
from teamlens.readers.activity.log import EVENT_COLUMNS
from teamlens.readers.activity.table import submitted_text
from teamlens.readers.formats import naming
from teamlens.readers.headers import key
from teamlens.readers.numbers import read_numbers
from teamlens.readers.tables import filled_down


@dataclass
class Target:
    name: str
    per: str
    """The unit that it belongs to."""
    table: pd.DataFrame | None = None
    """Its key columns and `value`. None if it lies in the events."""
    source: str = ""

    def of(self, units: Units, submit: str, notes: list[str]) -> np.ndarray:
        """Return its value for each unit, or NaN.

        A team's holds for all of its segments, and its segments' are averaged.
        """
        if self.table is None:
            return _from_events(self.name, units, submit)
        keys = [name for name in units.keys if name in self.table]
        if "segment" in keys and "meeting" not in keys and self.table.duplicated(keys).any():
            raise TeamLensError(f"{self.source}: A team has one segment twice. Number them from 1 across its meetings.")
        values = self.table.groupby(keys, as_index=False)["value"].mean()
        known = values.merge(units.table[keys].drop_duplicates(), how="left", indicator=True)
        if len(lost := known[(known["_merge"] == "left_only") & known["value"].notna()]):
            names = listing([" ".join(row) for row in lost[keys].to_numpy()])
            raise TeamLensError(f"{self.source} names an unknown {keys[-1]}: {names}. Correct or remove those rows.")
        found = units.table[keys].merge(values, how="left")["value"].to_numpy(float)
        if missing := sorted(set(units.table["team"]) - set(units.table.loc[~np.isnan(found), "team"])):
            notes.append(f"{count(len(missing), 'team')} with no {self.name}, left out: {listing(missing)}.")
        return found


def find_outcome(data: Dataset, name: str) -> Target:
    outcomes, talk = (find_table(data.folder, table) for table in ("outcomes", "utterances"))
    offered: list[str] = []
    measure = next((measure for measure in MEASURES if key(measure) == key(name)), None)
    if outcomes and (found := _in_table(data, outcomes, name, measure, offered)):
        return found
    others = [column for column in data.events.columns if column not in EVENT_COLUMNS]
    if column := next((column for column in others if key(column) == key(name)), None):
        return Target(column, "segment")
    if measure:
        if not (data.events["text"] != "").any():
            raise TeamLensError(f'{measure} needs the submitted text, in a column "text" of events or outcomes.')
        return Target(measure, "segment")
    if talk and not outcomes and (found := _in_table(data, talk, name, None, offered)):
        return found
    offered += [*others, *(MEASURES if (data.events["text"] != "").any() else ())]
    where = f"{outcomes} has" if outcomes else f"{data.folder} has no outcomes.csv, and its tables have"
    advice = f" Choose from: {', '.join(offered[:30])}." if offered else ""
    raise TeamLensError(f'{where} no column "{name}".{advice}')


def _in_table(data: Dataset, path: Path, name: str, measure: str | None, offered: list[str]) -> Target | None:
    with naming(path):
        grid, at = read_grid(path, data.settings)
        keys = [ours for ours in PER if ours in at]
        columns = {header: place for header, place in grid.named().items() if place not in [at[ours] for ours in keys]}
        offered += [header for header, place in columns.items() if place not in at.values()]
        same = [header for header in columns if header == name] or [h for h in columns if key(h) == key(name)]
        if len(same) > 1 or (same and grid.header.count(same[0]) > 1):
            raise TeamLensError(f'More than one column may be "{name}". Rename the others.')
        if same:
            values = np.array(read_numbers(same[0], grid.column(columns[same[0]]), grid.numbers, grid.decimal_comma))
        elif measure and "text" in at:
            values = _measured(submitted_text(grid, at["text"]), measure)
        else:
            return None
        # Empty cells may continue the team above, but a row that names nothing of its own is a total or an average.
        rows = zip(grid.numbers, grid.column(at[keys[-1]]), np.isnan(values), strict=True)
        nameless = [number for number, cell, empty in rows if not (cell or empty)]
        if nameless and path.stem.casefold().startswith("outcomes"):
            raise TeamLensError(f"Row {nameless[0]} has a value of {name} but no {keys[-1]}. Name or remove it.")
        table = pd.DataFrame({ours: filled_down(grid.column(at[ours])) for ours in keys}, dtype=str)
        table = table.assign(team=data.spelled(table["team"]), value=values).dropna().drop_duplicates()
        _check_teams(table["team"], data)
        if len(twice := table[table.duplicated(keys)]):
            raise TeamLensError(
                f'"{" ".join(twice[keys].iloc[0])}" has two values of {name}. Keep one for each {keys[-1]}.'
            )
    return Target(same[0] if same else str(measure), keys[-1], table, str(path))


def _check_teams(teams: pd.Series, data: Dataset) -> None:
    known = {*data.talk["team"].unique(), *data.events["team"].unique()}
    if unknown := [team for team in teams.unique() if team not in known]:
        close = get_close_matches(unknown[0], known, 1, 0.8)
        near = f' Is "{unknown[0][:40]}" meant as "{close[0]}"?' if close else ""
        raise TeamLensError(
            f"It has an outcome for {count(len(unknown), 'unknown team')}, with no talk and no events: "
            f"{listing(unknown)}.{near} Correct the name, or remove the row."
        )


def _from_events(name: str, units: Units, submit: str) -> np.ndarray:
    """Read each unit's outcome from the log.

    A segment's is that of the submission that ends it. Of a column, it is the last value in the segment.
    """
    events = units.events
    if name in events:
        with naming("The log"):
            cells, rows = events[name].fillna("").tolist(), events["row"].tolist()
            values = pd.Series(read_numbers(name, cells, rows, decimal_comma=False), events.index)
    else:
        texts = events.loc[submissions(events, submit), "text"]
        if not (texts != "").any():
            raise TeamLensError(f"No submission has text, so {name} cannot be measured. Name the event with --submit.")
        values = pd.Series(_measured(texts.tolist(), name), texts.index)
    groups = values.groupby(events["unit"])
    return (groups.last() if "segment" in units.keys else groups.mean()).reindex(units.table.index).to_numpy(float)


def _measured(texts: list[str], measure: str) -> np.ndarray:
    return np.array([measure_text(text)[MEASURES.index(measure)] if text else np.nan for text in texts], float)
