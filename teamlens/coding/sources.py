"""Reads people's coding from coded tables, or from a course with its coded transcripts and sheets."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import pandas as pd

from teamlens.coding.codebook import Codebook, CodebookSource, chosen_codebook
from teamlens.coding.coded import CODER, LINE, Coding, infer_codebook, read_labels
from teamlens.coding.matching import pair_rows
from teamlens.course.errors import TeamLensError
from teamlens.course.intake import Intake
from teamlens.course.reading_settings import ReadingSettings
from teamlens.course.settings import load_settings
from teamlens.course.text import as_list, count
from teamlens.course.utterances import COLUMNS
from teamlens.intake.course import read_course
from teamlens.intake.withheld import withheld_labels
from teamlens.output.tables import as_written
from teamlens.readers import read_transcript
from teamlens.readers.headers import key
from teamlens.store.known import recall, recall_around

Table = str | Path | pd.DataFrame
Tables = Table | Sequence[Table] | Mapping[str, Table]
"""One table or several. A mapping names the coder of each; a file is otherwise named after its coder."""

TRANSCRIPTS = "transcripts"
"""The coder of the codes that stand in a course's own tables of talk."""


def read_coding(sources: Tables, codebook: CodebookSource | None = None, codes: Sequence[str] = ()) -> Coding:
    """Read lines with their codes.

    Parameters
    ----------
    sources : path, DataFrame, or several of them
        A coded table for each coder. If the first is a course's folder, the lines are the course's, and any others
        are sheets to add to those in it.
    codebook : path, mapping or Codebook, optional
        By default the course's `codebook.toml`, or else what the columns show.
    codes : sequence of str
        Read only these codes.

    Examples
    --------
    >>> read_coding(pd.DataFrame({"text": ["Why?", "Yes."], "asks": [1, 0]})).labels["asks"].tolist()
    ['yes', 'no']
    """
    named, codes = named_tables(sources), as_list(codes)
    if not named:
        raise TeamLensError("No table was given. Name a coded table, or a course.")
    (first, course), *others = named.items()
    book = chosen_codebook(codebook, course, codes)
    if is_folder(course):
        folder, settings = Path(str(course)), load_settings(Path(str(course)))
        read = read_course(folder, settings, recall(folder), skip=())
        coding = course_coding(
            folder, read.intake, numbered(read.table()), settings.reading, book or codes, dict(others)
        )
    else:
        tables = {name: read_rows(table) for name, table in named.items()}
        coding = table_coding(tables, book or infer_codebook(list(tables.values()), codes))
    if not coding.coders:
        wanted = f"a column for each of {', '.join(book.codes)}" if book else "a column for each"
        raise TeamLensError(
            f"{first if isinstance(course, pd.DataFrame) else course} has no codes. Add {wanted}, with 1 and 0 or with "
            "the name of a value; `teamlens sample` makes such a sheet."
        )
    return coding


def is_folder(source: object) -> bool:
    return isinstance(source, str | Path) and Path(source).is_dir()


def named_tables(sources: Tables) -> dict[str, Table]:
    """Give each table the name of its coder."""
    if isinstance(sources, Mapping):
        return dict(sources)
    named: dict[str, Table] = {}
    for n, table in enumerate([sources] if isinstance(sources, Table) else sources, 1):
        name = f"table {n}" if isinstance(table, pd.DataFrame) else Path(table).stem
        named[f"{name} ({n})" if name in named else name] = table
    return named


def numbered(lines: pd.DataFrame) -> pd.DataFrame:
    """Add each line's number within its meeting."""
    return lines.assign(**{LINE: lines.groupby(["team", "meeting"], sort=False).cumcount() + 1}).reset_index(drop=True)


def read_rows(source: Table, settings: ReadingSettings | None = None, *, keep_withheld: bool = False) -> pd.DataFrame:
    """Read a table with all its columns, less the rows of students who opted out of the course that it lies in."""
    rows = read_transcript(source, keep_extra=True, settings=settings)
    rows = rows.rename(columns={header: key(header) for header in rows.columns if key(header) in (LINE, CODER)})
    rows[LINE] = pd.to_numeric(rows.reindex(columns=[LINE])[LINE], errors="coerce")
    for column in ("team", "meeting", "speaker", "text") if rows[LINE].notna().any() else ():
        rows[column] = rows[column].map(as_written)
    if not keep_withheld and not isinstance(source, pd.DataFrame):
        withheld = withheld_labels(Path(source), rows["speaker"].unique().tolist(), recall_around(Path(source)))
        rows = rows[~rows["speaker"].isin(withheld)]
    return rows.reset_index(drop=True)


