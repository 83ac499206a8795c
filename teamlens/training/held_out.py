"""Scores lines for research, so that no model is measured on a team that it learned from."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from teamlens.classifiers.encoder import Encoder
from teamlens.classifiers.forest import load_forests
from teamlens.classifiers.models import FORESTS, SHIPPED, find_model
from teamlens.classifiers.scoring import facet_ceiling, score_utterances
from teamlens.classifiers.seen import SeenTeams, team_marks
from teamlens.coding import Code, Codebook
from teamlens.coding.codebook import NO, SHIPPED_CODES, YES
from teamlens.coding.coded import as_numbers
from teamlens.course.cps import FACET_KEYS, FACETS, INDICATORS, SHOWS
from teamlens.course.errors import TeamLensError
from teamlens.course.progress import Progress
from teamlens.course.text import count
from teamlens.course.utterances import CODED, COURSE_COLUMNS, SCORE_COLUMNS, SENTIMENTS, own_code_columns
from teamlens.training.encoded import EncodedTable
from teamlens.training.record import FOLDS, own_folder, public_teams, read_record

FEWEST_TEAMS = 3


@dataclass
class HeldOut:
    """Scores indexed like the lines. What could not be held out is NaN or "", and `notes` says so."""

    scores: pd.DataFrame
    columns: dict[str, str]
    """The column that holds each of the model's own codes."""
    codebook: Codebook
    """The model's own codes."""
    notes: list[str] = field(default_factory=list)

    def decisions(self, codebook: Codebook) -> pd.DataFrame:
        """Return the model's label for each line and code; "" where it has none, or does not know the code."""
        found = pd.DataFrame("", self.scores.index, list(codebook.codes))
        for name, code in codebook.codes.items():
            if name in self.columns or name in SHIPPED_CODES:
                column = self.columns.get(name, name)
                given = self.scores.get(column + CODED, self.scores[column])
                if given.dtype == float:
                    given = (given >= SHOWS).map({False: NO, True: YES}).where(given.notna())
                found[name] = given.where(given.isin(code.labels), "")
        return found

    def expected_scores(self, codebook: Codebook) -> pd.DataFrame:
        """Return a score for each code with an order: the probability of yes, or the expected place on its scale."""
        chances, found = self.probabilities(), {}
        for name, code in codebook.codes.items():
            if code.yes_or_no and name in chances:
                found[name] = chances[name]
            elif name == self.columns.get(name, name) == "sentiment" and code.labels == SENTIMENTS:
                found[name] = self.scores["sentiment_score"]
            elif code.ordered and name in self.columns:
                own = chances.reindex(columns=[f"{name}_{label}" for label in code.labels])
                found[name] = (own * np.arange(len(code.labels))).sum(axis=1, min_count=1)
        return pd.DataFrame(found, self.scores.index)

    def probabilities(self, *, own_only: bool = False) -> pd.DataFrame:
        """Return a column for each facet, indicator and own code, named as by `as_numbers`."""
        found = {} if own_only else {name: self.scores[name] for name in (*FACET_KEYS, *INDICATORS)}
        for name, decided in as_numbers(self.decisions(self.codebook), self.codebook).items():
            code = max((code for code in self.columns if str(name).startswith(code)), key=len)
            found[str(name)] = self.scores.get(self.columns[code] + str(name).removeprefix(code), decided)
        return pd.DataFrame(found, self.scores.index)


def held_out_scores(
    lines: pd.DataFrame,
    model: str | None,
    labels: pd.DataFrame,
    *,
    refit: bool = False,
    scored: bool = False,
    progress: Progress | None = None,
) -> HeldOut:
    """Score each team by a fit that never saw it.

    `labels` are people's, indexed like `lines`, with a column for each code that the scores will be set against. A
    researcher's model uses its own folds. A shipped model's facets are fitted again to the other teams' labels, as is
    every yes-or-no code with `refit`. Where neither is possible, a team that has labels gets no score.
    With `scored`, the lines already have this model's scores.
    """
    scoring = _Scoring(lines, model, labels, scored, progress or Progress())
    if refit:
        refittable = (*FACET_KEYS, *scoring.result.columns)
        if not (names := [name for name in labels.columns if name in refittable and scoring.can_refit(name)]):
            raise TeamLensError(f"--refit needs a facet, or a code of the model, coded in {FEWEST_TEAMS} teams.")
        for name in names:
            scoring.refit(name, set(lines["team"]))
        scoring.result.notes.append(
            f"{scoring.title} is fitted again for each team, to the other teams' codes of {', '.join(names)}."
        )
        labels = labels.drop(columns=names)
    scoring.check_own_codes(list(labels.columns))
    scoring.check_public_teams(list(labels.columns))
    return scoring.result


