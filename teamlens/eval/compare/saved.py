"""A comparison's folder: where it may be, what it holds, and reading it back."""

from dataclasses import replace
from pathlib import Path

import pandas as pd
from pydantic import ValidationError

from teamlens.coding.coded import PASSAGE, read_labels
from teamlens.coding.sources import read_rows
from teamlens.course.errors import TeamLensError
from teamlens.course.settings import GENERATED_MARKER, REPORTS_FOLDER, STATE_FOLDER
from teamlens.eval.compare.comparison import RaterComparison
from teamlens.eval.compare.manifest import Manifest
from teamlens.eval.compare.page import render
from teamlens.eval.compare.ratings import HUMAN, LINE, UNIT, Rater, Scales, as_table, in_order, scales_of
from teamlens.output.tables import as_written, csv_bytes, frame_rows
from teamlens.readers.single import read_cells

MANIFEST, PAGE, _LINES = "manifest.json", "index.html", "lines.csv"

_PLACE = {"team": "str", "meeting": "str"}
SOURCES = {
    "lines": {**_PLACE, "line": "int", "speaker": "str", "start": "float", "text": "str"},
    "windows": {
        **_PLACE,
        **{"window": "int", "start": "float", "end": "float", "first_line": "int", "last_line": "int", "lines": "int"},
    },
    "ratings": {
        "level": "str",
        **_PLACE,
        **{"unit": "int", "measure": "str", "rater": "str", "repeat": "int", "label": "str", "score": "float"},
    },
}
"""The tables that the others follow from, with the type of each column."""
_TABLES = (*SOURCES, "summary", "agreement", "differences", "classes", "confusion", "disagreements", "table1")


def output_folder(course: Path, out: str | Path | None) -> Path:
    """Choose where a course's comparison goes. It is checked before anything is spent."""
    reports = course / REPORTS_FOLDER
    folder = writable(reports / "compare" if out is None else Path(out))
    place = folder.resolve()
    read_from = place.is_relative_to(course.resolve()) and not place.is_relative_to(reports.resolve())
    if (read_from and not _is_own(folder)) or STATE_FOLDER in place.parts:
        raise TeamLensError(f"{folder} holds the course's own files. Give the comparison a new folder with -o.")
    return folder


def _is_own(folder: Path) -> bool:
    """Tell whether the folder can be marked, so that nothing in it is ever read as a meeting."""
    return (folder / GENERATED_MARKER).exists() or not folder.exists() or not any(folder.iterdir())


def writable(folder: Path) -> Path:
    """Return the folder, unless writing a comparison there would replace something else."""
    if folder.exists() and not folder.is_dir():
        raise TeamLensError(f"{folder} is a file. Name a folder for the comparison.")
    names = (MANIFEST, PAGE, *(f"{name}.csv" for name in _TABLES))
    if not is_saved(folder) and (taken := [name for name in names if (folder / name).exists()]):
        raise TeamLensError(f"{folder} holds a {taken[0]} that is no part of a comparison. Choose another folder.")
    return folder


def is_saved(folder: Path) -> bool:
    return (folder / MANIFEST).is_file() and b'"teamlens-compare-' in (folder / MANIFEST).read_bytes()


def holds_coding(folder: Path) -> bool:
    """Tell whether someone has added columns to the comparison's lines."""
    if not (folder / _LINES).is_file():
        return False
    cells = read_cells(folder / _LINES)
    return "text" in cells and bool(
        (cells.drop(columns=[*SOURCES["lines"], PASSAGE], errors="ignore") != "").any(axis=None)
    )


def typed_ratings(comparison: RaterComparison, folder: Path) -> pd.DataFrame:
    """Return the labels that someone typed into the comparison's lines, as people's ratings."""
    if not holds_coding(folder):
        return as_table([])
    rows = read_rows(folder / _LINES, keep_withheld=True)
    labels = read_labels(rows, comparison.manifest.codebook, str(folder / _LINES))
    return as_table(
        Rater(HUMAN, LINE, team, meeting, comparison.scales).rate(number, str(measure), label)
        for (team, meeting, number), given in zip(
            rows[[*_PLACE, "line"]].to_numpy(), labels.to_dict("records"), strict=True
        )
        for measure, label in given.items()
    )


