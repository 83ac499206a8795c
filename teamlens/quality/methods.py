"""The methods by name, and their predictions for teams that they have not seen."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from teamlens.course.errors import TeamLensError
from teamlens.course.progress import Progress
from teamlens.quality import network
from teamlens.quality.blocks import Sample
from teamlens.quality.fitted import FittedModel
from teamlens.quality.folds import Split, team_folds
from teamlens.quality.linear import fit_elastic_net, fit_ridge
from teamlens.quality.measures import above_median, is_binary
from teamlens.stats import auroc

METHODS = ("ridge", "elastic-net", "network")
FOLDS = 5
_MOST_DENSE = 5000


@dataclass(frozen=True)
class Method:
    fitter: Callable[[Sample], FittedModel]
    setting: str = ""

    def fit(self, sample: Sample) -> FittedModel:
        # The matrices are small, and on a busy machine threads that wait for each other make a fit five times slower.
        with threadpool_limits(1, "blas"):
            member = self.fitter(sample)
        seen = float(sample.outcome.min()), float(sample.outcome.max())
        return member if is_binary(sample.outcome) else replace(member, bounds=seen)

    def cross_fit(
        self, sample: Sample, splits: list[Split], progress: Progress | None = None
    ) -> tuple[list[FittedModel], np.ndarray]:
        """Fit each split's training rows; return those models, and their predictions (NaN where no split tests)."""
        models, predicted = [], np.full(len(sample), np.nan)
        for learn, test in splits:
            models.append(self.fit(sample.take(learn)))
            predicted[test] = models[-1].predict(sample.take(test).blocks, len(test))
            (progress or Progress()).advance()
        return models, predicted

    def unseen(self, sample: Sample, splits: list[Split], progress: Progress | None = None) -> np.ndarray:
        return self.cross_fit(sample, splits, progress)[1]


def check_choice(what: str, value: str, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise TeamLensError(f"There is no {what} {value!r}. Choose from {', '.join(choices)}.")


def tuned(name: str, sample: Sample, progress: Progress) -> Method:
    """Return the named method, tuned.

    The linear methods tune themselves in each fit. The network's shape is the grid's best by mean AUC over folds.
    """
    if name != "ridge" and len(sample) > _MOST_DENSE:
        raise TeamLensError(f"The method {name} has a limit of {_MOST_DENSE:,} rows. Use ridge for {len(sample):,}.")
    if name != "network":
        return Method(fit_ridge if name == "ridge" else fit_elastic_net)
    splits, high = team_folds(sample, FOLDS), above_median(sample.outcome)
    progress.stage("Searching the network's grid", len(network.GRID) * len(splits))

    def mean_auc(method: Method) -> float:
        predicted = method.unseen(sample, splits, progress)
        return float(np.mean(np.nan_to_num([auroc(high[test], predicted[test]) for _, test in splits], nan=0.5)))

    def method(hidden: tuple[int, ...], dropout: float) -> Method:
        setting = f"{'-'.join(map(str, hidden))}, dropout {dropout:g}"
        return Method(partial(network.fit_network, hidden=hidden, dropout=dropout), setting)

    return max((method(*shape) for shape in network.GRID), key=mean_auc)