class _Scoring:
    def __init__(
        self, lines: pd.DataFrame, model: str | None, labels: pd.DataFrame, scored: bool, progress: Progress
    ) -> None:
        given, lines = lines, lines.filter(items=COURSE_COLUMNS)
        self._lines, self._model, self._labels, self._progress = lines, model, labels, progress
        self._folder, self._record = own_folder(model), read_record(model)
        self.title = f'The model "{self._folder.name if self._folder else model or "default"}"'
        self._folds = SeenTeams(self._record.seen).folds(team_marks(lines), self._record.folds) if self._record else {}
        progress.stage(f"Scoring with {model or 'default'}", len(lines))
        models = lines["team"].map(lambda team: self._model_without(self._folds.get(team)))
        parts = [
            given.loc[own.index]
            if scored and name == self._model_without(None)
            else score_utterances(own, model=str(name), progress=progress.advance)
            for name, own in lines.groupby(models)
        ]
        whole = score_utterances(lines.head(0), model=model)
        scores = pd.concat(parts).reindex(index=lines.index, columns=whole.columns)
        # A fold that had no example of a class lacks its column; one that could not learn a code lacks them all.
        scores = scores.fillna({name: "" for name in whole if not pd.api.types.is_numeric_dtype(whole[name])})
        if self._record:
            self.result = HeldOut(scores, self._record.columns, self._record.codebook)
        else:
            codebook = Codebook(codes={name: _code_of(name, whole) for name in whole.columns if name + CODED in whole})
            self.result = HeldOut(scores, {name: name for name in codebook.codes}, codebook)

    @cached_property
    def _encoded(self) -> EncodedTable:
        return EncodedTable.of(self._lines.assign(row=self._lines.index), Encoder(SHIPPED))

    def _model_without(self, fold: int | None) -> str:
        return str(self._folder / FOLDS / str(fold)) if self._folder and fold is not None else self._model or "default"

    def _coded_teams(self, name: str) -> set[str]:
        return set(self._lines.loc[self._labels[name] != "", "team"])

    def can_refit(self, name: str) -> bool:
        return set(self._labels[name]) - {""} == set(Code().labels) and len(self._coded_teams(name)) >= FEWEST_TEAMS

    def check_own_codes(self, names: list[str]) -> None:
        """Say which teams a researcher's model learned from, and withhold those that none of its folds left out."""
        names = [name for name in names if name in self.result.columns]
        if self._folder and not self._record and any(map(self._coded_teams, names)):
            self.result.notes.append(
                f"{self.title} is too old to know what it was trained on. If that was these teams, its figures are "
                "NOT held out. Train it again."
            )
        if names and (seen := sum(fold is not None for fold in self._folds.values())):
            self.result.notes.append(
                f"{self.title} was trained on {count(seen, 'team')} here, so each is scored by a fit that left it out."
            )
        for name in names:
            self._withhold(name, {team for team, fold in self._folds.items() if fold is None}, "")

    def check_public_teams(self, names: list[str]) -> None:
        own = [name for name in names if name in self.result.columns]
        found = public_teams(self._lines, set(names) - set(own)) | public_teams(self._lines, own, encoder_only=True)
        for name, (corpus, teams) in sorted(found.items()):
            if name in FACET_KEYS and self.can_refit(name):
                self.refit(name, teams)
                note = (
                    f"{self.title} learned the facets from {count(len(teams), 'team')} here ({corpus}), so each is "
                    "scored by the same method, fitted to the other teams' codes."
                )
                if note not in self.result.notes:
                    self.result.notes.append(note)
            else:
                self._withhold(name, teams, f" ({corpus})")

    def _withhold(self, name: str, teams: set[str], corpus: str) -> None:
        if not (teams := teams & self._coded_teams(name)):
            return
        scores, column = self.result.scores, self.result.columns.get(name, name)
        names = scores.columns.tolist()
        own = names[names.index(column) : names.index(column + CODED)] if column not in SCORE_COLUMNS else [column]
        for each in {*own, column + CODED, f"{column}_score"} & set(names):
            scores.loc[self._lines["team"].isin(teams), each] = np.nan if scores[each].dtype == float else ""
        self.result.notes.append(
            f"{self.title} learned {name} from {count(len(teams), 'team')} here{corpus}, and cannot score them as new. "
            f"They are left out of its figures for {name}."
        )

    def refit(self, name: str, teams: Collection[str]) -> None:
        """Score these teams by the model's method, fitted in up to ten folds to the labels of the others."""
        from teamlens.training.code_model import CodeLearner, deal_folds  # scikit-learn takes 1 s and 80 MB
        from teamlens.training.fit_heads import held_out_facet

        encoded = self._encoded
        rows, groups = encoded.lines["row"].to_numpy(), encoded.lines["team"].to_numpy(str)
        y, files = Code().numbers(self._labels.loc[rows, name]), find_model(self._model)
        folds, column, scores = deal_folds(groups, y >= 0), self.result.columns.get(name, name), self.result.scores
        forest = load_forests(files.forest).get(column) if files.forest else None
        self._progress.stage(f"Fitting {name} without each team", 1)
        if forest or name in self.result.columns:
            method, categories = (FORESTS[0], forest.categories) if forest else ("heads", None)
            learner = CodeLearner(name, Code(), encoded.features, y, groups, method, categories, tuned=False)
            chances = learner.out_of_fold(folds)[1][:, 1]
        else:
            facet = FACETS[FACET_KEYS.index(name)]
            ceiling = facet_ceiling(facet, {key: scores.loc[rows, key].to_numpy() for key in INDICATORS})
            coded = encoded.lines.assign(**{name: np.where(y >= 0, y, np.nan)}, corpus="")
            chances = held_out_facet(name, replace(encoded, lines=coded), folds) * ceiling
        wanted = np.isin(groups, list(teams))
        scores.loc[rows[wanted], column] = chances[wanted]
        if column + CODED in scores:
            scores.loc[rows[wanted], column + CODED] = np.heaviside(chances[wanted] - 0.5, 1)


def _code_of(name: str, scores: pd.DataFrame) -> Code:
    """Tell from its columns what kind of code a model that has no record was fitted to."""
    classes = [column.removeprefix(f"{name}_") for column in own_code_columns(scores) if column.startswith(f"{name}_")]
    return SHIPPED_CODES.get(name) or Code.model_validate({"values": [] if scores[name].dtype == float else classes})
