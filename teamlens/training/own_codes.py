"""Fits a model to a researcher's coding, and reports how well it does on teams that it has not seen."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from teamlens import stats
from teamlens.classifiers.conversation import REACH
from teamlens.classifiers.encoder import Encoder
from teamlens.classifiers.forest import save_forests
from teamlens.classifiers.heads import save_heads
from teamlens.classifiers.models import FORESTS, SHIPPED, digest
from teamlens.classifiers.scoring import score_utterances
from teamlens.classifiers.seen import SeenTeams, team_key, team_marks
from teamlens.coding import Code, read_coding
from teamlens.coding.codebook import SHIPPED_CODES, CodebookSource
from teamlens.coding.coded import LINE, in_passages
from teamlens.coding.sources import Tables
from teamlens.course.cps import SUBFACETS
from teamlens.course.errors import TeamLensError
from teamlens.course.progress import Progress
from teamlens.course.records import PARTS, Participant
from teamlens.course.settings import GENERATED_MARKER
from teamlens.course.text import count
from teamlens.course.utterances import CODED, COLUMNS, COURSE_COLUMNS, SCORE_COLUMNS
from teamlens.output.tables import write_table
from teamlens.training.categories import open_categories, read_dic
from teamlens.training.code_model import CodeLearner, Model, deal_folds
from teamlens.training.encoded import EncodedTable
from teamlens.training.record import FOLDS, RECORD, TrainingRecord, public_teams

METHODS = ("heads", *FORESTS)
FEWEST_EXAMPLES = 5
_LEAST_KAPPA, _WEAK_KAPPA = 0.1, 0.4
_TAKEN = {*COURSE_COLUMNS, *SCORE_COLUMNS, *Participant.model_fields, *PARTS, *(subfacet.key for subfacet in SUBFACETS)}
_TAKEN |= {LINE, "date", "outlook", "limits", "engagement", "thin", "basis"}
"""The names that mean something else among the scores or in the reports' tables."""


@dataclass(frozen=True, repr=False)
class TrainingReport:
    """What `train_codes` found. Every figure is from fits that had not seen the team."""

    accuracy: pd.DataFrame
    """A row per code, as in `accuracy.csv`."""
    skipped: dict[str, str]
    """Codes that are not in the model, with the reason."""
    by_team: bool
    """False for a table of one team, whose folds are stretches of lines, and whose figures are therefore too kind."""
    notes: list[str]

    def summary(self) -> pd.DataFrame:
        """Return the main figures as text, with their 95% intervals."""
        shown = stats.with_intervals(self.accuracy)
        return shown.filter(items=["lines", "examples", "auroc", "kappa", "weighted_kappa", "precision", "recall"])

    def __repr__(self) -> str:
        left_out = [f"Left out: {code} {reason}." for code, reason in self.skipped.items()]
        return "\n".join([self.summary().to_string(), *self.notes, *left_out])


