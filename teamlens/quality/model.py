"""A trained quality model: its file, and its predictions for a folder."""

import io
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from teamlens.classifiers.heads import load_arrays, save_arrays
from teamlens.classifiers.models import SHIPPED, digest
from teamlens.course.errors import TeamLensError
from teamlens.course.progress import Progress
from teamlens.course.text import count
from teamlens.output.files import write_whole
from teamlens.quality.blocks import MODALITIES, take
from teamlens.quality.fitted import Contributions
from teamlens.quality.material import QualityData
from teamlens.quality.predictor import Predictor
from teamlens.quality.units import Units

FUSED, ONE_MEETING = "both", "meeting"
_FEW_LINES = 10
_FORMAT = 1
_IN_FOLDER = "quality.npz"
_REASONS, _EXPLAINED = 3, 20


@dataclass
class QualityModel:
    target: str
    per: str
    method: str
    predictors: dict[str, Predictor]
    """The chosen one first. "log" and "dialogue" serve teams that lack the other, and `ONE_MEETING` serves a course."""
    submit: str = ""
    longest: dict[str, float] | None = None
    """The longest segment that it has learned from, under its unit: "seconds" or "rows"."""
    lower_is_better: bool = False

    @property
    def chosen(self) -> Predictor:
        return next(iter(self.predictors.values()))

    def predict(self, folder: Path | str, *, offset: float = 0, progress: Progress | None = None) -> pd.DataFrame:
        """A row for each team, meeting or segment. The folder's outcomes are never read."""
        return self.predict_and_explain(folder, offset=offset, progress=progress)[0]

    def predict_and_explain(
        self, folder: Path | str, *, offset: float = 0, progress: Progress | None = None
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The predictions; and for each, rows of contributions that add up to it, or for yes or no to its log-odds."""
        material = QualityData(folder, offset, self.submit, progress or Progress())
        units, blocks = material.units(self.per), material.blocks(self.per)
        table = units.table[units.keys].assign(prediction=self.chosen.mean, low=np.nan, high=np.nan, reliable="no")
        table = table.assign(
            based_on=self._fitting(units), note="nothing that the model reads was recorded", reasons=""
        )
        shares: list[tuple[int, str, float]] = []
        for name, rows in table[table["based_on"] != ""].groupby("based_on").groups.items():
            predictor, own = self.predictors[str(name)], take(blocks, rows.to_numpy())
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
        if len(
            others := set(material.aligned.talk["team"]).union(material.aligned.events["team"]) - set(table["team"])
        ):
            material.note(f"{count(len(others), 'team')} had no {self.per}, and got no prediction.")
        listed = pd.DataFrame(shares, columns=["row", "feature", "contribution"]).set_index("row")
        return table, table[[*units.keys, "reliable"]].join(listed, how="inner").reset_index(drop=True)

    def _fitting(self, units: Units) -> np.ndarray:
        """The predictor for each unit. A missing log is not an empty one, so the talk's own model is used."""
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
            raise TeamLensError(
                f"{path} was fitted by another version of TeamLens. Run `teamlens quality train` again."
            )
        return model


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
