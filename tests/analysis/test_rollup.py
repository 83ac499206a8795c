import numpy as np
import pandas as pd
import pytest

from teamlens.analysis.rollup import level, polarity_label, reference, roll_up, window_polarity
from teamlens.course.cps import FACET_KEYS, SUBFACETS
from teamlens.course.records import Estimate
from teamlens.course.utterances import SCORE_COLUMNS


def scored(lines=40, **columns):
    return pd.DataFrame({"text": ["one two three four five"] * lines, **dict.fromkeys(SCORE_COLUMNS, 0.0), **columns})


def test_length_narrows_the_interval_and_leaves_the_value():
    short = scored(negotiation=np.random.default_rng(0).random(40))
    brief, long = (roll_up(table)["negotiation"] for table in (short, pd.concat([short] * 10)))
    assert long.value == pytest.approx(brief.value)
    assert brief.low < long.low < long.value < long.high < brief.high


def test_one_line_is_not_certain():
    estimate = roll_up(scored(1, negotiation=0.5))["negotiation"]
    assert estimate.high - estimate.low > 0.5


def test_reverse_coded_indicators_lower_their_subfacet():
    calm, rough = roll_up(scored(gives_reasons=0.3)), roll_up(scored(gives_reasons=0.3, rude=0.2, unfocused=0.1))
    assert (calm["responds_to_others"].value, rough["responds_to_others"].value) == pytest.approx((0.3, 0.1))
    assert (calm["fulfils_roles"].value, rough["fulfils_roles"].value) == pytest.approx((1, 0.9))


def test_what_was_not_measured_is_absent():
    assert roll_up(scored(**dict.fromkeys(SCORE_COLUMNS, np.nan))) == roll_up(scored().iloc[:0]) == {}
    keys = {*FACET_KEYS, *(subfacet.key for subfacet in SUBFACETS), "sentiment_score", "sentiwordnet"}
    assert set(roll_up(scored(interrupts=np.nan))) == keys
    assert all(reference(key)[0] < reference(key)[1] for key in keys)


def test_a_level_needs_evidence():
    low, high = reference("negotiation")

    def judged(value, margin=0.01, lines=200):
        return level("negotiation", Estimate(value=value, low=value - margin, high=value + margin, lines=lines))

    assert [judged(low - 0.05), judged((low + high) / 2), judged(high + 0.05)] == ["low", "typical", "high"]
    assert judged(low - 0.05, margin=0.2) == "typical"
    assert judged(low - 0.05, lines=10) is None


def test_window_polarity_tells_windows_apart_whatever_their_length():
    windows = [scored(sentiwordnet=score) for score in (-0.05, 0.045, 0.2)]
    assert [polarity_label(window_polarity(window)) for window in windows] == ["negative", "neutral", "positive"]
    assert window_polarity(pd.concat([windows[1]] * 5)) == pytest.approx(window_polarity(windows[1]))
    assert window_polarity(scored(sentiwordnet=np.nan)) is None
