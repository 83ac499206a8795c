import numpy as np
import pandas as pd

from teamlens.eval.figures import calibration_error, measured, share

RNG = np.random.default_rng(0)
CHANCES = RNG.random((2000, 3)).round(1)
TRUTH = (RNG.random((2000, 3)) < CHANCES).astype(float)


def test_calibration_error():
    assert (
        calibration_error(TRUTH[:, 0], CHANCES[:, 0]) < 0.04 < 0.2 < calibration_error(TRUTH[:, 0], CHANCES[:, 0] / 2)
    )


def test_intervals_resample_teams_and_not_lines():
    marked = np.repeat([0, 1, 0, 1], 50)
    few, many = (measured("", share, marked, marked, pd.Series(np.arange(200) // size), "") for size in (50, 1))
    assert few.value == many.value == 0.5
    assert few.high - few.low > 3 * (many.high - many.low)
    assert np.isnan(measured("", share, marked, marked, pd.Series(np.zeros(200)), "").low)
