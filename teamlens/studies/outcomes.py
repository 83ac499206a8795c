"""A table of marks or survey answers, with a row for each student or for each team."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from teamlens.coding.sources import Table
from teamlens.course.errors import TeamLensError
from teamlens.course.names import name_words
from teamlens.course.reading_settings import ReadingSettings
from teamlens.course.roster import Student
from teamlens.course.text import as_list, count
from teamlens.readers import cells
from teamlens.readers.formats import Reader, naming
from teamlens.readers.headers import ROSTER, TRANSCRIPT, key, locate
from teamlens.readers.numbers import holds_numbers, is_blank, read_numbers
from teamlens.readers.rosters import read_roster
from teamlens.readers.source import on_disk
from teamlens.readers.tables import filled_down, whole
from teamlens.studies.cohort import Cohort, UnmatchedRow

SIMULATED = "simulated"
"""A column of this name marks the table as simulated, and every result from it says so."""
SIMULATED_NOTE = "SIMULATED: the outcomes were made up by a program, and say nothing about real students."
MOST_OUTCOMES, MOST_ROWS, MOST_CATEGORIES = 30, 50_000, 12

_WHO = {**ROSTER, "speaker": TRANSCRIPT["speaker"], "meeting": ("meeting", "meetingname", "meetingid")}
_NO_OUTCOME = {name for names in _WHO.values() for name in names} | {
    *(SIMULATED, "section", "integrationid", "maximumgrade", "gradecanbechanged", "lastdownloadedfromthiscourse"),
    *("no", "nr", "row", "index", "unnamed0", ""),
}
_NOBODY = {"points possible", "test student", "student test", "total", "mean", "average", "class average", "median"}


@dataclass
class Outcomes:
    """Both tables are indexed by student, or by team where the file names no students; and by meeting, or ""."""

    values: pd.DataFrame
    covariates: pd.DataFrame
    """Numbers. A column of categories has become one of 0 and 1 for each but the first."""
    per_team: bool
    declined: set[int] = field(default_factory=set)
    """Students whom this table marks as opted out."""
    notes: list[str] = field(default_factory=list)

    @property
    def by_meeting(self) -> bool:
        return bool((self.values.index.get_level_values(1) != "").any())

    def overall(self) -> "Outcomes":
        """Average over the meetings, leaving the student or team as the index."""
        values, covariates = (table.groupby(level=0).mean() for table in (self.values, self.covariates))
        return replace(self, values=values, covariates=covariates)


def read_outcomes(
    source: Table, cohort: Cohort, outcomes: Sequence[str] = (), covariates: Sequence[str] = ()
) -> Outcomes:
    """Read the outcomes and covariates. With no `outcomes`, every column of numbers that is no covariate is one."""
    outcomes, covariates = as_list(outcomes), as_list(covariates)
    with naming("The table of outcomes" if isinstance(source, pd.DataFrame) else source):
        grid = _grid(source, [*outcomes, *covariates])
        controls, chosen = _columns(grid, covariates), _columns(grid, outcomes)
        if both := controls.keys() & chosen.keys():
            raise TeamLensError(f'"{min(both)}" cannot be both an outcome and a covariate. Name it once.')
        rows = _RowMatcher(grid, cohort, {*controls, *chosen})
        grid = replace(grid, rows=[grid.rows[n] for n in rows.kept], numbers=[grid.numbers[n] for n in rows.kept])
        index = pd.MultiIndex.from_tuples(list(rows.kept.values()))
        notes = [SIMULATED_NOTE, *rows.notes()] if SIMULATED in grid.keys else rows.notes()
        values = _values(grid, chosen or _numeric(grid, controls), index, notes, named=bool(chosen))
        columns = [_covariate(grid, name, at, index) for name, at in controls.items()]
    return Outcomes(values, pd.concat([values[[]], *columns], axis=1), rows.per_team, rows.declined, notes)


def _grid(source: Table, named: list[str]) -> cells.Grid:
    if isinstance(source, pd.DataFrame):
        grids = [cells.from_frame(source)]
    else:
        grids = Reader(ReadingSettings()).grids(on_disk(Path(source)))

    def fit(grid: cells.Grid) -> tuple[int, bool, int]:
        return sum(key(name) in grid.keys for name in named), bool(grid.known), len(_numeric(grid, {}))

    if not (grid := max(grids, key=fit)).rows:
        raise TeamLensError("It has no rows under a header. Give a table with a row for each student or team.")
    if len(grid.rows) > MOST_ROWS:
        raise TeamLensError(f"It has more than the limit of {MOST_ROWS:,} rows. Give one for each student or team.")
    return grid


def _columns(grid: cells.Grid, names: list[str]) -> dict[str, int]:
    found = {}
    for name in names:
        same = [at for at, header in enumerate(grid.header) if header == name]
        same = same or [at for at, header in enumerate(grid.keys) if header and header == key(name)]
        if len(same) != 1:
            fault = f'{len(same)} columns could be "{name}"' if same else f'It has no column "{name}"'
            raise TeamLensError(f"{fault}. The columns found are: {grid.listing()}.")
        found[grid.header[same[0]]] = same[0]
    return found


def _numeric(grid: cells.Grid, controls: dict[str, int]) -> dict[str, int]:
    others = {name: at for name, at in grid.named().items() if at not in controls.values()}
    return {
        name: at for name, at in others.items() if grid.keys[at] not in _NO_OUTCOME and holds_numbers(grid.column(at))
    }


def _values(grid: cells.Grid, columns: dict[str, int], index: pd.Index, notes: list[str], named: bool) -> pd.DataFrame:
    if not columns:
        raise TeamLensError(f"It has no column of numbers to use as an outcome. Its columns are: {grid.listing()}.")
    if len(columns) > MOST_OUTCOMES:
        raise TeamLensError(f"It has more than the limit of {MOST_OUTCOMES} outcomes. Choose some with --outcome.")
    table = pd.DataFrame({name: _numbers(grid, name, at) for name, at in columns.items()}, index)
    for name in columns:
        if len(seen := table[name].dropna().unique()) < 2:
            fault = f"constant: every value is {seen[0]:g}" if len(seen) else "empty"
            if named or len(table.columns) == 1:
                raise TeamLensError(f'The outcome "{name}" is {fault}, so there is nothing to explain. Choose another.')
            notes.append(f'The outcome "{name}" is left out, as it is {fault}.')
            del table[name]
    return table


def _numbers(grid: cells.Grid, name: str, at: int) -> list[float]:
    return read_numbers(name, grid.column(at), grid.numbers, grid.decimal_comma)


def _covariate(grid: cells.Grid, name: str, at: int, index: pd.Index) -> pd.DataFrame:
    column = grid.column(at)
    if holds_numbers(column):
        table = pd.DataFrame({name: _numbers(grid, name, at)}, index)
    else:
        given = [None if is_blank(cell) and cell.lower() != "none" else cell.casefold() for cell in column]
        if (labels := pd.Series(given, index)).nunique() > MOST_CATEGORIES:
            raise TeamLensError(f'The covariate "{name}" needs numbers, or at most {MOST_CATEGORIES} categories.')
        table = pd.get_dummies(labels, prefix=name, prefix_sep=": ", drop_first=True, dtype=float)
        table.loc[labels.isna()] = np.nan
    if table.nunique().sum() < 2:
        raise TeamLensError(f'The covariate "{name}" is constant or empty, so it controls for nothing. Leave it out.')
    return table


class _RowMatcher:
    """Whom each row is about. Rows that name nobody known are refused together, since dropping one would bias."""

    def __init__(self, grid: cells.Grid, cohort: Cohort, named: set[str]) -> None:
        self._marks = _numeric(grid, {}).values()
        # A column that was named as an outcome or covariate, such as "knew_team", does not say whom a row is about.
        header = ["" if name in named and key(name) not in _NO_OUTCOME else name for name in grid.header]
        self._grid = grid = replace(grid, header=header)
        self._cohort = cohort
        self._at = at = locate(grid.header, _WHO, {})
        label = next((at[ours] for ours in ("name", "speaker", "email", "login", "id") if ours in at), None)
        self.per_team = label is None and "first" not in at
        if self.per_team and "team" not in at:
            raise TeamLensError(f"It needs a column headed name, email, id or team. It has: {grid.listing()}.")
        self._reading = ReadingSettings(columns={} if "first" in at or label is None else {"name": grid.header[label]})
        self.kept: dict[int, tuple[int | str, str]] = {}
        self.declined: set[int] = set()
        self._left_out = 0
        self._read()

    def _read(self) -> None:
        grid, faults, first = self._grid, [], dict[tuple[int | str, str], int]()
        teams = grid.column(self._at["team"]) if "team" in self._at else [""] * len(grid.rows)
        marks = [grid.column(at) for at in self._marks]
        named = [team for team in teams if team]
        # Merged cells name each team once, in its first row.
        merged = filled_down(teams) if len(set(named)) == len(named) else teams
        for n, (number, team, above) in enumerate(zip(grid.numbers, teams, merged, strict=True)):
            try:
                who = self._team(whole(team)) if self.per_team else self._student(n, above)
            except UnmatchedRow as unknown:
                unmarked = marks and all(is_blank(column[n]) for column in marks)
                if not unmarked and not self._is_summary(n):
                    faults.append(f"Row {number} {unknown}")
                continue
            if who is None:
                continue
            unit = who, whole(grid.rows[n][self._at["meeting"]].strip()) if "meeting" in self._at else ""
            if first.setdefault(unit, n) == n:
                self.kept[n] = unit
            elif grid.rows[first[unit]] != grid.rows[n]:
                kind = "team" if self.per_team else "student"
                faults.append(f"Row {number} is about the same {kind} as row {grid.numbers[first[unit]]}")
        if faults:
            more = f" {len(faults) - 5} more rows have such faults." if len(faults) > 5 else ""
            raise TeamLensError(f"{'. '.join(faults[:5])}.{more} Correct or delete each such row.")
        self.kept = {n: unit for n, unit in self.kept.items() if unit[0] not in self.declined}
        if not self.kept:
            raise TeamLensError("None of its rows is about a student who takes part.")

    def _is_summary(self, n: int) -> bool:
        """Tell whether it is a row such as "Average", or one that Canvas adds."""
        return any(" ".join(name_words(self._grid.rows[n][at])) in _NOBODY for at in (0, *self._at.values()))

    def _team(self, cell: str) -> str | None:
        if not cell:
            raise UnmatchedRow("names no team")
        team = self._cohort.team(cell)
        self._left_out += team in self._cohort.withdrawn
        return None if team in self._cohort.withdrawn else team

    def _student(self, n: int, team_above: str) -> int | None:
        one = replace(self._grid, rows=[self._grid.rows[n]], numbers=[self._grid.numbers[n]])
        roster = read_roster(one, self._reading, surely=True)
        if not roster or not roster.students:
            raise UnmatchedRow("names no student")
        row = roster.students[0].model_copy(update={"name": whole(roster.students[0].name)})
        try:
            at = self._find(row, team_above)
        except UnmatchedRow:
            if not (row.opted_out or self._cohort.is_forgotten(row)):
                raise
            self._left_out += 1
            return None
        if row.opted_out:
            self.declined.add(at)
        self._left_out += row.opted_out or not self._cohort.takes_part(at)
        return at if self._cohort.takes_part(at) else None

    def _find(self, row: Student, team_above: str) -> int:
        try:
            return self._cohort.find(row)
        except UnmatchedRow:
            if row.team or not team_above:
                raise
            return self._cohort.find(row.model_copy(update={"team": team_above}))

    def notes(self) -> list[str]:
        left_out = f"{count(self._left_out, 'row')} left out, for people who opted out or are not students."
        return [left_out] if self._left_out else []
