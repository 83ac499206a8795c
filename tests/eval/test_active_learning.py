from xml.etree import ElementTree

import numpy as np
import pytest
from scipy.stats import spearmanr

from teamlens.eval.active_learning import KnownOutcome, _plot, simulate, study
from teamlens.eval.bench import Bench
from teamlens.eval.studies import run_study
from teamlens.ratings.model import RatingModel, standardise
from teamlens.ratings.strategies import DEFAULT, STRATEGIES
from tests.support.talk import SHARED_DATA


def simulated(name, signal):
    rng = np.random.default_rng(0)
    rows = standardise(rng.normal(size=(150, 8)))
    ratings = np.clip(np.round(3 + signal * rows[:, 0] + rng.normal(0, 0.7, 150)), 1, 5)
    return KnownOutcome(name, rows, ratings, np.array([f"T{n // 3}" for n in range(150)]))


def test_a_curve_is_measured_on_teams_that_were_never_asked_about():
    outcome = simulated("planted", 1)
    pool, tested = outcome.split(3)
    assert not set(outcome.teams[pool]) & set(outcome.teams[tested])
    guesses = RatingModel().fit(outcome.rows[pool[:20]], outcome.ratings[pool[:20]]).predict(outcome.rows[tested])
    curve = simulate(outcome, STRATEGIES["random"], pool, tested, 20)
    assert curve[-1, 0] == pytest.approx(spearmanr(guesses, outcome.ratings[tested])[0])


def test_it_finds_a_planted_relation_and_none_where_there_is_none_and_draws_both(tmp_path):
    found = study([simulated("planted", 1), simulated("<noise>", 0)], Bench(tmp_path, work=tmp_path), seeds=4)
    figures = {(figure.what, figure.measure): figure.value for figure in found}
    for strategy in STRATEGIES:
        assert figures[f"planted: {strategy}", "spearman_at_80"] > 0.6
        assert abs(figures[f"<noise>: {strategy}", "spearman_at_80"]) < 0.25
    assert [figures[f"planted: {kind} ratings", "trusted_at_80"] for kind in ("real", "shuffled")] == [1, 0]
    picture = ElementTree.parse(tmp_path / "active-learning.svg")
    assert [len(line.get("points").split()) for line in picture.iterfind(".//{*}polyline")] == [76] * 8
    assert {"<noise>", *STRATEGIES} <= {text.text for text in picture.iterfind(".//{*}text")}


@pytest.mark.long
def test_the_default_is_the_winner_on_real_outcomes(tmp_path):
    figures = run_study("active-learning", Bench(SHARED_DATA, work=tmp_path)).set_index("what")
    assert figures["value"].filter(like="all outcomes").idxmax() == f"all outcomes: {DEFAULT}"


def test_an_outcome_with_few_meetings_gets_a_shorter_curve():
    runs = np.random.default_rng(0).random((3, 10))
    picture = ElementTree.fromstring(_plot({"many": {"random": runs}, "few": {"random": runs[:, :4]}}))
    assert [len(line.get("points").split()) for line in picture.iterfind(".//{*}polyline")] == [10, 4]
