from functools import partial

import numpy as np
import pytest
from scipy.stats import spearmanr, t
from sklearn.metrics import cohen_kappa_score, f1_score

from teamlens import stats

# The worked example of Krippendorff's "Computing Krippendorff's Alpha-Reliability": 4 coders, 12 units, 0 for none.
CODED = np.array(
    [
        [1, 2, 3, 3, 2, 1, 4, 1, 2, 0, 0, 0],
        [1, 2, 3, 3, 2, 2, 4, 1, 2, 5, 0, 3],
        [0, 3, 3, 3, 2, 3, 4, 2, 2, 5, 1, 0],
        [1, 2, 3, 3, 2, 4, 4, 1, 2, 5, 1, 0],
    ]
).T


@pytest.mark.parametrize(("ordered", "published"), [(False, 0.743), (True, 0.815)])
def test_alpha_gives_the_published_values(ordered, published):
    assert stats.alpha(CODED - 1, 5, ordered=ordered) == pytest.approx(published, abs=0.0005)


@pytest.mark.parametrize("seed", range(3))
def test_the_measures_agree_with_other_libraries(seed):
    rng = np.random.default_rng(seed)
    a = rng.integers(4, size=200)
    b = np.where(rng.random(200) < 0.5, a, rng.integers(4, size=200))
    found = stats.reliability(np.column_stack([a, b]), 4, ordered=True)
    assert found["agreement"] == pytest.approx(np.mean(a == b))
    assert found["weighted_kappa"] == pytest.approx(cohen_kappa_score(a, b, weights="quadratic"))
    assert found["kappa"] == pytest.approx(cohen_kappa_score(a, b))
    assert stats.macro_f1(a, b) == pytest.approx(f1_score(a, b, average="macro"))
    assert stats.spearman(a, b) == pytest.approx(spearmanr(a, b).statistic)


def test_the_interval_of_a_mean_is_students_interval_of_the_teams_means():
    shares = np.array([0.4, 0.5, 0.45, 0.6, 0.55])
    found = stats.team_interval(np.mean, np.repeat(shares, 100), teams=np.repeat(range(5), 100))
    assert found.high - 0.5 == pytest.approx(t.ppf(0.975, 4) * shares.std(ddof=1) / 5**0.5)
    assert found == pytest.approx(stats.mean_interval(shares))


@pytest.mark.parametrize("teams", [3, 7, 12])
def test_intervals_hold_the_truth_where_teams_differ(teams):
    rng, team = np.random.default_rng(0), np.repeat(range(teams), 50)
    draws = (rng.random(len(team)) < rng.beta(6, 4, teams)[team] for _ in range(300))
    found = [stats.team_interval(np.mean, draw, teams=team) for draw in draws]
    assert 0.92 <= np.mean([one.low <= 0.6 <= one.high for one in found]) <= 0.98


@pytest.mark.parametrize(
    ("a", "b", "teams", "written"),
    [
        ([0, 1, 1, 0], [0, 1, 0, 0], "aaaa", "0.50"),
        ([0, 1, 1, 0], [0, 1, 1, 0], "aabb", "1.00"),
        ([1] * 4, [1] * 4, "aabb", "undefined"),
    ],
)
def test_what_cannot_be_known_is_left_empty(a, b, teams, written):
    assert str(stats.team_interval(partial(stats.kappa, size=2), a, b, teams=list(teams))) == written
    assert np.isnan(stats.auroc(np.zeros(4), np.array(a)))
