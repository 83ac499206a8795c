import numpy as np
import pytest

from teamlens import Progress
from teamlens.quality import network
from teamlens.quality.blocks import WORDS, Block, Sample, counted
from teamlens.quality.design import DesignMatrix
from teamlens.quality.folds import holdout, team_folds
from teamlens.quality.linear import fit_ridge
from teamlens.quality.measures import above_median
from teamlens.quality.methods import Method, tuned
from teamlens.quality.training import fit_predictor
from teamlens.stats import auroc


def numbers(values, outcome, teams=None):
    names = np.array([f"x{at}" for at in range(values.shape[1])], object)
    return Sample(
        [Block("x", "log", "amounts", names, values)], outcome, np.arange(len(values)) if teams is None else teams
    )


@pytest.mark.parametrize("seed", range(10))
def test_folds_test_every_row_once_and_never_split_a_team(seed):
    rng = np.random.default_rng(seed)
    sample = numbers(np.zeros((90, 1)), rng.normal(size=90), rng.integers(6 + 3 * seed, size=90))
    folds = team_folds(sample, 5, seed)
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(90))
    for learn, test in [*folds, holdout(sample, seed)]:
        assert len(test)
        assert not set(sample.teams[learn]) & set(sample.teams[test])
    assert abs(len(set(sample.teams[holdout(sample, seed)[1]])) - len(set(sample.teams)) / 3) < 1


def test_knowing_which_team_it_is_earns_no_skill():
    rng, teams = np.random.default_rng(0), np.repeat(np.arange(30), 6)
    sample = numbers(rng.normal(size=(30, 40))[teams], rng.normal(size=30)[teams], teams)
    assert "no better than chance" in fit_predictor([sample], "ridge", Progress()).doubt


@pytest.mark.parametrize(
    ("values", "high"), [([0, 1, 1, 1], [0, 1, 1, 1]), ([0, 0, 0, 1], [0, 0, 0, 1]), ([4, 1, 9, 2], [1, 0, 1, 0])]
)
def test_a_number_is_split_at_its_median_and_yes_or_no_stays_as_it_is(values, high):
    assert above_median(np.array(values)).tolist() == high


def test_one_wild_unit_cannot_carry_a_prediction_beyond_what_was_seen():
    counts = np.arange(20)
    values, names = counted([["click"] * count for count in (*counts, 5000)])
    sample = Sample([Block("events", "log", "terms", names, values)], np.append(counts, 0.0), np.arange(21))
    member, wild = Method(fit_ridge).fit(sample.take(counts)), sample.take(np.array([20])).blocks
    assert member.predict(wild, 1).tolist() == [19]
    assert member.usual + sum(next(member.explain(wild, 1)).values()) == pytest.approx(19)


def test_words_that_stand_in_for_each_other_become_one_term():
    rng = np.random.default_rng(0)
    rows = []
    for _ in range(120):
        metal, colours = rng.choice(["iron", "zinc", "lead"]), rng.choice(["red", "blue"], rng.integers(1, 4))
        rows.append({term for word in (metal, *colours) for term in (word, f"the {word}", f"{word} one")})
    rows = [row | {"red", "blue", "the red", "the blue"} if at % 2 else row for at, row in enumerate(rows)]
    values, names = counted(rows)
    design = DesignMatrix.fit(Sample([Block(WORDS, "dialogue", "terms", names, values)], np.zeros(120), np.arange(120)))
    assert design.stand_ins == dict.fromkeys(("iron", "lead", "zinc"), "iron/lead/zinc")
    assert "the iron/lead/zinc" in design.parts[0].names


@pytest.mark.parametrize("dropout", [0.0, 0.3])
def test_the_networks_gradients_are_those_of_its_loss(dropout):
    rng = np.random.default_rng(0)
    layers = [(rng.normal(size=shape), rng.normal(size=shape[1])) for shape in ((4, 6), (6, 5), (5, 1))]
    inputs, outcome = rng.normal(size=(7, 4)), rng.normal(size=7)

    def loss():
        return np.mean(
            (network._activations(layers, inputs, dropout, np.random.default_rng(1))[-1][:, 0] - outcome) ** 2
        )

    slopes = network.gradients(layers, inputs, outcome, dropout, np.random.default_rng(1))
    for array, slope in zip((array for layer in layers for array in layer), slopes, strict=True):
        step, before = 1e-7 * rng.normal(size=array.shape), loss()
        array += step
        assert loss() - before == pytest.approx((slope * step).sum(), rel=1e-3)


def test_the_network_learns_what_no_line_can_and_its_shapley_values_say_why(monkeypatch):
    assert len(network.GRID) == 18
    monkeypatch.setattr(network, "GRID", [((1,), 0.5), ((64, 32), 0.05)])
    values = np.random.default_rng(0).normal(size=(600, 4))
    sample = numbers(values, values[:, 0] * values[:, 1])
    learn, test = holdout(sample)
    method, held = tuned("network", sample.take(learn), Progress()), sample.take(test)
    assert method.setting == "64-32, dropout 0.05"
    member = method.fit(sample.take(learn))
    predicted, high = member.predict(held.blocks, len(held)), above_median(held.outcome)
    assert auroc(high, predicted) > 0.9
    assert auroc(high, fit_ridge(sample.take(learn)).predict(held.blocks, len(held))) < 0.65
    moves = list(member.explain(held.blocks, len(held)))
    assert [member.usual + sum(moved.values()) for moved in moves] == pytest.approx(predicted.tolist(), abs=1e-4)
    sizes = np.abs([list(moved.values())[:4] for moved in moves]).mean(axis=0)
    assert sizes[:2].min() > 3 * sizes[2:].max()