def with_ratings(comparison: RaterComparison, added: pd.DataFrame) -> RaterComparison:
    """Return the comparison with these ratings of its lines, in place of any that it has of the same."""
    if (added := added.merge(comparison.lines[[*_PLACE, "line"]].rename(columns={"line": "unit"}))).empty:
        return comparison
    ratings = pd.concat([added, comparison.ratings]).drop_duplicates(["level", *UNIT, "measure", "rater", "repeat"])
    return replace(comparison, ratings=in_order(ratings))


def files(comparison: RaterComparison, folder: Path) -> dict[Path, bytes]:
    """Return all that is to be written.

    It is computed first, so that Ctrl-C does not leave parts of two runs side by side.
    """
    contents = {GENERATED_MARKER: b""} if _is_own(folder) else {}
    contents |= {
        MANIFEST: comparison.manifest.model_dump_json(indent=2).encode() + b"\n",
        PAGE: render(comparison, _TABLES),
    }
    for name in _TABLES:
        contents[f"{name}.csv"] = csv_bytes(frame_rows(getattr(comparison, name).round(4)))
    lines = comparison.lines.round(4)
    contents[_LINES] = csv_bytes(frame_rows(lines.assign(**{PASSAGE: (lines["line"].diff() != 1).cumsum()})))
    if holds_coding(folder):
        del contents[_LINES]
    return {folder / name: content for name, content in contents.items()}


def load(folder: Path) -> RaterComparison:
    if not is_saved(folder):
        raise TeamLensError(f"There is no saved comparison in {folder}. Make one first, without --rescore.")
    try:
        manifest = Manifest.model_validate_json((folder / MANIFEST).read_bytes())
    except ValidationError as error:
        raise TeamLensError(
            f"{folder / MANIFEST} is damaged, or from another version of TeamLens. Compare again, without --rescore."
        ) from error
    tables = {name: _read(folder / f"{name}.csv", columns) for name, columns in SOURCES.items()}
    _check(tables["ratings"], folder / "ratings.csv", scales_of(manifest.codebook))
    # A file that holds coding is never written again, so it may still list meetings that were dropped.
    kept = pd.DataFrame([(one.team, one.meeting) for one in manifest.inputs.meetings], columns=list(_PLACE))
    tables["lines"] = tables["lines"].merge(kept)
    return RaterComparison(manifest, **tables)


def _read(path: Path, columns: dict[str, str]) -> pd.DataFrame:
    try:
        if path.name == _LINES and holds_coding(path.parent):
            return read_rows(path, keep_withheld=True)[list(columns)].astype(columns)  # as a spreadsheet saved it
        table = pd.read_csv(path, dtype=str, keep_default_na=False, usecols=list(columns))[list(columns)]
        for name, kind in columns.items():
            table[name] = table[name].map(as_written) if kind == "str" else pd.to_numeric(table[name])
        return table.astype(columns)
    except (OSError, ValueError) as error:
        raise TeamLensError(
            f"{path} cannot be read ({error}). Restore it, or compare again without --rescore."
        ) from error


def _check(ratings: pd.DataFrame, path: Path, scales: Scales) -> None:
    """Refuse ratings that are off their scale or given twice. A researcher may add a rater's rows by hand."""
    for level, measure, label in ratings[["level", "measure", "label"]].drop_duplicates().itertuples(index=False):
        if not (scale := scales.get(level, {}).get(measure)):
            raise TeamLensError(f"{path}: there is no measure {measure!r} at the level {level!r}. Correct those rows.")
        if label and label not in scale.labels:
            raise TeamLensError(f"{path}: {label!r} is no label for {measure}. Use one of {', '.join(scale.labels)}.")
    if (twice := ratings.duplicated(["level", *UNIT, "measure", "rater", "repeat"])).any():
        raise TeamLensError(f"{path}: row {int(twice.argmax()) + 2} rates what an earlier row did. Remove one of them.")
