"""Everything here is simulated."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.regression.linear_model import OLS

from teamlens.course.cps import FACET_KEYS, SUBFACETS
from teamlens.course.errors import TeamLensError
from teamlens.eval.simulated import one_experiment, one_model
from teamlens.store.experiment import Arm
from teamlens.studies.assignment import draw
from teamlens.studies.contrasts import compare_arms
from teamlens.studies.factors import factor_analysis
from teamlens.studies.mixed import correlate, fit_clustered, fit_mixed
from teamlens.studies.simulation import nested
from teamlens.studies.subfacets import confirm

TEAM = np.repeat(range(10), 4)


def covered(fits, truth):
    return np.mean([fit.low <= truth <= fit.high for fit in fits])


@pytest.mark.parametrize("slope", [0, 0.5])
def test_the_mixed_model_recovers_the_planted_slope_or_its_absence(slope):
    rng = np.random.default_rng(0)
    fits = [one_model(rng, 10, 0.3, slope) for _ in range(60)]
    assert np.mean([fit.estimate for fit in fits]) == pytest.approx(slope, abs=0.06)
    assert covered(fits, slope) >= 0.88
    found = np.mean([fit.p < 0.05 for fit in fits])
    assert found > 0.6 if slope else found <= 0.12


def test_a_predictor_of_whole_teams_gets_the_exact_test_of_their_means():
    rng = np.random.default_rng(1)
    x, y = rng.normal(size=10), nested(rng, TEAM, 0.6)
    fit, exact = fit_mixed(y, x[TEAM, None], TEAM), stats.linregress(x, y.reshape(10, 4).mean(axis=1))
    assert fit.status == "ok"
    assert (fit.estimate, fit.se, fit.df, fit.p) == pytest.approx(
        (exact.slope, exact.stderr, 8, exact.pvalue), rel=2e-3
    )


def test_a_predictor_within_teams_gets_the_degrees_of_freedom_within_them():
    y = nested(np.random.default_rng(1), TEAM, 0.6)
    assert fit_mixed(y, np.tile([-1.0, 0, 0, 1], 10)[:, None], TEAM).df == pytest.approx(40 - 10 - 1)


def test_uneven_teams_get_what_lme4_and_pbkrtest_give():
    """The figures are from `lmer(y ~ x + c + (1 | team))`, `vcovAdj` and `get_Lb_ddf` (lme4 2.0.6, pbkrtest 0.5.5)."""
    team, n = np.repeat(range(7), [2, 5, 3, 4, 6, 2, 3]), np.arange(25)
    x, c = np.sin(n * n) + np.cos(2 * team), np.cos(n * 1.7)
    fit = fit_mixed(0.4 * x + 0.3 * c + 0.7 * np.sin(team * team + 1) + np.sin(n**3), np.column_stack([x, c]), team)
    assert (fit.estimate, fit.se, fit.df) == pytest.approx((0.1179149, 0.2284978, 21.8390951), rel=1e-4)


def test_each_kind_of_bad_fit_is_named():
    rng = np.random.default_rng(2)
    x, y = rng.normal(size=(40, 1)), nested(rng, TEAM, 0.6)
    means = y.reshape(10, 4).mean(axis=1)[TEAM]
    singular = fit_mixed(y - means, x, TEAM)
    assert (singular.status, singular.icc) == ("singular", 0)
    assert singular.estimate == pytest.approx(stats.linregress(x[:, 0], y - means).slope, abs=1e-3)
    stopped = fit_mixed(y, x, TEAM, iterations=1)
    assert stopped.status == "did not converge"
    assert np.isnan(stopped.estimate)
    assert fit_mixed(means, x, TEAM)[::3][:2] == ("team means", 8)
    assert "follows from the others" in fit_mixed(y, np.hstack([x, 2 * x]), TEAM).why
    assert "follows exactly" in fit_mixed(3 * x[:, 0], x, TEAM).why
    assert "facet is constant" in fit_mixed(y, 0 * x, TEAM).why
    assert "3 teams" in fit_mixed(y[:12], x[:12], TEAM[:12]).why


@pytest.mark.parametrize("effect", [0, 1.5])
def test_the_experiment_recovers_the_planted_effect_or_its_absence(effect):
    rng = np.random.default_rng(0)
    fits = [one_experiment(rng, 12, [Arm.NONE, Arm.BOTH], effect)[0] for _ in range(150)]
    assert np.mean([fit.estimate for fit in fits]) == pytest.approx(effect, abs=0.1)
    assert covered(fits, effect) >= 0.91
    found = np.mean([fit.p < 0.05 for fit in fits])
    assert found > 0.75 if effect else found <= 0.09


def test_two_equal_arms_are_compared_as_by_a_t_test_of_the_teams():
    means, arms = pd.Series([1.0, 2, 4, 3, 7, 9]), pd.Series([Arm.NONE] * 3 + [Arm.TEAM] * 3, dtype=object)
    fit, exact = compare_arms(means, arms, means.to_frame()[[]])["team vs none"], stats.ttest_ind(means[3:], means[:3])
    assert (fit.low, fit.high, fit.df) == pytest.approx((*exact.confidence_interval(), 4))
    with pytest.raises(TeamLensError, match="cannot be told from the arms"):
        compare_arms(means, arms, pd.DataFrame({"section": [0, 0, 0, 1, 1, 1]}))


def test_with_a_covariate_the_error_is_hc2_and_the_degrees_of_freedom_follow_their_definition():
    rng, arms = np.random.default_rng(0), pd.Series([*Arm] * 3 + [Arm.NONE], dtype=object)
    pretest, means = pd.DataFrame({"pretest": rng.normal(size=13)}), pd.Series(rng.normal(size=13))
    fit = compare_arms(means, arms, pretest)["both vs none"]
    design, contrast = np.column_stack([*(arms == arm for arm in Arm), pretest]), np.array([-1, 0, 0, 1, 0])
    assert fit.se == pytest.approx(OLS(means, design).fit(cov_type="HC2").t_test(contrast).sd.item())
    residual = np.eye(13) - design @ np.linalg.pinv(design)
    roots = np.linalg.svd(residual * (contrast @ np.linalg.pinv(design)) / np.sqrt(residual.diagonal()))[1] ** 2
    assert fit.df == pytest.approx(roots.sum() ** 2 / (roots**2).sum())


def test_each_kind_of_feedback_has_its_own_effect():
    arms = pd.Series([*Arm] * 2, dtype=object)
    means = pd.Series([4.0 * arm.gets("team") + 2 * arm.gets("individual") for arm in arms]) + np.repeat([1, -1], 4)
    estimates = {name: fit.estimate for name, fit in compare_arms(means, arms, means.to_frame()[[]]).items()}
    assert estimates == pytest.approx(
        {"team vs none": 4, "individual vs none": 2, "both vs none": 6, "any vs none": 4}
        | {"with vs without team": 4, "with vs without individual": 2}
    )


def test_a_draw_is_balanced_repeatable_and_fair():
    teams, seen = [f"Team {n}" for n in range(9)], Counter()
    for seed in range(400):
        first = draw(teams, list(Arm), seed)
        late = draw(["Late 1", "Late 2"], list(Arm), seed, first.values())
        assert first == draw(reversed(teams), list(Arm), seed)
        assert sorted(Counter((first | late).values()).values()) == [2, 3, 3, 3]
        seen.update((first | late).items())
    assert len(seen) == 11 * 4
    assert stats.chisquare(list(seen.values())).pvalue > 0.001


def test_a_correlation_allows_for_teammates_being_alike():
    rng = np.random.default_rng(0)
    pairs = [[pd.Series(nested(rng, TEAM, 0.8)) for _ in "ab"] for _ in range(100)]
    found = [correlate(a, b, pd.Series(TEAM)) for a, b in pairs]
    assert found[0]["r"] == pytest.approx(pairs[0][0].corr(pairs[0][1]))
    assert np.mean([one["low"] < 0 < one["high"] for one in found]) >= 0.89
    assert np.mean([stats.pearsonr(a, b).pvalue > 0.05 for a, b in pairs]) < 0.85


def test_the_factor_analysis_finds_planted_facets_and_none_in_noise():
    rng, facets = np.random.default_rng(0), [key for key in FACET_KEYS for _ in range(3)]
    noise = pd.DataFrame(rng.normal(size=(300, 9)), columns=list("abcdefghi"))
    loadings, fit = factor_analysis(noise + np.repeat(rng.normal(size=(300, 3)), 3, axis=1), facets)
    assert loadings[list(FACET_KEYS)].idxmax(axis=1).tolist() == facets
    assert fit["factors_supported"] == 3
    assert min(fit[f"congruence_{key}"] for key in FACET_KEYS) > 0.95
    assert fit["p_grouping"] < 0.01
    fit = factor_analysis(noise, facets)[1]
    assert fit["factors_supported"] == 0
    assert fit["p_grouping"] > 0.05


def test_the_test_of_fit_accepts_planted_subfacets_and_rejects_their_rivals():
    rng, keys = np.random.default_rng(0), [subfacet.key for subfacet in SUBFACETS for _ in range(3)]
    rates = pd.DataFrame(rng.normal(size=(400, 18)) + np.repeat(rng.normal(size=(400, 6)), 3, axis=1)).add_prefix("=~ ")
    (six, three, one), loadings = confirm(rates, dict(zip(rates.columns, keys, strict=True)))
    assert [(fit["df"], fit["status"]) for fit in (six, one)] == [(120, "ok"), (135, "ok")]
    assert six["cfi"] > 0.97 > 0.7 > three["cfi"] > one["cfi"]
    assert six["p"] > 0.01 > three["p"]
    assert [abs(row["loading"]) for row in loadings] == pytest.approx([0.5**0.5] * 18, abs=0.12)


def test_the_logistic_interval_holds_where_teams_differ():
    rng, found = np.random.default_rng(0), []
    team = np.repeat(range(12), 4)
    for _ in range(60):
        y, x = nested(rng, team, 0.5) > 0, nested(rng, team, 0.5)
        found.append(fit_clustered(y.astype(float), x[:, None], team, logistic=True).p)
    assert np.mean(np.array(found) > 0.05) >= 0.9