def train_codes(
    path: Tables,
    out: str | Path,
    *,
    codebook: CodebookSource | None = None,
    codes: Sequence[str] = (),
    method: str = "heads",
    dic: str | Path | None = None,
    progress: Progress | None = None,
) -> TrainingReport:
    """Fit a model to coded lines, and write it to the folder `out` with its figures as `accuracy.csv`.

    Parameters
    ----------
    path, codebook, codes
        The coding, as for `teamlens.coding.read_coding`. Of several coders, the majority's label is learned.
    method : {"heads", "forest", "forest-categories"}
    dic : path, optional
        Word categories in LIWC's format, for "forest-categories".

    Examples
    --------
    >>> report = train_codes(["ana.xlsx", "ben.xlsx"], "my-model", codebook="codebook.toml")  # doctest: +SKIP
    >>> report.accuracy["kappa"]  # doctest: +SKIP
    """
    out, progress = Path(out), progress or Progress()
    if method not in METHODS:
        raise TeamLensError(f"There is no method {method!r}. Choose {', '.join(METHODS)}.")
    if dic and method != "forest-categories":
        raise TeamLensError("A .dic dictionary is used only by --method forest-categories.")
    if out.is_file() or (out / "encoder.onnx").exists() or ((out / FOLDS).exists() and not (out / RECORD).exists()):
        raise TeamLensError(f"{out} is already in use. Name a new folder for the model.")
    categories = (read_dic(Path(dic)) if dic else open_categories()) if method == "forest-categories" else None
    coding = read_coding(path, codebook, codes)
    labels = coding.labels
    lines = coding.lines[(labels != "").any(axis=1).rolling(2 * REACH + 1, min_periods=1, center=True).max() > 0]
    encoded = EncodedTable.of(in_passages(lines).assign(row=lines.index), Encoder(SHIPPED))
    if encoded.lines.empty:
        raise TeamLensError("No coded line is in English, the only language that the models cover.")
    labels, teams = labels.loc[encoded.lines["row"]], encoded.lines["team"].to_numpy(str)
    folds = deal_folds(teams, (labels != "").any(axis=1).to_numpy())
    by_team = len(set(teams[(labels != "").any(axis=1)])) > 1
    groups = teams if by_team else folds
    training = _Training(encoded.lines, folds, list(coding.notes))

    progress.stage("Fitting codes", len(coding.codebook.codes))
    for name, code in coding.codebook.codes.items():
        given = labels[name].mask(labels[name].map(labels[name].value_counts()) < FEWEST_EXAMPLES, "")
        training.add(CodeLearner(name, code, encoded.features, code.numbers(given), groups, method, categories))
        progress.advance()
    if not training.columns:
        reasons = "; ".join(f"{name} {reason}" for name, reason in training.skipped.items())
        raise TeamLensError(f"No code can be learned: {reasons}.")

    seen = SeenTeams.of({team_key(team): own for team, own in team_marks(lines).items()})
    record = TrainingRecord(
        method=method,
        codebook=coding.codebook.only(list(training.columns)),
        columns=training.columns,
        folds={team_key(team): fold for team, fold in zip(teams, folds.tolist(), strict=True) if by_team},
        seen={team: list(hashes) for team, hashes in seen.hashes.items()},
    )
    accuracy = pd.DataFrame.from_dict(training.accuracy, orient="index").rename_axis("code")
    if weak := [name for name in training.columns if training.accuracy[name]["kappa"] < _WEAK_KAPPA]:
        training.notes.append(f"Too weak to rely on for single lines (kappa under {_WEAK_KAPPA}): {', '.join(weak)}.")
    _save(out, record, training.models)
    write_table(accuracy.round(3).reset_index(), out / "accuracy.csv")
    return TrainingReport(accuracy, training.skipped, by_team, training.notes)


class _Training:
    """Gathers each code's models and figures, and decides whether and under which name the code is used."""

    def __init__(self, lines: pd.DataFrame, folds: np.ndarray, notes: list[str]) -> None:
        self._lines, self._folds, self.notes = lines, folds, notes
        self.models: dict[int | None, dict[str, Model]] = {None: {}}
        """By the fold that was left out."""
        self.accuracy: dict[str, dict[str, Any]] = {}
        self.columns: dict[str, str] = {}
        self.skipped: dict[str, str] = {}

    def add(self, learner: CodeLearner) -> None:
        name, code, folds = learner.name, learner.code, self._folds
        if not code.yes_or_no and learner.method != "heads":
            self.skipped[name] = "has classes, and the forests learn only yes or no"
            return
        if not (whole := learner.fit(np.arange(len(folds)))):
            self.skipped[name] = f"needs at least {FEWEST_EXAMPLES} examples each of two values"
            return
        models, chances = learner.out_of_fold(folds)
        picked = np.zeros(len(folds), int)
        for fold in models:
            # A fold's decisions are tuned without its own lines too.
            weights = learner.weights(chances, folds != fold)
            models[fold] = learner.deciding(models[fold], weights)
            picked[folds == fold] = (chances[folds == fold] * weights).argmax(axis=1)
        rows = self._held_out(name, (learner.labels >= 0) & ~np.isnan(chances[:, 0]))
        if len(set(learner.labels[rows])) < 2:
            self.skipped[name] = "cannot be checked, as only one team has examples of two values"
            return
        weights = learner.weights(chances, folds >= 0)
        figures = _accuracy(code, learner.labels[rows], picked[rows], chances[rows], learner.groups[rows])
        self.accuracy[name] = figures | {"threshold": weights[0] if code.yes_or_no else np.nan, "column": ""}
        if figures["kappa"] < max(_LEAST_KAPPA, 2 / rows.sum() ** 0.5):
            self.skipped[name] = f"is learned no better than chance (kappa {figures['kappa']:z.2f}); code more lines"
            return
        column = self.columns[name] = self.accuracy[name]["column"] = self._column(learner, rows, chances, picked)
        for left_out, model in [(None, learner.deciding(whole, weights)), *models.items()]:
            self.models.setdefault(left_out, {})[column] = model

    def _held_out(self, name: str, rows: np.ndarray) -> np.ndarray:
        """Leave out of the figures the public teams from whose labels of this code the encoder itself learned."""
        if name not in SHIPPED_CODES or not (public := public_teams(self._lines, [name], encoder_only=True)):
            return rows
        corpus, teams = public[name]
        clean = rows & ~self._lines["team"].isin(teams).to_numpy()
        fact = f"The encoder learned {name} from {count(len(teams), 'team')} here ({corpus})"
        self.notes.append(f"{fact}, so its figures are {'from the other teams' if clean.any() else 'NOT held out'}.")
        return clean if clean.any() else rows

    def _column(self, learner: CodeLearner, rows: np.ndarray, chances: np.ndarray, picked: np.ndarray) -> str:
        """Name a code's column. It replaces a shipped one only if it has the same values and does as well here."""
        name, code, ours = learner.name, learner.code, SHIPPED_CODES.get(learner.name)
        if name not in _TAKEN and not name.endswith(CODED):
            return name
        own = f"own_{name.removesuffix(CODED)}"
        if ours is None or not set(code.labels) <= set(ours.labels):
            self.notes.append(f"The name {name} means something else here, so the scores call it {own}.")
            return own
        shipped = score_utterances(self._lines[[*COLUMNS, "medium"]])[name]
        rows = rows & ~self._lines["team"].isin(public_teams(self._lines, [name]).get(name, ("", set()))[1]).to_numpy()
        rows &= shipped.notna().to_numpy()
        truth = learner.labels[rows]
        if code.yes_or_no:
            lead = stats.auroc(truth, shipped.to_numpy(float)[rows]) - stats.auroc(truth, chances[rows, 1])
        else:
            lead = np.mean(code.numbers(shipped)[rows] == truth) - np.mean(picked[rows] == truth) if rows.any() else 0
        if lead > 0.02:
            self.notes.append(f"The shipped {name} fits your codes better, so it stays. Yours is called {own}.")
            return own
        self.notes.append(f"Your {name} replaces the shipped one, so findings and drafts will rest on it.")
        return name


