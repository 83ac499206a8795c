"""How far coders agree, and the lines on which they do not."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd

from teamlens import stats
from teamlens.coding.codebook import Code, CodebookSource
from teamlens.coding.coded import LINE
from teamlens.coding.sheets import PASSAGE_LINES
from teamlens.coding.sources import Tables, read_coding
from teamlens.course.errors import TeamLensError
from teamlens.output.files import write_folder
from teamlens.output.tables import csv_files

_FEWEST_TEAMS = 5


@dataclass(repr=False)
class CoderAgreement:
    """A row for each code; for each code and pair of coders; and for each line on which coders differ."""

    codes: pd.DataFrame
    pairs: pd.DataFrame
    disagreements: pd.DataFrame
    notes: list[str]

    def save(self, folder: str | Path) -> Path:
        """Write the three tables as CSV files into a folder of their own."""
        tables = {"agreement": self.codes.reset_index(), "pairs": self.pairs, "disagreements": self.disagreements}
        write_folder(Path(folder), csv_files(tables))
        return Path(folder)

    def __repr__(self) -> str:
        return "\n".join([self.codes.round(3).to_string(na_rep="-"), *self.notes])


def coder_agreement(
    sources: Tables, *, codebook: CodebookSource | None = None, codes: Sequence[str] = ()
) -> CoderAgreement:
    """Measure the agreement of two or more coders on each code, with 95% intervals.

    The parameters are those of `read_coding`. The figures are the share of agreeing pairs, Cohen's kappa (over more
    than two coders, the mean over pairs), Krippendorff's alpha and, for an ordered code, kappa with quadratic weights.

    Examples
    --------
    >>> ana = pd.DataFrame({"text": ["Why?", "Yes.", "How?", "No."], "asks": [1, 0, 1, 0]})
    >>> float(coder_agreement([ana, ana.assign(asks=[1, 0, 0, 0])]).codes.loc["asks", "kappa"])
    0.5
    """
    coding = read_coding(sources, codebook, codes)
    lines, rows, pairs, differing = coding.lines, {}, [], []
    for name, code in coding.codebook.codes.items():
        given = pd.DataFrame({coder: labels[name] for coder, labels in coding.coders.items()})
        given = given.loc[(given != "").sum(axis=1) > 1, (given != "").any()]
        if given.empty:
            continue
        rows[name] = {"coders": given.shape[1], **_figures(given, code, lines)}
        for pair in combinations(given, 2):
            if len(both := given.loc[(given[list(pair)] != "").all(axis=1), list(pair)]):
                pairs.append({"code": name, "coder_a": pair[0], "coder_b": pair[1], **_figures(both, code, lines)})
        split = given[given.mask(given == "").nunique(axis=1) > 1]
        place = lines.loc[split.index, ["team", "meeting", LINE, "speaker", "text"]]
        differing.append(pd.concat([place.assign(code=name), split], axis="columns"))
    if not rows:
        raise TeamLensError("No two coders have a coded line in common. Give two or more copies of the same sample.")
    table = pd.DataFrame.from_dict(rows, orient="index").rename_axis("code")
    return CoderAgreement(table, pd.DataFrame(pairs), pd.concat(differing, ignore_index=True), coding.notes)


def _figures(given: pd.DataFrame, code: Code, lines: pd.DataFrame) -> dict[str, float]:
    """Measure agreement. The interval leaves out a team at a time; with under five teams, a passage at a time."""
    teams = lines.loc[given.index, "team"]
    groups = teams if teams.nunique() >= _FEWEST_TEAMS else np.arange(len(given)) // PASSAGE_LINES
    measures = partial(stats.reliability, size=len(code.labels), ordered=code.ordered)
    found = stats.team_intervals(measures, code.numbers(given), teams=groups)
    figures = {"lines": len(given), "agreement": found.pop("agreement").value}
    for name in sorted(found, key=["kappa", "weighted_kappa", "alpha"].index):
        ends = ("low", "high") if name == "kappa" else (f"{name}_low", f"{name}_high")
        figures |= dict(zip((name, *ends), found[name].within(-1, 1), strict=True))
    return figures
