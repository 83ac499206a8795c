import random

import pytest
from scipy.stats import binom

from teamlens.analysis.chance import at_most


def test_it_agrees_with_scipy_from_no_trials_to_a_day_of_talk():
    draw = random.Random(0)
    for trials in (0, 1, 2, 7, 40, 600, 20_000):
        for _ in range(5):
            chance = draw.uniform(0.002, 0.998)
            successes = draw.choice([0, trials, round(trials * chance), draw.randint(0, trials)])
            assert at_most(successes, trials, chance) == pytest.approx(binom.cdf(successes, trials, chance), abs=1e-8)
