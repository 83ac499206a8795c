"""A trained model as a course's outlook. It reads one meeting's talk, and never a log."""

from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import pandas as pd

from teamlens.analysis.outlook import reason, students_lines
from teamlens.analysis.rollup import ENOUGH_LINES, level_outside
from teamlens.classifiers.models import digest
from teamlens.classifiers.seen import marks
from teamlens.course.progress import Progress
from teamlens.course.records import Estimate, Level, OutlookEstimate
from teamlens.quality.model import ONE_MEETING, QualityModel, model_file
from teamlens.quality.predictor import Predictor
from teamlens.quality.talk_features import LineScores, talk_blocks

_TURNED: dict[Level, Level] = {"low": "high", "typical": "typical", "high": "low"}
_REASONS = 3


@dataclass(frozen=True)
class OwnOutlook:
    model: QualityModel
    version: str

    @classmethod
    def load(cls, path: Path) -> "OwnOutlook":
        return cls(QualityModel.load(path), digest(model_file(path))[:16])

    @property
    def predictor(self) -> Predictor | None:
        whole = None if self.model.per == "segment" else self.model.predictors.get("dialogue")
        return self.model.predictors.get(ONE_MEETING, whole)

    @property
    def caveat(self) -> str:
        name = f"The quality model for {self.model.target} gives no outlook"
        if self.predictor is None:
            return f"{name}: it was not trained on talk, which is all that a course gives it."
        return f"{name}. From one meeting's talk: {self.predictor.doubt}." if self.predictor.doubt else ""

    def assess(self, lines: pd.DataFrame) -> OutlookEstimate | None:
        predictor, talk = self.predictor, students_lines(lines).reset_index(drop=True).assign(unit=0)
        if predictor is None or predictor.doubt or len(talk) < ENOUGH_LINES:
            return None
        # A team that the model learned from gets the fit that left it out.
        predictor = predictor.without(self.model.folds(predictor, {"": marks(lines["text"].tolist())}).get(""))
        blocks = talk_blocks(talk, 1, LineScores(talk, Progress(), self.model.own_classifier()))
        value, low, high = predictor.predict(blocks, 1)[0].tolist()
        estimate = Estimate(value=value, low=low, high=high, lines=len(talk))
        level = level_outside(estimate, predictor.mean, predictor.mean)
        # Terms are students' words, and these reasons may be stored or shown to an LLM, so no term is named.
        moved: dict[tuple[str, bool | None], float] = {}
        for (title, more), share in predictor.explain(blocks, 1)[0].items():
            worded = any(title.endswith(f" ({block.title})") for block in blocks if block.kind == "terms")
            feature = ("the choice of words", None) if worded else (title, more)
            moved[feature] = moved.get(feature, 0) + share
        largest = islice(sorted(moved.items(), key=lambda item: -abs(item[1])), _REASONS)
        what = "chance of" if predictor.line else "predicted"
        return OutlookEstimate(
            estimate=estimate,
            level=_TURNED[level] if self.model.lower_is_better else level,
            meaning=f"{what} {self.model.target}, by the course's own model (AUC {predictor.skill.auc[0]:.2f})",
            reasons=[reason(title, more, share) for (title, more), share in largest],
        )
