"""People's codes: how a cell is understood, and what several coders come to together."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from teamlens.coding.codebook import NO, SHIPPED_CODES, YES, Code, Codebook, Meaning
from teamlens.course.errors import TeamLensError
from teamlens.course.text import count
from teamlens.course.utterances import COLUMNS, SENTIMENTS
from teamlens.readers.headers import key, listed
from teamlens.readers.tables import whole

LINE, PASSAGE, CODER = "line", "passage", "coder"
"""The columns of a sheet with a line's number in its meeting, the number of its passage, and who coded it."""

_YES_OR_NO = dict.fromkeys(listed("1 x y yes true"), YES) | dict.fromkeys(listed("0 n no false"), NO)
_SIGNS = dict(zip(("-1", "0", "1"), SENTIMENTS, strict=True))
_NOT_CODES = {*COLUMNS, LINE, PASSAGE, CODER, *listed("medium date id order note notes comment comments")}
_MOST_CLASSES = 20


@dataclass(repr=False)
class Coding:
    """Lines of talk, with the labels that each coder gave them."""

    lines: pd.DataFrame
    """`COLUMNS`, `medium` and `line`, in the order spoken."""
    codebook: Codebook
    coders: dict[str, pd.DataFrame]
    """Each is indexed like `lines`, with a column for each code, and "" where the line was not coded."""
    notes: list[str] = field(default_factory=list)

    @property
    def labels(self) -> pd.DataFrame:
        """The label that most coders of each line gave. Where they tie there is none."""
        agreed = pd.DataFrame("", self.lines.index, list(self.codebook.codes))
        for name, code in self.codebook.codes.items() if self.coders else ():
            given = code.numbers(pd.concat([labels[name] for labels in self.coders.values()], axis="columns"))
            votes = (given[:, :, None] == np.arange(len(code.labels))).sum(axis=1)
            alone = (votes == votes.max(axis=1, keepdims=True)).sum(axis=1) == 1
            agreed[name] = np.where(alone, np.array(code.labels)[votes.argmax(axis=1)], "")
        return agreed

    def __repr__(self) -> str:
        return f"Coding({count(len(self.lines), 'line')}, {count(len(self.coders), 'coder')}, {self.codebook!r})"


def in_passages(lines: pd.DataFrame) -> pd.DataFrame:
    """Make each passage of a sample a meeting of its own, so that a line's context never spans a gap."""
    return lines.assign(meeting=lines["meeting"] + "/" + (lines[LINE].diff() > 1).cumsum().astype(str))


def as_numbers(labels: pd.DataFrame, codebook: Codebook) -> pd.DataFrame:
    """Turn labels into columns of 1, 0 and NaN: `CODE` for yes or no, and otherwise `CODE_VALUE` for each value."""
    columns: dict[str, pd.Series] = {}
    for name, code in codebook.codes.items():
        wanted = {name: YES} if code.yes_or_no else {f"{name}_{label}": label for label in code.labels}
        for column, label in wanted.items():
            columns[column] = (labels[name] == label).astype(float).mask(labels[name] == "")
    return pd.DataFrame(columns, labels.index)


def infer_codebook(tables: Sequence[pd.DataFrame], names: Sequence[str] = ()) -> Codebook:
    """Make a codebook from what coders typed. With no `names`, any other column with few distinct values is one."""
    ours = {key(name): name for name in (*SHIPPED_CODES, *names)}
    cells: dict[str, set[str]] = {key(name): set() for name in names}
    for table in tables:
        for header in table.columns:
            if key(header) in cells if names else key(header) and key(header) not in _NOT_CODES:
                ours.setdefault(key(header), header)
                cells.setdefault(key(header), set()).update(_tidied(table[header]))
    if missing := [name for name in names if not cells[key(name)]]:
        found = ", ".join(dict.fromkeys(header for table in tables for header in table.columns))
        raise TeamLensError(f"There is no column {', '.join(missing)}. The columns are {found}.")
    given = {ours[name]: sorted(values - {""}) for name, values in cells.items()}
    if names and (varied := [name for name, values in given.items() if len(values) > _MOST_CLASSES]):
        raise TeamLensError(f"The column {varied[0]} has over {_MOST_CLASSES} different values, so it is not a code.")
    codes = {name: _inferred(name, values) for name, values in given.items() if 0 < len(values) <= _MOST_CLASSES}
    return Codebook(codes={name: code for name, code in codes.items() if code})


def _inferred(name: str, values: list[str]) -> Code | None:
    if name in SHIPPED_CODES and set(values) <= _spellings(SHIPPED_CODES[name]).keys():
        return SHIPPED_CODES[name]
    if set(values) <= _YES_OR_NO.keys():
        return Code()
    numbers = all(re.fullmatch(r"-?\d{1,9}", value) for value in values)
    values = sorted(values, key=int) if numbers else values
    return Code(values=dict.fromkeys(values, Meaning()), ordered=numbers) if len(values) > 1 else None


def read_labels(table: pd.DataFrame, codebook: Codebook, where: str, notes: list[str] | None = None) -> pd.DataFrame:
    """Understand one coder's cells, giving a column for each code.

    A blank is "no" in a column that holds only marks, and "not coded" in any other. A cell that is none of the code's
    values is refused; given `notes`, it is left out and noted there.
    """
    labels, marked = pd.DataFrame("", table.index, list(codebook.codes)), []
    for name, code in codebook.codes.items():
        headers = [header for header in table.columns if key(header) == key(name) and header not in COLUMNS]
        if len(headers) > 1:
            raise TeamLensError(f"{where}: Two columns hold the code {name}. Remove one.")
        if not headers:
            continue
        cells = _tidied(table[headers[0]])
        found = cells.map(_spellings(code))
        if len(unknown := cells[found.isna() & (cells != "")].str[:40]):
            fault = f"{where}: {count(len(unknown), 'cell')} under {name}"
            advice = f"Its values are {', '.join(code.labels)}."
            if notes is None:
                raise TeamLensError(f"{fault} cannot be read, such as {unknown.mode()[0]!r}. {advice}")
            notes.append(f"{fault} left out, such as {unknown.mode()[0]!r}. {advice}")
        labels[name] = found.fillna("")
        if code.yes_or_no and set(labels[name]) == {"", YES} and not len(unknown):
            marked.append(name)
    if marked:
        done = labels.index[: _as_far_as_coded(labels)]
        labels.loc[done, marked] = labels.loc[done, marked].replace("", NO)
    return labels


def _as_far_as_coded(labels: pd.DataFrame) -> int:
    """Count the rows that were coded: blanks at the end that run far longer than the gaps between marks are undone."""
    marked = np.flatnonzero((labels != "").any(axis=1))
    done = int(marked[-1]) + 1
    return done if len(labels) - done >= max(30, 8 * done / len(marked)) else len(labels)


def _spellings(code: Code) -> dict[str, str]:
    others = _YES_OR_NO if code.yes_or_no else _SIGNS if code.labels == SENTIMENTS else {}
    return others | {label: label for label in code.labels}


def _tidied(cells: pd.Series) -> pd.Series:
    """Lower the case, and undo a spreadsheet's turning 7 into 7.0."""
    cells = cells.fillna("").astype(str).str.strip().str.lower()
    return cells.map({cell: f"-{whole(cell[1:])}" if cell.startswith("-") else whole(cell) for cell in cells.unique()})
