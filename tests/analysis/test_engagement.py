import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from teamlens.analysis.engagement import measure_windows
from teamlens.analysis.meeting import analyse
from teamlens.course.intake import Meeting
from tests.support.courses import scored, talk

LINES = scored(talk(lines=360))
"""Half an hour, of which nine tenths are talk."""


def spans(*rows, columns=("head", "face")):
    return pd.DataFrame(rows, columns=["start", "end", *columns], dtype=float)


def test_with_no_recording_the_index_is_the_polarity():
    for window in measure_windows(LINES, 900):
        assert window.engagement == pytest.approx((window.parts["polarity"] + 1) / 2)
        assert window.basis == ["polarity"]
        assert [window.parts[part] for part in ("voice", "head", "face")] == [None] * 3
        assert window.coverage == {"polarity": pytest.approx(0.9, abs=0.01), "voice": None, "head": None, "face": None}


def test_the_index_is_the_mean_of_four_parts_each_weighted_by_time():
    seen = spans((0, 300, 1, 0.5, 1), (300, 1200, 0.4, np.nan, np.nan), columns=("head", "face", "neutral"))
    first, second = measure_windows(LINES, 900, [seen, spans((0, 1800, 0.8), columns=["voice"])])
    assert (first.parts["head"], first.parts["face"], first.parts["voice"]) == pytest.approx((0.6, 0.5, 0.8))
    assert (first.coverage["head"], first.coverage["face"]) == pytest.approx((1, 1 / 3))
    assert first.engagement == pytest.approx(((first.parts["polarity"] + 1) / 2 + 0.6 + 0.5 + 0.8) / 4)
    assert (first.expressions, second.expressions) == ({"neutral": 1}, {})
    assert (second.parts["face"], second.coverage["face"], second.basis) == (None, 0, ["polarity", "voice", "head"])


def test_a_camera_that_is_off_does_not_lower_the_index():
    off = measure_windows(LINES, 900, [spans((0, 1800, np.nan, np.nan))])
    assert [w.engagement for w in off] == [w.engagement for w in measure_windows(LINES, 900)]


def test_a_glimpse_is_shown_but_does_not_move_the_index():
    window = measure_windows(LINES, 900, [spans((0, 10, 0, 0))])[0]
    assert (window.parts["head"], window.basis) == (0, ["polarity"])
    assert window.engagement == measure_windows(LINES, 900)[0].engagement


def test_a_silent_stretch_is_a_window_only_if_something_was_seen():
    lines = scored(talk(lines=540))
    lines = lines[(lines["start"] < 900) | (lines["start"] >= 1800)]
    assert len(measure_windows(lines, 900)) == len(measure_windows(lines, 900, [spans((0, 2700, np.nan, np.nan))])) == 2
    silent = measure_windows(lines, 900, [spans((0, 2700, 0.9, 0.5))])[1]
    assert (silent.parts["polarity"], silent.basis, silent.engagement) == (None, ["head", "face"], pytest.approx(0.7))


def test_an_untimed_transcript_takes_the_whole_recording():
    [window] = measure_windows(
        LINES.assign(start=np.nan, end=np.nan), 900, [spans((0, 60, 1, 1), (60, 120, 0, np.nan))]
    )
    assert (window.parts["head"], window.coverage["face"], window.coverage["polarity"]) == (0.5, 0.5, None)


def test_a_meetings_index_never_mixes_windows_of_different_parts():
    lines = scored(talk(lines=540))
    analysis = analyse(Meeting(team="T", name="m"), lines, lines[:0], signals=[spans((0, 1800, 1, 1))])
    assert analysis.basis == ["polarity", "head", "face"]
    assert analysis.engagement == pytest.approx(np.mean([window.engagement for window in analysis.windows[:2]]))
    assert analysis.levels == analyse(Meeting(team="T", name="m"), lines, lines[:0]).levels


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.floats(0.5, 900), st.one_of(st.just(np.nan), st.floats(0, 1))), min_size=1, max_size=8))
def test_cutting_spans_in_two_changes_nothing(pieces):
    edges = np.cumsum([0, *(length for length, _ in pieces)])
    whole = [(edges[n], edges[n + 1], value) for n, (_, value) in enumerate(pieces)]
    halves = [row for a, b, value in whole for row in ((a, (a + b) / 2, value), ((a + b) / 2, b, value))]
    one, other = (measure_windows(LINES, 900, [spans(*rows, columns=["voice"])]) for rows in (whole, halves))
    for first, second in zip(one, other, strict=True):
        assert first.parts == pytest.approx(second.parts)
        assert 0 <= first.engagement <= 1 and 0 <= first.coverage["voice"] <= 1