def _by_coder(name: str, rows: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    coders = rows[CODER].str.strip().replace("", name) if CODER in rows else pd.Series(name, rows.index)
    yield from ((str(coder), own) for coder, own in rows.groupby(coders, sort=False))


def table_coding(tables: dict[str, pd.DataFrame], book: Codebook) -> Coding:
    """Join coders' tables. Lines are known by what was said, so one that was sorted or cut short still matches."""
    parts, coders = [], dict[str, pd.DataFrame]()
    for name, table in tables.items():
        for coder, rows in _by_coder(name, table):
            keys = rows[["team", "speaker", "start", "text", LINE]].fillna(-1)
            index = pd.MultiIndex.from_frame(keys.assign(repeat=keys.groupby(list(keys)).cumcount()))
            parts.append(rows[[*COLUMNS, "medium", LINE]].set_axis(index))
            if ((labels := read_labels(rows, book, name).set_axis(index)) != "").any(axis=None):
                coders[coder] = pd.concat([coders[coder], labels]) if coder in coders else labels
    lines = pd.concat(parts)
    lines = lines[~lines.index.duplicated()]
    ordered = lines.reset_index(drop=True)
    if ordered[LINE].notna().all():
        lines = lines.iloc[ordered.sort_values(["team", "meeting", LINE], kind="stable").index]
    coders = {
        name: own[~own.index.duplicated()].reindex(lines.index, fill_value="").reset_index(drop=True)
        for name, own in coders.items()
    }
    lines = lines.reset_index(drop=True)
    return Coding(lines if lines[LINE].notna().all() else numbered(lines), book, coders)


def course_coding(
    folder: Path,
    intake: Intake,
    lines: pd.DataFrame,
    settings: ReadingSettings,
    codebook: Codebook | Sequence[str] = (),
    sheets: Mapping[str, Table] | None = None,
) -> Coding:
    """Set beside a course's `numbered` lines the codes in its tables of talk, its coding sheets and any other `sheets`.

    Without a codebook, one is made from what the columns show; a sequence of names says which columns.
    """
    used = {path for meeting in intake.meetings for path in meeting.files}
    files = [report for report in intake.files if not report.problem]
    paths = {r.path: _on_disk(folder, r.path) for r in files if r.path in used and r.tabular}
    read = {path: read_rows(path, settings, keep_withheld=True) for path in set(paths.values())}
    found = named_tables([_on_disk(folder, report.path) for report in files if report.coding_sheet])
    sheets = found | dict(sheets or {})
    added = {name: read_rows(table, settings, keep_withheld=True) for name, table in sheets.items()}
    book = codebook if isinstance(codebook, Codebook) else infer_codebook([*read.values(), *added.values()], codebook)

    coding, meetings = Coding(lines, book, {}), lines.groupby(["team", "meeting"], sort=False).groups
    names = {alias: person.name for person in intake.everyone for alias in person.aliases}
    for path, rows in read.items():
        own = ((m.team, m.name) for m in intake.meetings if path in map(paths.get, m.files))
        held = {meeting: meetings[meeting] for meeting in own if meeting in meetings}
        _attach(coding, TRANSCRIPTS, path.name, rows.assign(speaker=rows["speaker"].replace(names)), held)
    for name, rows in added.items():
        _attach(coding, name, name, rows, meetings, is_sheet=True)
    return coding


def _on_disk(folder: Path, path: str) -> Path:
    """Return the file itself, or the zip that holds it."""
    return next((place for place in (folder / path, *(folder / path).parents) if place.is_file()), folder / path)


def _attach(
    coding: Coding, name: str, where: str, table: pd.DataFrame, meetings: Mapping, *, is_sheet: bool = False
) -> None:
    """Add a table's labels to the lines of these meetings. A label that is already there stays."""
    for coder, rows in _by_coder(name, table):
        labels = read_labels(rows, coding.codebook, where, coding.notes)
        if not (coded := (labels != "").any(axis=1)).any():
            continue
        pairs: dict[int, int] = {}
        for meeting, own in _rows_by_meeting(rows, coding.lines, meetings, is_sheet):
            pairs |= pair_rows(coding.lines.loc[meetings[meeting]], own)
        given = coding.coders.setdefault(coder, pd.DataFrame("", coding.lines.index, labels.columns))
        earlier = given.loc[list(pairs)]
        given.loc[list(pairs)] = earlier.where(earlier != "", labels.loc[list(pairs.values())].set_axis(list(pairs)))
        lost = rows.loc[coded & ~rows.index.isin(pairs.values()), "text"]
        if is_sheet and len(lost):
            rows_lost = count(len(lost), "coded row")
            coding.notes.append(f"{where}: {rows_lost} left out, as no one line of the course now has those words.")
        elif len(lost):
            waiting = coding.lines.loc[[at for rows in meetings.values() for at in rows if at not in pairs], "text"]
            if alike := int(waiting.isin(lost).sum()):
                coding.notes.append(
                    f"{count(alike, 'line')} left unlabelled, as several rows have the same words. "
                    "A meeting column and a start column tell such rows apart."
                )


def _rows_by_meeting(rows: pd.DataFrame, lines: pd.DataFrame, meetings: Mapping, is_sheet: bool) -> Iterator[tuple]:
    """Yield each meeting with the rows that may be about it. A sheet finds a renamed meeting by its words."""
    if is_sheet:
        for named, own in rows.groupby(["team", "meeting"], sort=False):
            if named in meetings:
                yield named, own
                continue
            shared = lines[lines["text"].isin(own["text"])].groupby(["team", "meeting"])["text"].nunique()
            if len(shared) and 2 * shared.max() > own["text"].nunique() and (shared == shared.max()).sum() == 1:
                yield shared.idxmax(), own
        return
    teams = dict(list(rows.groupby("team", sort=False)))
    for team, meeting in meetings:
        own = teams.get(team, rows)
        yield (team, meeting), own[named] if (named := own["meeting"] == meeting).any() else own
