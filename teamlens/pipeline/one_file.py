"""Scores one file or table, outside any course."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from teamlens.course.progress import Progress

if TYPE_CHECKING:
    import pandas as pd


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
    from teamlens.readers.single import left_out, read_transcript

    progress = progress or Progress()
    table = read_transcript(Path(source) if isinstance(source, str) else source, dict(columns or {}))
    if (
        isinstance(source, str | Path)
        and (out := table["speaker"].isin(withheld_labels(Path(source), table["speaker"].unique().tolist()))).any()
    ):
        progress.say(left_out(int(out.sum())))
        table = table[~out].reset_index(drop=True)
    progress.stage("Scoring", len(table))
    return score_utterances(table, model=classifier, progress=progress.advance).drop(columns="medium")
