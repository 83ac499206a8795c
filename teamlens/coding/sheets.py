"""Draws passages of talk, and writes them as a sheet for people to code."""

import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from teamlens.coding.codebook import (
    BUILT_IN,
    SHIPPED_CODES,
    Code,
    Codebook,
    CodebookSource,
    chosen_codebook,
    read_codebook,
)
from teamlens.coding.coded import LINE, PASSAGE
from teamlens.coding.sources import Table, Tables, is_folder, named_tables, numbered, read_rows
from teamlens.course.errors import TeamLensError
from teamlens.course.settings import load_settings
from teamlens.course.text import as_list
from teamlens.course.utterances import COLUMNS, Role
from teamlens.intake.course import read_course
from teamlens.output.files import write_whole
from teamlens.output.tables import Choices, frame_rows, require_new_sheet, table_bytes
from teamlens.readers.headers import key
from teamlens.store.known import recall

PASSAGE_LINES = 10
_CODEBOOK = "codebook"
"""Under this key, a sample carries its codebook to `write_sheet`."""


def passage_order(lines: pd.DataFrame, counted: pd.Series, wanted: int | None, seed: int) -> pd.Series:
    """Number each line's passage by when it is drawn: at random within a team, and from each team in turn.

    `sample` and `compare --sample` both draw by it, so the same size and seed give them the same lines. Passages are
    shorter than ten lines where the sample would otherwise miss a team. One with no `counted` line gets -1.
    """
    teams = max(lines.loc[counted, "team"].nunique(), 1)
    size = PASSAGE_LINES if wanted is None else int(np.clip(wanted // teams, 1, PASSAGE_LINES))
    places = pd.MultiIndex.from_arrays([lines["team"], lines["meeting"], (lines[LINE] - 1) // size])
    passages = places[counted.to_numpy()].unique()
    hashes = (zlib.crc32(ascii([*map(str, place)]).encode()) for place in passages)
    luck = [np.random.default_rng([seed, own]).random() for own in hashes]
    turn = pd.Series(luck, passages, float).groupby(level=0).rank(method="first")
    order = np.append(np.lexsort(np.array([luck, turn])).argsort(), -1)
    return pd.Series(order[passages.get_indexer(places)], lines.index)


def draw_sample(
    talk: Tables, lines: int = 300, codes: Sequence[str] = (), seed: int = 0, *, codebook: CodebookSource | None = None
) -> pd.DataFrame:
    """Draw passages of consecutive lines evenly from the teams, with an empty column for each code.

    Parameters
    ----------
    talk : path, DataFrame, or several of them
        A course's folder, or transcripts. Students who opted out are left out.
    lines : int
        About how many of the students' lines to draw.
    codes, codebook : optional
        The codes, by name or as a codebook. By default those of the course's `codebook.toml`, or the 20 indicators.

    Examples
    --------
    >>> draw_sample(pd.DataFrame({"speaker": ["Ana"], "text": ["Why?"]}), codes=["asks"]).columns[-2:].tolist()
    ['text', 'asks']
    """
    sources, codes = list(named_tables(talk).values()), as_list(codes)
    if not sources or lines < 1 or seed < 0:
        raise TeamLensError("A sample needs some talk, at least one line, and a seed that is not negative.")
    named = {"codes": {name: SHIPPED_CODES.get(name, Code()) for name in codes}} if codes else BUILT_IN["indicators"]
    book = chosen_codebook(codebook, sources[0], codes) or read_codebook(named)
    if taken := [name for name in book.codes if key(name) in (LINE, PASSAGE, *COLUMNS)]:
        raise TeamLensError(f"A code cannot be called {taken[0]!r}: the sheet has such a column already.")
    in_folders = len({Path(path).absolute().parent for path in sources if not isinstance(path, pd.DataFrame)}) > 1
    table = numbered(pd.concat([_lines(source, in_folders) for source in sources]))
    if table.empty:
        raise TeamLensError("There is no line to draw. Give a course's folder, or transcripts.")
    students = table["role"] == Role.STUDENT
    counted = students if students.any() else ~students
    sizes = counted.astype(int).groupby(order := passage_order(table, counted, lines, seed)).sum()
    drawn = order[order.isin(sizes.index[(sizes > 0) & (sizes.cumsum() - sizes < lines)])]
    sample = table.assign(**{PASSAGE: pd.Series(pd.factorize(drawn)[0] + 1, drawn.index)}).loc[drawn.index]
    sample = sample[[LINE, PASSAGE, *COLUMNS]].astype({PASSAGE: int}).assign(**dict.fromkeys(book.codes, ""))
    # Codes that were only named may take any values.
    sample.attrs[_CODEBOOK] = {name: code for name, code in book.codes.items() if code != Code()}
    return sample.reset_index(drop=True)


def write_sheet(sample: pd.DataFrame, path: str | Path) -> None:
    """Write a sample as .csv, or as .xlsx with its codebook on a second sheet. No file is ever overwritten."""
    path, book = Path(path), Codebook(codes=sample.attrs.get(_CODEBOOK, {}))
    require_new_sheet(path)
    sheets = {"Lines": frame_rows(sample)} | ({"Codebook": frame_rows(book.table())} if book.codes else {})
    choices = {}
    for name, code in book.codes.items():
        # Excel keeps a list of choices as one text of 255 characters, with commas between them.
        if len(joined := "".join(code.labels)) < 230 and not {",", '"'} & set(joined):
            choices[name] = Choices(("1", "0", "x") if code.yes_or_no else code.labels, code.definition)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(path, table_bytes(path, sheets, choices))


def _lines(source: Table, in_folders: bool) -> pd.DataFrame:
    """Read a course or a transcript. A file that names no team takes its folder's name, or else its own."""
    if is_folder(source):
        return read_course(folder := Path(str(source)), load_settings(folder), recall(folder), skip=()).table()
    table = read_rows(source)[list(COLUMNS)].assign(role=Role.STUDENT)
    if isinstance(source, pd.DataFrame):
        return table
    path = Path(source)
    return table.assign(team=table["team"].replace("", path.absolute().parent.name if in_folders else path.stem))
