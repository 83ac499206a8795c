"""Lag-sequential analysis: which code follows which, and who speaks after whom."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from markupsafe import Markup
from scipy.special import ndtr

from teamlens.coding.codebook import BUILT_IN, CodebookSource
from teamlens.coding.coded import LINE, as_numbers, in_passages
from teamlens.coding.sources import Table, is_folder
from teamlens.course.errors import TeamLensError
from teamlens.course.progress import Progress
from teamlens.output.plots import network
from teamlens.stats import team_intervals
from teamlens.store import Store
from teamlens.studies.mixed import holm
from teamlens.studies.result import StudyResult
from teamlens.studies.talk import StudyTalk, read_talk
from teamlens.training.held_out import held_out_scores

MOST_CODES, _MOST_ARROWS = 60, 30


@dataclass(repr=False)
class Sequences(StudyResult):
    name = "sequences"
    saved = ("transitions", "speakers", "codes")

    transitions: pd.DataFrame
    """A row for each code and the code that may follow it."""
    speakers: pd.DataFrame
    """For each team, how often each student spoke next after each other one."""
    codes: pd.DataFrame
    """A row for each coded line, with 1 or 0 under each code: the shape that rENA and tna read."""
    lag: int
    course: Path | None

    def plot(self) -> Markup:
        rows = self.transitions[self.transitions["z"] > 1.96].nlargest(_MOST_ARROWS, "z")
        arrows = dict(zip(zip(rows["from"], rows["to"], strict=True), rows["probability"], strict=True))
        caption = "An arrow is more frequent than chance (z over 1.96), and as wide as its probability."
        return network(list(self.transitions["from"].unique()), arrows, caption)

    def save(self, folder: str | Path) -> Path:
        """Write the files, and put those that name students on the course's record, for `forget` to take back."""
        page = super().save(folder)
        if self.course:
            with Store(self.course) as store:
                for name in ("speakers", "codes"):
                    store.generated.note(page.with_name(f"{self.name}-{name}.csv"))
        return page


def sequences(
    source: Table,
    *,
    codebook: CodebookSource | None = None,
    codes: Sequence[str] = (),
    classifier: str | Path | None = None,
    lag: int = 1,
    progress: Progress | None = None,
) -> Sequences:
    """Count how often each code is followed by each, `lag` of the students' lines later in the same meeting.

    Parameters
    ----------
    source : path or DataFrame
        A course, or a table of lines.
    codebook, codes : optional
        Which codes to use. By default, all that people gave; or else the model's own; or else the three facets.
    classifier : str or path, optional
        Use this model's decisions, and not people's codes.

    Examples
    --------
    >>> talk = pd.DataFrame({"speaker": ["Ana", "Ben"] * 3, "text": ["Why?", "So."] * 3, "asks": [1, 0] * 3})
    >>> sequences(talk).transitions[["from", "to", "count", "expected"]].to_numpy().tolist()
    [['asks', 'asks', 0, 1.2]]
    """
    if lag < 1:
        raise TeamLensError(f"The lag is {lag}. Give 1 for the next line, or more.")
    talk = read_talk(source, progress := progress or Progress(), codebook, codes)
    marks = _marks(talk, classifier, progress).loc[talk.spoken.index].dropna(axis=1, how="all")
    if marks.columns.empty:
        raise TeamLensError(f"Neither people nor the model coded {', '.join(talk.codebook.codes) or 'any line'}.")
    if len(marks.columns) > MOST_CODES:
        raise TeamLensError(f"There are {len(marks.columns)} codes to follow. Choose up to {MOST_CODES} with --codes.")
    lines = in_passages(talk.lines).loc[marks.index]
    later = marks.groupby([lines["team"], lines["meeting"]]).shift(-lag)
    table = talk.spoken[["team", "meeting", LINE, "speaker"]].join(marks.dropna().astype(int), how="inner")
    if len(table) < len(marks):
        talk.notes.append(f"The table of codes has the {len(table):,} of {len(marks):,} lines that have every code.")
    transitions, course = _transitions(marks, later, lines["team"]), Path(str(source)) if is_folder(source) else None
    return Sequences(talk.notes, transitions, _speakers(lines), table.reset_index(drop=True), lag, course)


def _marks(talk: StudyTalk, classifier: str | Path | None, progress: Progress) -> pd.DataFrame:
    if classifier is None and (talk.labels != "").any(axis=None):
        talk.notes.append("The codes are people's.")
        return as_numbers(talk.labels, talk.codebook)
    held = held_out_scores(talk.lines, str(classifier or "default"), talk.labels[[]], progress=progress)
    book = talk.codebook if talk.chosen else held.codebook if held.codebook.codes else BUILT_IN["facets"]
    talk.notes.append("The codes are a model's. It reads neighbouring lines, which by itself makes them look alike.")
    return as_numbers(held.decisions(book), book)


def _transitions(first: pd.DataFrame, second: pd.DataFrame, teams: pd.Series) -> pd.DataFrame:
    """Test each pair of codes in its own 2 by 2 table, so that a line may have several codes, or none."""
    names, by_team = first.columns.tolist(), []
    for rows in first.groupby(teams).indices.values():
        a, b = first.iloc[rows].to_numpy(), second.iloc[rows].to_numpy()
        by_team.append([(a == x).T.astype(float) @ (b == y) for x in (1, 0) for y in (1, 0)])
    both, only_first, only_second, neither = np.sum(by_team, axis=0).reshape(4, -1)
    pairs, given, followed = both + only_first + only_second + neither, both + only_first, both + only_second
    with np.errstate(all="ignore"):
        expected = given * followed / pairs
        z = (both - expected) / np.sqrt(expected * (1 - given / pairs) * (1 - followed / pairs))
        found = team_intervals(_yules_q, by_team, teams=range(len(by_team)))
        table = pd.MultiIndex.from_product([names, names], names=["from", "to"]).to_frame(index=False)
        table = table.assign(count=both.astype(int), expected=expected, probability=both / given, z=z)
    table["p"] = 2 * ndtr(-abs(z))
    table[["yules_q", "low", "high"]] = [interval.within(-1, 1) for interval in found.values()]
    return table.assign(p_holm=holm(table["p"]), pairs=pairs.astype(int))


def _yules_q(by_team: np.ndarray) -> dict[int, float]:
    a, b, c, d = by_team.sum(axis=0).reshape(4, -1)
    return dict(enumerate((a * d - b * c) / (a * d + b * c)))


def _speakers(lines: pd.DataFrame) -> pd.DataFrame:
    """Count changes of speaker. By chance, the others would follow in proportion to how often they take the floor."""
    turns = lines.assign(next=lines.groupby(["team", "meeting"])["speaker"].shift(-1)).dropna(subset="next")
    rows = []
    for team, own in turns[turns["speaker"] != turns["next"]].groupby("team", sort=False):
        counts = pd.crosstab(own["speaker"], own["next"])
        for speaker, after in counts.iterrows():
            others = counts.sum().drop(speaker, errors="ignore")
            rows += [
                (team, speaker, who, after[who], after[who] / after.sum(), after.sum() * n / others.sum())
                for who, n in zip(others.index, others.tolist(), strict=True)
            ]
    return pd.DataFrame(rows, columns=["team", "speaker", "followed_by", "count", "share", "expected"])
