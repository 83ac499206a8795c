"""Each line's facets and codes from every source: people, and each model."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from teamlens.classifiers.models import FORESTS, find_model
from teamlens.coding.coded import as_numbers
from teamlens.course.cps import FACET_KEYS
from teamlens.course.progress import Progress
from teamlens.course.text import as_list, count
from teamlens.studies.talk import NOBODY, StudyTalk
from teamlens.training.held_out import held_out_scores

CODES, DEFAULT = "codes", "default"
MODELS = (*FORESTS, DEFAULT)


@dataclass
class SourceScores:
    lines: dict[str, pd.DataFrame]
    """For each source, a column for each facet, indicator and code that it has of the students' lines."""
    own: list[str]
    """The columns of the codes that a researcher's models add."""
    notes: list[str]

    def means(self, names: Sequence[str], by: pd.Series) -> dict[str, pd.DataFrame]:
        """Average each source's lines, as the paper does for each student. It keeps only the names that it has."""
        tables = {source: own.filter(list(names)).dropna(axis=1, how="all") for source, own in self.lines.items()}
        return {source: table.groupby(by).mean() for source, table in tables.items() if len(table.columns)}


def score_sources(talk: StudyTalk, classifiers: Sequence[str], refit: bool, progress: Progress) -> SourceScores:
    """Gather people's codes and each model's probabilities. No model scores a coded team that it learned from."""
    names = list(dict.fromkeys(map(str, as_list(classifiers)))) or MODELS
    for name in names:
        find_model(name)
    spoken = talk.spoken.index
    coded = as_numbers(talk.labels, talk.codebook).loc[spoken].dropna(axis=1, how="all")
    sources = SourceScores({CODES: coded} if len(coded.columns) else {}, [], [])
    labels = talk.labels.mask(talk.lines["student"] == NOBODY, "", axis=0)
    for name in names:
        held = held_out_scores(talk.lines, name, labels, refit=refit, progress=progress)
        sources.lines[name] = held.probabilities().loc[spoken]
        sources.own += [
            code for code in held.probabilities(own_only=True).columns if code not in (*sources.own, *FACET_KEYS)
        ]
        sources.notes += held.notes
    if unscored := int(held.scores.loc[spoken, "sentiwordnet"].isna().sum()):
        sources.notes.append(f"{count(unscored, 'line')} got no scores: the models cover only English.")
    return sources
