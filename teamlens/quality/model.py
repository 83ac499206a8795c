"""A trained quality model: its file, and its predictions for a folder."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from teamlens.classifiers.heads import load_arrays, save_arrays
from teamlens.classifiers.models import SHIPPED, digest, find_model
from teamlens.classifiers.seen import SeenTeams
from teamlens.course.errors import TeamLensError
from teamlens.course.progress import Progress
from teamlens.course.text import count
from teamlens.output.files import write_whole
from teamlens.quality.blocks import MODALITIES, take
from teamlens.quality.data import QualityData
from teamlens.quality.fitted import Contributions
from teamlens.quality.folder import QualitySource
from teamlens.quality.predictor import Predictor
from teamlens.quality.units import Units

FUSED, ONE_MEETING = "both", "meeting"
_FEW_LINES = 10
_INPUTS = {FUSED: "log and dialogue", ONE_MEETING: "one meeting's talk"} | {one: f"{one} alone" for one in MODALITIES}
_NO_INPUT = "nothing that the model reads was recorded"
_MIXED = "it holds the talk of several teams that the model learned from"
_FORMAT = 1
_IN_FOLDER = "quality.npz"
_REASONS, _EXPLAINED = 3, 20


@dataclass(repr=False)
class QualityModel:
    """A fitted model of an outcome, as `train` returns it and `load` reads it.

    Examples
    --------
    >>> QualityModel.load("model.npz").predict("next-term")[["team", "prediction", "reliable"]]  # doctest: +SKIP
    """

    target: str
    per: str
    method: str
    predictors: dict[str, Predictor]
    """The chosen one first. "log" and "dialogue" serve teams that lack the other, and `ONE_MEETING` serves a course."""
    submit: str = ""
    longest: dict[str, float] | None = None
    """The longest segment that it has learned from, under its unit: "seconds" or "rows"."""
    lower_is_better: bool = False
    seen: dict[str, Sequence[int]] | None = None
    """Hashes by which it knows its teams again. A model from before it kept them has None."""
    classifier: tuple[str, str] | None = None
    """The folder and digest of the researcher's model whose codes it reads."""
    codebook: dict[str, Any] | None = None
    """That of the codes that it reads from the utterances."""

    @property
    def chosen(self) -> Predictor:
        return next(iter(self.predictors.values()))

    def summary(self) -> pd.DataFrame:
        """Return how well each of its inputs predicted unseen teams, with 95% intervals."""
        rows = []
        for name, predictor in self.predictors.items():
            found, (measure, error, baseline) = predictor.skill, predictor.skill.error
            row = {"from": _INPUTS[name], "rows": found.rows, "teams": found.teams, "auc": str(found.auc)}
            rows.append(row | {measure: str(error), f"baseline_{measure}": baseline})
        return pd.DataFrame(rows)

    def __repr__(self) -> str:
        doubt = f"\nDo not rely on it: {self.chosen.doubt}." if self.chosen.doubt else ""
        table = self.summary().round(3).to_string(index=False)
        return f"{self.target} for each {self.per}, by {self.method}\n{table}{doubt}"

    def own_classifier(self) -> str:
        """Return the folder of the model whose codes it reads, which must be as it was; "" if there is none."""
        folder, version = self.classifier or ("", "")
        if folder and (not Path(folder).is_dir() or own_digest(folder) != version):
            raise TeamLensError(f"The quality model needs {folder}, which has changed or gone. Train it again.")
        return folder

    def folds(self, predictor: Predictor, marks: dict[str, set[int]]) -> dict[str, int | None]:
        """Find the fold that left out each of these teams that the predictor learned from; None if no one fold did."""
        seen = SeenTeams({key: own for key, own in (self.seen or {}).items() if key in predictor.fold_of})
        return seen.folds(marks, predictor.fold_of)

    def predict(self, folder: QualitySource, *, offset: float = 0, progress: Progress | None = None) -> pd.DataFrame:
        """Return a row for each team, meeting or segment. The folder's outcomes are never read.

        A team that the model learned from is predicted by the fit that left it out.
        """
        return self.predict_and_explain(folder, offset=offset, progress=progress)[0]

    def predict_and_explain(
        self, folder: QualitySource, *, offset: float = 0, progress: Progress | None = None
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Return the predictions; and for each, rows of contributions that add up to it, or for yes or no to its
        log-odds.
        """
        progress, classifier = progress or Progress(), self.own_classifier()
        material = QualityData(folder, offset, self.submit, progress, classifier=classifier, codebook=self.codebook)
        units, blocks = material.units(self.per), material.blocks(self.per)
        table = units.table[units.keys].assign(prediction=self.chosen.mean, low=np.nan, high=np.nan, reliable="no")
        table = table.assign(based_on=self._predictor_names(units), note=_NO_INPUT, reasons="")
        shares: list[tuple[int, str, float]] = []
        for predictor, rows in self._rows_by_fit(table, material):
            own = take(blocks, rows.to_numpy())
            moves = predictor.explain(own, len(rows))
            table.loc[rows, ["prediction", "low", "high"]] = predictor.predict(own, len(rows))
            misfits = zip(*(member.design.misfits(own, len(rows)) for member in predictor.members), strict=True)
            table.loc[rows, "note"] = [predictor.doubt or max(notes) for notes in misfits]
            table.loc[rows, "reasons"] = ["" if predictor.doubt else _reasons(moved) for moved in moves]
            for row, moved in zip(rows, moves, strict=True):
                shares += [(row, *share) for share in _largest(moved, predictor.usual)]
        too_long = ~units.within((self.longest or {}).get(units.measure, np.inf)) & (table["note"] == "")
        table.loc[too_long, "note"] = "longer than the segments that the model learned from"
        lines = np.bincount(units.talk["unit"].to_numpy(int), minlength=len(table))
        thin = (lines <= _FEW_LINES) & table["based_on"].isin([FUSED, "dialogue"]) & (self.per != "segment")
        table.loc[thin & (table["note"] == ""), "note"] = f"{_FEW_LINES} lines or fewer are too little talk to go by"
        table["reliable"] = np.where(table["note"] == "", "yes", "no")
        if others := material.identities.keys() - set(table["team"]):
            material.note(f"{count(len(others), 'team')} had no {self.per}, and got no prediction.")
        listed = pd.DataFrame(shares, columns=["row", "feature", "contribution"]).set_index("row")
        return table, table[[*units.keys, "reliable"]].join(listed, how="inner").reset_index(drop=True)

    def _rows_by_fit(self, table: pd.DataFrame, material: QualityData) -> Iterator[tuple[Predictor, pd.Index]]:
        """Yield the rows that each fit may predict, and fill in `trained_on`. Any other row gets no number."""
        table["trained_on"] = "unknown" if self.seen is None else "no"
        if self.seen is None:
            material.note("This model is too old to know its teams, so it will look too good on any it learned from.")
        for name, teams in table[table["based_on"] != ""].groupby("based_on")["team"]:
            predictor, identities = self.predictors[str(name)], teams.map(material.identities)
            folds = self.folds(predictor, material.marks)
            seen = identities.isin(folds)
            table.loc[seen.index[seen], "trained_on"] = "yes"
            for fold in {None, *folds.values()}:
                rows = teams.index[~seen if fold is None else identities.map(folds) == fold]
                if len(rows):
                    yield predictor.without(fold), rows
            mixed = teams.index[seen & identities.map(folds).isna()]
            table.loc[mixed, ["prediction", "note"]] = np.nan, _MIXED
        if trained := table.loc[table["trained_on"] == "yes", "team"].nunique():
            teams_here = count(trained, "team")
            material.note(f"The model learned from {teams_here} here. Each is predicted by a model fitted without it.")

    def _predictor_names(self, units: Units) -> np.ndarray:
        """Name the predictor for each unit. A missing log is not an empty one, so the talk's own model is used."""
        names = np.full(len(units.table), "", object)
        for modality in MODALITIES:
            if modality in self.predictors:
                names[units.has[modality]] = modality
        if FUSED in self.predictors:
            names[units.has["log"] & units.has["dialogue"]] = FUSED
        if (names == "").all():
            needed = "a log" if "log" in self.predictors else "utterances.csv"
            raise TeamLensError(f"The model needs {needed}, and the folder has none. Add it, or train another model.")
        return names

    def save(self, path: Path | str) -> Path:
        path, file = model_file(path), io.BytesIO()
        arrays: dict[str, np.ndarray] = {}
        predictors = {name: predictor.to_arrays(name, arrays) for name, predictor in self.predictors.items()}
        about = {"quality": _FORMAT, "encoder": digest(SHIPPED / "encoder.onnx")}
        # Given a path, numpy would add ".npz" to it.
        save_arrays(file, about | {"model": vars(self) | {"predictors": predictors}}, arrays)  # type: ignore[arg-type]
        path.parent.mkdir(parents=True, exist_ok=True)
        write_whole(path, file.getvalue())
        return path

    @classmethod
    def load(cls, path: Path | str) -> "QualityModel":
        path, again = model_file(path), "Make one with `teamlens quality train`."
        if not path.is_file():
            raise TeamLensError(f"There is no quality model at {path}. {again}")
        try:
            about, arrays = load_arrays(path)
            saved: dict[str, Any] = about["model"]
            predictors = {name: Predictor.from_arrays(name, one, arrays) for name, one in saved["predictors"].items()}
            saved["predictors"] = predictors
            model = cls(**saved)
        except (TeamLensError, KeyError, TypeError, ValueError) as error:
            raise TeamLensError(f"{path} is not a quality model, or is damaged. {again}") from error
        if (about.get("quality"), about.get("encoder")) != (_FORMAT, digest(SHIPPED / "encoder.onnx")):
            raise TeamLensError(f"{path} is from another version of TeamLens. Run `teamlens quality train` again.")
        return model


def own_digest(classifier: str) -> str:
    """Hash what a researcher's model adds to the shipped one."""
    files = find_model(classifier)
    return digest(files.codes or files.forest or files.file("heads.npz"))


def model_file(path: Path | str) -> Path:
    return Path(path) / _IN_FOLDER if Path(path).is_dir() else Path(path)


def _named(feature: tuple[str, bool | None]) -> str:
    title, more = feature
    return title if more is None else f"{title}, {'above' if more else 'below'} usual"


def _reasons(moved: Contributions) -> str:
    return "; ".join(f"{_named(feature)} ({share:+.2g})" for feature, share in islice(moved.items(), _REASONS))


def _largest(moved: Contributions, usual: float) -> list[tuple[str, float]]:
    shares = [(_named(feature), share) for feature, share in moved.items()]
    rest = sum(share for _, share in shares[_EXPLAINED:])
    return [("baseline", usual), *shares[:_EXPLAINED], ("all other features", rest)]
