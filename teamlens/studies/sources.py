"""Each line's facets from every source: people's codes, and each model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from sklearn.model_selection import GroupKFold

from teamlens.classifiers.encoder import Encoder
from teamlens.classifiers.models import FORESTS, SHIPPED, find_model
from teamlens.classifiers.scoring import facet_ceiling, score_utterances
from teamlens.course.cps import FACET_KEYS, FACETS, INDICATORS
from teamlens.course.errors import TeamLensError
from teamlens.course.feedback import digest
from teamlens.course.names import name_words
from teamlens.course.progress import Progress
from teamlens.course.text import count
from teamlens.readers.headers import listed
from teamlens.studies.talk import NOBODY, Talk
from teamlens.training.categories import open_categories
from teamlens.training.encoded import EncodedTable
from teamlens.training.fit_heads import facet_head
from teamlens.training.forest import PaperForest

CODES, DEFAULT = "codes", "default"
MODELS = (*FORESTS, DEFAULT)
_FOLDS, _FEWEST_TEAMS = 10, 3
_TRAINING_LINES = frozenset(
    listed(
        """0bad92114b 0f54bd9b4e 18fef8dbbf 1c94223363 38c2ed2f1f 3b45ae0020 4268fa4d43 4d98e25f9f 539445ecd1
        61eb57ad97 7ef206c0b4 8a5c3e832d b28f65407a b85032b245 b9829e5eb7 bfc67eafd0 c7bb3e154e e2ffd30ef1
        f80e30c829 fd924c7d5d fe75a9aa9d"""
    )
)
"""Hashes of the three longest lines of each Weights Task team that the shipped facet heads and forests learned from."""


@dataclass
class Sources:
    lines: dict[str, pd.DataFrame]
    """For each source, the facets and indicators that it has of the students' lines."""
    notes: list[str]

    def means(self, talk: Talk) -> dict[str, pd.DataFrame]:
        """Each student's mean of each facet over their lines, as in the paper."""
        return {
            name: table.reindex(columns=list(FACET_KEYS)).groupby(talk.lines["student"]).mean()
            for name, table in self.lines.items()
        }


def line_mark(text: str) -> str:
    return digest(name_words(text))[:10]


def trained_on(lines: pd.DataFrame) -> set[str]:
    """The teams whose talk the shipped models learned from, whatever they are called here."""
    long = lines[lines["text"].str.len() > 40]
    return set(long.loc[long["text"].map(line_mark).isin(_TRAINING_LINES), "team"])


def score_sources(talk: Talk, classifiers: Sequence[str], refit: bool, progress: Progress) -> Sources:
    """With `refit`, and always for teams that it learned from, a shipped model is fitted again without the team."""
    names = list(dict.fromkeys([classifiers] if isinstance(classifiers, str) else map(str, classifiers))) or MODELS
    for name in names:
        find_model(name)
    coded = talk.codes.loc[talk.spoken.index]
    sources = Sources({CODES: coded} if coded.notna().any(axis=None) else {}, [])
    again = _to_refit(talk, refit, sources.notes) if set(names) & set(MODELS) else set()
    for name in names:
        progress.stage(f"Scoring with {name}", len(talk.lines))
        scores = score_utterances(talk.lines, model=name, progress=progress.advance)
        if again and name in MODELS:
            rows = talk.lines["team"].isin(again) & scores[FACET_KEYS[0]].notna()
            scores.loc[rows, list(FACET_KEYS)] = _held_out(talk, name, scores, rows, progress)[rows]
        elif name not in MODELS and CODES in sources.lines:
            sources.notes.append(f"If {name} was trained on these teams, it only repeats their codes. Use --refit.")
        sources.lines[name] = scores.loc[talk.spoken.index, [*FACET_KEYS, *INDICATORS]]
    if unscored := int(sources.lines[names[0]][FACET_KEYS[0]].isna().sum()):
        sources.notes.append(f"{count(unscored, 'line')} got no scores: the models cover only English.")
    return sources


def _to_refit(talk: Talk, refit: bool, notes: list[str]) -> set[str]:
    facets = talk.codes.reindex(index=talk.spoken.index, columns=list(FACET_KEYS))
    coded = talk.spoken.loc[facets.notna().all(axis=1), "team"].nunique()
    how = "each is scored by the same method, fitted to the other teams' codes"
    if refit:
        if coded < _FEWEST_TEAMS:
            raise TeamLensError(f"--refit needs all three facets coded in {_FEWEST_TEAMS} teams, and found {coded}.")
        notes.append(f"No team is scored by a shipped model: {how}.")
        return set(talk.lines["team"])
    if not (seen := trained_on(talk.lines)):
        return set()
    fact = f"The shipped models were trained on {count(len(seen), 'team')} here (the Weights Task)"
    if coded < _FEWEST_TEAMS:
        notes.append(f"{fact}, so their scores are closer to people's codes than they would be for other teams.")
        return set()
    notes.append(f"{fact}, so {how}.")
    return seen


def _held_out(talk: Talk, name: str, scores: pd.DataFrame, wanted: pd.Series, progress: Progress) -> pd.DataFrame:
    """Up to ten folds of teams, as in the paper. The forests keep their default settings."""
    lines = talk.lines.join(talk.codes[list(FACET_KEYS)]).assign(row=talk.lines.index, corpus="")
    encoded = EncodedTable.of(lines, Encoder(SHIPPED)) if name == DEFAULT else None
    lines = encoded.lines if encoded else lines[scores[FACET_KEYS[0]].notna()]
    rows, teams = lines["row"].to_numpy(), lines["team"].to_numpy(str)
    folds = [test for _, test in GroupKFold(min(_FOLDS, len(set(teams)))).split(rows, groups=teams)]
    folds = [test for test in folds if wanted[rows[test]].any()]
    chances = pd.DataFrame(np.nan, talk.lines.index, list(FACET_KEYS))
    progress.stage(f"Fitting {name} without each team", len(folds) * len(FACETS))
    for facet in FACETS:
        for test in folds:
            train = (lines[facet.key].notna() & (lines["student"] != NOBODY)).to_numpy(copy=True)
            train[test] = False
            chances.loc[rows[test], facet.key] = _fit_and_score(name, facet.key, lines, encoded, train, test)
            progress.advance()
        if encoded:
            chances[facet.key] *= facet_ceiling(facet, {key: scores[key].to_numpy() for key in INDICATORS})
    return chances


def _fit_and_score(
    name: str, facet: str, lines: pd.DataFrame, encoded: EncodedTable | None, train: np.ndarray, test: np.ndarray
) -> np.ndarray:
    truth = lines[facet].to_numpy()[train].astype(int)
    if len(set(truth)) < 2:
        raise TeamLensError(f"No model of {facet} can be fitted: without some teams, every line has the same code.")
    if encoded:
        head = facet_head(facet, replace(encoded, lines=lines.assign(team=np.where(train, "in", "out"))), without="out")
        return head.predict_proba(encoded.features.blocks(head.weights, test))
    texts = lines["text"].to_numpy(object)
    forest = PaperForest(open_categories() if name == "forest-categories" else None).fit(texts[train].tolist(), truth)
    return forest.predict_proba(texts[test].tolist())[:, 1]
