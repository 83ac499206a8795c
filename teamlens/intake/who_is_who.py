"""The instructor's answers to "who is this?", kept in a file of the course that they can also fill in by hand."""

from dataclasses import dataclass
from pathlib import Path

from teamlens.course.errors import TeamLensError
from teamlens.course.intake import SpeakerQuestion
from teamlens.course.reading_settings import ReadingSettings
from teamlens.course.registry import Renames
from teamlens.course.settings import STATE_FOLDER
from teamlens.output.tables import as_written, csv_bytes
from teamlens.readers.formats import Reader, naming
from teamlens.readers.source import on_disk
from teamlens.store.access import Access

ANSWERS_FILE = "who-is-who.csv"
FORMAT = "Answers about speakers"

STAFF = "staff"
PEER_LEADER = "peer leader"
NOBODY = "nobody"
"""A shared microphone, or anyone else whose lines are no one student's."""
SPECIAL_ANSWERS = (STAFF, PEER_LEADER, NOBODY)

_KEY = ("team", "meeting", "file", "label")
_HEADER = ("label", "who", "team", "meeting", "file", "why it waits", "could be", "sample lines")


@dataclass(frozen=True)
class Answer:
    team: str
    meeting: str
    """Empty, like `team`, where the answer holds for all."""
    file: str
    label: str
    who: str


def settle(folder: Path, question: SpeakerQuestion, answer: str) -> None:
    """Record who a label is: a name from the roster, or one of `SPECIAL_ANSWERS`. An empty answer takes it back."""
    with naming(folder / ANSWERS_FILE):
        asked = _row(question)
        rows = _rows(folder)
        others = [row for row in rows if _key(row) != _key(asked)]
        # Sample lines are there to decide by, and may prove to be those of a student who opted out.
        settled = {name: asked[name] for name in _KEY} | {"who": answer.strip()} if answer.strip() else asked
        _write(folder, [*others, settled])


def load_answers(folder: Path, moved: dict[str, str], renamed: dict[str, str]) -> list[Answer]:
    """Read the answers, as they apply now that files have `moved` and students have been `renamed`."""
    rows = _followed(_rows(folder), moved)
    return [Answer(*_key(row), renamed.get(row["who"], row["who"])) for row in rows if row["who"]]


def follow(folder: Path, moved: dict[str, str], renames: Renames) -> None:
    """Rewrite the answers for new names of files, teams, meetings and students."""
    rows = _rows(folder)
    followed = _followed(rows, moved)
    for row in followed:
        row["who"] = renames.student("", row["who"])
        row["team"], row["meeting"] = renames.meeting(row["team"], row["meeting"])
    if followed != rows:
        _write(folder, followed)


def _followed(rows: list[dict[str, str]], moved: dict[str, str]) -> list[dict[str, str]]:
    """Move each answer about a file where the file went, and drop it if another meeting has taken its name."""
    return [row | {"file": moved.get(row["file"], row["file"])} for row in rows if moved.get(row["file"]) != ""]


def list_waiting(folder: Path, questions: list[SpeakerQuestion]) -> None:
    """Bring the file up to date: the waiting labels with their sample lines, then every answer given so far."""
    rows = _rows(folder)
    answered = {_key(row): {name: row[name] for name in (*_KEY, "who")} for row in rows if row["who"]}
    waiting = [row | answered.pop(_key(row), {}) for row in map(_row, questions)]
    wanted = [dict.fromkeys(_HEADER, "") | row for row in (*waiting, *answered.values())]
    if wanted != rows:
        _write(folder, wanted)


def _key(row: dict[str, str]) -> tuple[str, str, str, str]:
    return row["team"], row["meeting"], row["file"], row["label"]


def _row(question: SpeakerQuestion) -> dict[str, str]:
    return {name: getattr(question, name) for name in _KEY} | {
        "who": "",
        "why it waits": question.reason,
        "could be": "; ".join(question.candidates),
        "sample lines": " | ".join(question.samples),
    }


def _rows(folder: Path) -> list[dict[str, str]]:
    path = folder / ANSWERS_FILE
    if not path.exists() or not path.stat().st_size:
        return []
    grid = Reader(ReadingSettings(columns={"name": "label"})).grids(on_disk(path))[0]
    header = [name.lower() for name in grid.header]
    if not {"label", "who"} <= set(header):
        raise TeamLensError(f'It needs the columns "label" and "who", but has: {grid.listing()}. Correct or delete it.')
    columns = [grid.column(header.index(name)) if name in header else [""] * len(grid.rows) for name in _HEADER]
    return [dict(zip(_HEADER, map(as_written, cells), strict=True)) for cells in zip(*columns, strict=True)]


def _write(folder: Path, rows: list[dict[str, str]]) -> None:
    cells = ([row.get(name, "") for name in _HEADER] for row in rows)
    access = Access(folder / STATE_FOLDER)
    try:
        access.prepare()
        access.write(folder / ANSWERS_FILE, csv_bytes([_HEADER, *cells]))
    except OSError as error:
        raise TeamLensError(f"It cannot be written ({error.strerror}). Close it in other programs.") from error
