"""Read or score one file or table, outside any course."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from teamlens.course.progress import Progress
from teamlens.course.text import count
from teamlens.store.known import recall_around

if TYPE_CHECKING:
    import pandas as pd

    from teamlens.readers.formats import Content


def read_consented(path: Path) -> "Content":
    """Read a file, less the lines of students who have opted out of the course that it lies in."""
    from teamlens.intake.withheld import withheld_labels
    from teamlens.readers.single import read_file
    from teamlens.readers.transcript import Transcript

    content = read_file(path)
    if not isinstance(content, Transcript):
        return content
    withheld = withheld_labels(path, list(dict.fromkeys(line.speaker for line in content.lines)), recall_around(path))
    if not withheld:
        return content
    kept = [line for line in content.lines if line.speaker not in withheld]
    notes = [*content.notes, _left_out(len(content.lines) - len(kept))]
    return replace(content, lines=kept, columns={}, extra={}, notes=notes)


def _left_out(lines: int) -> str:
    return f"{count(lines, 'line')} left out, as their speaker has opted out of the file's course, or may have."


def score(
    source: "str | Path | pd.DataFrame",
    *,
    columns: Mapping[str, str] | None = None,
    classifier: str | None = None,
    progress: Progress | None = None,
) -> "pd.DataFrame":
    """Score a transcript file or a table: one row for each row that has text, in the same order."""
    from teamlens.classifiers.scoring import score_utterances
    from teamlens.intake.withheld import withheld_labels
    from teamlens.readers.single import read_transcript

    progress = progress or Progress()
    table = read_transcript(Path(source) if isinstance(source, str) else source, dict(columns or {}))
    if isinstance(source, str | Path):
        labels = withheld_labels(Path(source), table["speaker"].unique().tolist(), recall_around(Path(source)))
        if (out := table["speaker"].isin(labels)).any():
            progress.say(_left_out(int(out.sum())))
            table = table[~out].reset_index(drop=True)
    progress.stage("Scoring", len(table))
    return score_utterances(table, model=classifier, progress=progress.advance).drop(columns="medium")
