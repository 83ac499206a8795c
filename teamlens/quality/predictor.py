"""Fitted members, with what was learned of them on unseen teams: their skill and their uncertainty."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy.special import expit

from teamlens.analysis.rollup import Z95
from teamlens.quality.blocks import Block
from teamlens.quality.design import BlockScaler, DesignMatrix
from teamlens.quality.fitted import Contributions, FittedModel
from teamlens.quality.measures import Skill
from teamlens.stats import Interval

ENOUGH_TEAMS, ENOUGH_ROWS = 10, 20
"""On fewer, a good figure comes by luck too often."""


@dataclass(frozen=True)
class Predictor:
    members: list[FittedModel] = field(repr=False)
    """One; or, for late fusion, one for each modality, whose predictions are averaged."""
    skill: Skill
    mean: float
    """Of the outcomes that it was fitted to."""
    margin: float = 0
    """For a number: 95% of unseen teams' outcomes were this near to their prediction."""
    line: tuple[float, float] | None = None
    """For yes or no: the intercept and slope that turn the members' score into log-odds."""
    covariance: list[list[float]] | None = None
    setting: str = ""
    folds: list[list[FittedModel]] = field(default_factory=list, repr=False)
    """The members as fitted without each fold of teams."""
    fold_of: dict[str, int] = field(default_factory=dict, repr=False)
    """The fold of each team that it learned from, by the team's key."""

    @property
    def doubt(self) -> str:
        """Why its predictions are not to be taken as knowledge; empty if they may be."""
        auc, low, high = self.skill.auc
        if self.skill.teams < ENOUGH_TEAMS or self.skill.rows < ENOUGH_ROWS:
            return f"too few teams ({self.skill.teams}) to tell whether it is better than chance"
        if not self.skill.beats_chance:
            return f"no better than chance (AUC {auc:.2f}, {low:.2f} to {high:.2f})"
        if self.line is None and self.skill.mae[1] > self.skill.baseline_mae:
            return "no better than chance in its numbers: always guessing the median comes nearer"
        return ""

    def predict(self, blocks: list[Block], size: int) -> np.ndarray:
        """Return shape (units, 3): the prediction, and the ends of its 95% interval."""
        score = np.mean([member.predict(blocks, size) for member in self.members], axis=0)[:, None]
        if self.line is None:
            return score + self.margin * np.array([0, -1, 1])
        terms = np.column_stack([np.ones(size), score])
        error = np.sqrt((terms @ np.array(self.covariance) * terms).sum(axis=1, keepdims=True))
        return expit(self.line[0] + self.line[1] * score + Z95 * error * np.array([0, -1, 1]))

    @property
    def usual(self) -> float:
        """What contributions are added to. For yes or no, both are log-odds."""
        intercept, slope = self.line or (0, 1)
        return intercept + slope * float(np.mean([member.usual for member in self.members]))

    def explain(self, blocks: list[Block], size: int) -> list[Contributions]:
        """Return each unit's contributions, the largest first."""
        factor, found = (self.line[1] if self.line else 1) / len(self.members), []
        for parts in zip(*(member.explain(blocks, size) for member in self.members), strict=True):
            moved = {feature: share * factor for part in parts for feature, share in part.items() if share}
            found.append(dict(sorted(moved.items(), key=lambda item: -abs(item[1]))))
        return found

    def without(self, fold: int | None) -> "Predictor":
        """Return the same predictor as fitted without this fold's teams; with None, itself."""
        return self if fold is None else replace(self, members=self.folds[fold])

    def to_arrays(self, prefix: str, arrays: dict[str, np.ndarray]) -> dict[str, Any]:
        """Add its arrays, and return the rest of it as JSON."""
        folds = [_saved(members, f"{prefix}.fold{n}", arrays) for n, members in enumerate(self.folds)]
        return vars(self) | {"members": _saved(self.members, prefix, arrays), "folds": folds, "skill": vars(self.skill)}

    @classmethod
    def from_arrays(cls, prefix: str, about: dict[str, Any], arrays: dict[str, np.ndarray]) -> "Predictor":
        skill: Any = {name: Interval(*one) if isinstance(one, list) else one for name, one in about["skill"].items()}
        members = _loaded(about["members"], prefix, arrays)
        folds = [_loaded(saved, f"{prefix}.fold{n}", arrays) for n, saved in enumerate(about.get("folds", []))]
        fields: dict[str, Any] = about | {"members": members, "folds": folds, "skill": Skill(**skill)}
        return cls(**fields)


def _saved(members: list[FittedModel], prefix: str, arrays: dict[str, np.ndarray]) -> list[dict[str, Any]]:
    described = []
    for number, member in enumerate(members):
        for at, part in enumerate(member.design.parts):
            arrays[f"{prefix}.{number}.columns{at}"] = np.array([part.centre, part.spread])
        for at, (weights, bias) in enumerate(member.layers):
            arrays[f"{prefix}.{number}.layer{at}"] = np.vstack([weights, bias])
        parts = [[part.title, part.kind, part.names.tolist(), part.weight] for part in member.design.parts]
        design = {"parts": parts, "stand_ins": member.design.stand_ins}
        described.append(design | {"layers": len(member.layers), "bounds": member.bounds})
    return described


def _loaded(described: list[dict[str, Any]], prefix: str, arrays: dict[str, np.ndarray]) -> list[FittedModel]:
    members = []
    for number, saved in enumerate(described):
        parts = []
        for at, (title, kind, names, weight) in enumerate(saved["parts"]):
            centre, spread = arrays[f"{prefix}.{number}.columns{at}"]
            parts.append(BlockScaler(title, kind, np.array(names, object), centre, spread, weight))
        layers = [arrays[f"{prefix}.{number}.layer{at}"] for at in range(saved["layers"])]
        design = DesignMatrix(parts, saved["stand_ins"])
        members.append(FittedModel(design, [(layer[:-1], layer[-1]) for layer in layers], tuple(saved["bounds"])))
    return members
