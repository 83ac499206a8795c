"""Read or score one file or table, outside any course."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from teamlens.course.collector import collector_paused
from teamlens.course.progress import Progress
from teamlens.course.text import count
from teamlens.course.utterances import COLUMNS

if TYPE_CHECKING:
    import pandas as pd

    from teamlens.readers.formats import Content

    Lines = str | Path | pd.DataFrame | pd.Series | list[str]

_POSITION = "position in the given table"


def read_consented(path: Path) -> "Content":
    """Read a file, less the lines of students who have opted out of the course that it lies in."""
    from teamlens.readers.single import read_file
    from teamlens.readers.transcript import Transcript

    content = read_file(path)
    if not isinstance(content, Transcript):
        return content
    withheld = _withheld(path, (line.speaker for line in content.lines))
    if not withheld:
        return content
    kept = [line for line in content.lines if line.speaker not in withheld]
    notes = [*content.notes, _left_out(len(content.lines) - len(kept))]
    return replace(content, lines=kept, columns={}, extra={}, notes=notes)


def _withheld(path: Path, speakers: Iterable[str]) -> set[str]:
    """Select the speakers who opted out of the file's course. For a file outside any, no store or intake is loaded."""
    from teamlens.course.settings import course_around

    if not course_around(path):
        return set()
    from teamlens.intake.withheld import withheld_labels
    from teamlens.store.known import recall_around

    return withheld_labels(path, list(dict.fromkeys(speakers)), recall_around(path))


def _left_out(lines: int) -> str:
    return f"{count(lines, 'line')} left out, as their speaker has opted out of the file's course, or may have."


def score(
    source: "Lines",
    *,
    columns: Mapping[str, str] | None = None,
    classifier: str | Path | None = None,
    progress: Progress | None = None,
) -> "pd.DataFrame":
    """Score each line of a transcript or a table.

    Parameters
    ----------
    source : path, DataFrame, or a Series or list of texts
        A table keeps its index, rows and columns; one that has the name of a score is renamed `NAME_given`.
    columns : mapping, optional
        Our column names to the table's, such as {"text": "said"}.
    classifier : str or path, optional
        "forest", "forest-categories", or a folder made by `teamlens train`.

    Examples
    --------
    >>> score(["Thanks, that is a great idea!"])["sentiment"].tolist()
    ['positive']
    """
    with collector_paused():
        from teamlens.classifiers.encoder import preload

        # Before the other imports, so that the two go on at once.
        preload(model := str(classifier or "default"))
        import pandas as pd

        from teamlens.classifiers.scoring import score_utterances

        given, table = _read(source, columns, progress := progress or Progress())
    progress.stage("Scoring", len(table))
    scored = score_utterances(table, model=model, progress=progress.advance).drop(columns="medium")
    if given is None:
        return scored
    added = scored.drop(columns=[name for name in table if name in given], errors="ignore").reindex(range(len(given)))
    added = added.fillna(dict.fromkeys(added.select_dtypes(exclude="number"), ""))
    kept = given.rename(columns={name: f"{name}_given" for name in added}).reset_index(drop=True)
    return pd.concat([kept, added], axis="columns").set_axis(given.index)


def embed(source: "Lines", *, columns: Mapping[str, str] | None = None) -> "pd.DataFrame":
    """Return the shipped encoder's sentence embedding of each line, indexed as by `score`; NaN where it gives none.

    Examples
    --------
    >>> embed(["Shall we begin?", "Yes, let's."]).shape
    (2, 384)
    """
    import pandas as pd

    from teamlens.classifiers.conversation import Conversation
    from teamlens.classifiers.scoring import load_scorer

    given, table = _read(source, columns, Progress())
    talk = Conversation.from_table(table)
    found = pd.DataFrame(load_scorer(None).encoder.transform(talk.nameless).sentence, table.index[talk.row])
    index = table.index if given is None else given.index
    return found.reindex(range(len(index))).set_axis(index)


def _read(
    source: "Lines", columns: Mapping[str, str] | None, progress: Progress
) -> "tuple[pd.DataFrame | None, pd.DataFrame]":
    """Return the caller's table, if one was given, and the lines, indexed by their positions in it."""
    import pandas as pd

    from teamlens.readers.single import read_transcript

    if isinstance(source, str | Path):
        table = read_transcript(Path(source), dict(columns or {}))
        if (out := table["speaker"].isin(_withheld(Path(source), table["speaker"]))).any():
            progress.say(_left_out(int(out.sum())))
        return None, table[~out].reset_index(drop=True)
    given = source if isinstance(source, pd.DataFrame) else pd.Series(source, dtype=object).to_frame("text")
    table = read_transcript(given.assign(**{_POSITION: range(len(given))}), dict(columns or {}), keep_extra=True)
    return given, table[[*COLUMNS, "medium"]].set_axis(table[_POSITION].astype(int).to_numpy())
