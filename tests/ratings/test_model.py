from itertools import islice

import numpy as np
import pytest
from scipy.stats import entropy, pearsonr
from sklearn.linear_model import Ridge
from sklearn.metrics import cohen_kappa_score

from teamlens.course.errors import TeamLensError
from teamlens.ratings.checks import agreement, trust
from teamlens.ratings.model import RatingModel, standardise
from teamlens.ratings.strategies import STRATEGIES, strategy_named


def simulated(seed, size=60, features=12, signal=1.0):
    rng = np.random.default_rng(seed)
    rows = standardise(rng.normal(size=(size, features)))
    return rows, np.clip(np.round(3 + signal * rows[:, 0] + rng.normal(0, 0.6, size)), 1, 5)


def test_it_is_ridge_regression_at_the_penalty_that_it_chose():
    rows, ratings = simulated(0)
    model = RatingModel().fit(rows, ratings)
    centred = rows - rows.mean(axis=0)
    penalty = (np.linalg.inv(model.covariance_) - centred.T @ centred)[0, 0]
    assert model.predict(rows) == pytest.approx(Ridge(penalty).fit(rows, ratings).predict(rows).clip(1, 5))


def test_its_ranges_hold_the_ratings_of_new_meetings():
    inside = []
    for seed in range(30):
        rows, ratings = simulated(seed, size=120)
        low, high = RatingModel().fit(rows[:20], ratings[:20]).predict_interval(rows[20:]).T
        inside.append(np.mean((low <= ratings[20:]) & (ratings[20:] <= high)))
        assert np.mean(high - low) < 3.8
    assert np.mean(inside) > 0.9


def test_a_figure_that_was_not_measured_counts_as_usual_and_widens_the_range():
    rows, ratings = simulated(1)
    model, usual = RatingModel().fit(rows, ratings), np.zeros((1, 12))
    missing = np.where(np.arange(12) == 0, np.nan, usual)
    assert model.predict(missing) == model.predict(usual)
    assert model.spread(missing) > 1.3 * model.spread(usual)


@pytest.mark.parametrize("seed", range(25))
def test_any_table_gives_chances_and_an_order_of_all_candidates(seed):
    rng = np.random.default_rng(seed)
    features = rng.normal(size=(20, 6)) * rng.choice([0, 1, 1e6], 6)
    features[rng.random(features.shape) < rng.choice([0, 0.5, 1])] = np.nan
    rows, taught = standardise(features), rng.integers(1, 15)
    model = RatingModel().fit(rows[:taught], rng.integers(1, rng.choice([2, 6]), taught).astype(float))
    assert model.predict_proba(rows).sum(axis=1) == pytest.approx(1)
    for strategy in STRATEGIES.values():
        assert sorted(strategy(model, rows)) == list(range(20))


def test_each_strategy_asks_for_what_it_is_named_after():
    rows, ratings = simulated(2)
    model, rest = RatingModel().fit(rows[:20], ratings[:20]), rows[20:]
    chances = model.predict_proba(rest)
    assert next(strategy_named("Least confidence")(model, rest)) == chances.max(axis=1).argmin()
    assert next(strategy_named("entropy")(model, rest)) == entropy(chances, axis=1).argmax()
    centred, precision = model.centred(rest), np.linalg.inv(model.covariance_)
    for chosen in islice(strategy_named("variance")(model, rest), 4):
        left = [np.trace(centred @ np.linalg.inv(precision + np.outer(row, row)) @ centred.T) for row in centred]
        assert chosen == np.argmin(left)
        precision += np.outer(centred[chosen], centred[chosen])
    with pytest.raises(TeamLensError, match="random, least-confidence, entropy"):
        strategy_named("luck")


def test_trust_is_earned_by_ratings_that_mean_something_and_seldom_by_noise():
    teams = [f"T{n % 15}" for n in range(45)]
    assert all(trust(*simulated(seed, 45), teams).earned for seed in range(20))
    assert sum(trust(*simulated(seed, 45, signal=0), teams).earned for seed in range(200)) <= 4


def test_knowing_a_team_by_its_style_earns_no_trust():
    earned = 0
    for seed in range(40):
        rows, ratings = simulated(seed, size=8, features=30, signal=0)
        earned += trust(np.repeat(rows, 10, axis=0), np.repeat(ratings, 10), np.repeat(np.arange(8), 10)).earned
    assert earned <= 3


def test_too_few_and_constant_ratings_are_named_as_the_cause():
    rows, ratings = simulated(0, 20)
    assert "it has 20 from 2 teams" in trust(rows, ratings, ["a", "b"] * 10).why
    assert "Every rating is 4" in trust(rows, np.full(20, 4.0), list("abcde") * 4).why


@pytest.mark.parametrize("seed", range(5))
def test_agreement_is_cohens_weighted_kappa(seed):
    rng = np.random.default_rng(seed)
    first = rng.integers(1, 6, 40)
    second = np.clip(first + rng.integers(-1, 3, 40), 1, 5)
    found = agreement(("A", "B"), first, second, [f"T{n % 10}" for n in range(40)])
    assert found.kappa == pytest.approx(cohen_kappa_score(first, second, labels=range(1, 6), weights="quadratic"))
    assert found.interval[0] < found.kappa < found.interval[1]
    assert found.kappa < pearsonr(first, second)[0]
    assert found.same == np.mean(first == second)


def test_agreement_says_what_it_cannot_know():
    assert "do not vary" in str(agreement(("A", "B"), np.array([3, 3]), np.array([3, 4]), ["T", "U"]))
    found = agreement(("A", "B"), np.array([1, 3, 4]), np.array([2, 4, 5]), ["T"] * 3)
    assert found.interval is None
    assert "B rates 1.0 higher" in str(found)