def _accuracy(
    code: Code, truth: np.ndarray, picked: np.ndarray, chances: np.ndarray, teams: np.ndarray
) -> dict[str, Any]:
    """Measure a code. Precision, recall and AUROC are means over its classes or, for yes or no, those of yes."""
    classes, examples = np.unique_counts(truth)
    figures: dict[str, Any] = {"lines": len(truth), "examples": int(examples.min())}
    measures = partial(_measures, code, classes[1:] if code.yes_or_no else classes)
    for name, found in stats.team_intervals(measures, truth, picked, chances, teams=teams).items():
        figures |= found.within(-1 if "kappa" in name else 0, 1).columns(name)
    return figures


def _measures(
    code: Code, classes: np.ndarray, truth: np.ndarray, picked: np.ndarray, chances: np.ndarray
) -> dict[str, float]:
    agreement = stats.reliability(np.column_stack([truth, picked]), len(code.labels), ordered=code.ordered)
    precision, recall, _ = np.nan_to_num(stats.class_scores(truth, picked, classes)).mean(axis=1)
    return {
        "auroc": float(np.mean([stats.auroc(truth == label, chances[:, label]) for label in classes])),
        "accuracy": agreement["agreement"],
        "macro_f1": stats.macro_f1(truth, picked),
        **{name: value for name, value in agreement.items() if "kappa" in name},
        "precision": precision,
        "recall": recall,
    }


def _save(out: Path, record: TrainingRecord, models: dict[int | None, dict[str, Any]]) -> None:
    shutil.rmtree(out / FOLDS, ignore_errors=True)
    out.mkdir(parents=True, exist_ok=True)
    # A course skips a marked folder, so one that holds anything of the user's must not be marked.
    if {path.name for path in out.iterdir()} <= {RECORD, "accuracy.csv", "codes.npz", "forest.npz"}:
        (out / GENERATED_MARKER).touch()
    (out / RECORD).write_text(record.model_dump_json(), encoding="utf-8")
    (out / ("forest.npz" if record.method == "heads" else "codes.npz")).unlink(missing_ok=True)
    for fold in (None, *set(record.folds.values())):
        folder = out if fold is None else out / FOLDS / str(fold)
        folder.mkdir(parents=True, exist_ok=True)
        if record.method == "heads":
            save_heads(folder / "codes.npz", models.get(fold, {}), digest(SHIPPED / "encoder.onnx"))
        else:
            save_forests(folder / "forest.npz", models.get(fold, {}))
