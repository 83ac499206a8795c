"""Which frames are looked at, and how sightings become group figures. No model is needed."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from teamlens.media.faces import EXPRESSIONS
from teamlens.media.faces.parts import group_spans, live_faces
from teamlens.media.faces.plan import Sampling, plan_looks
from teamlens.media.faces.tiles import COLUMNS


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.integers(1, 1500), st.sampled_from([1, 12, 25]), st.integers(1, 5000))
def test_looks_cover_a_video_whatever_its_key_frames(seconds, fps, key_every):
    numbers = np.arange(seconds * fps)
    pace = Sampling.of(seconds)
    looks = plan_looks(numbers / fps, numbers % key_every == 0, pace)
    times = np.array([look.time for look in looks])
    assert times[0] == 0
    assert np.diff(times).min(initial=np.inf) >= 0.9 * pace.shortest - 1e-9
    assert np.diff([*times, seconds]).max() <= pace.reach
    assert all(
        look.key == look.packet // key_every * key_every == look.later // key_every * key_every for look in looks
    )


@pytest.mark.parametrize("key_seconds", [1, 5, 10, 30])
def test_little_of_a_long_recording_is_decoded(key_seconds):
    numbers = np.arange(7200 * 25)
    looks = plan_looks(numbers / 25, numbers % (25 * key_seconds) == 0, Sampling.of(7200))
    assert all(look.packet == look.key for look in looks)
    assert sum(look.later - look.key + 1 for look in looks) < 0.11 * len(numbers)


def test_frames_shown_before_their_key_frame_or_never_are_not_chosen():
    times = np.array([np.nan, 0, 1, 4, 2, 3, 5])
    looks = plan_looks(times, np.array([1, 0, 0, 1, 0, 0, 0], bool), Sampling.of(5))
    assert [(look.key, look.packet) for look in looks] == [(0, 1), (0, 2), (3, 3), (3, 6)]
    assert plan_looks(np.zeros(0), np.zeros(0, bool), Sampling.of(0)) == []


def sitter(pitches, first=0, expression="neutral", wall=100, **others):
    usual = {"x": 0.3, "y": 0.3, "size": 0.1, "pixels": 100, "yaw": 0, "stir": 0.2, "change": 0.2, "room": 99}
    rows = pd.DataFrame({"time": 5.0 * (first + np.arange(len(pitches))), "pitch": pitches, **usual, **others})
    return rows.assign(expression=EXPRESSIONS.index(expression)).reindex(columns=COLUMNS, fill_value=wall)


def figures(*sitters):
    seen = pd.concat(sitters).sort_values("time", kind="stable").reset_index(drop=True).astype(float)
    times = np.arange(0, seen["time"].max() + 1, 5)
    return group_spans(live_faces(seen, times, 1), times, 30, times[-1] + 5, times[-1] + 5)


@pytest.mark.parametrize("camera", [-15, 0, 15])
def test_a_head_is_judged_against_its_own_tile(camera):
    spans = figures(sitter([camera] * 7 + [camera - 14] * 3), sitter([5] * 10, x=0.7))
    assert spans["head"].tolist() == [1] * 7 + [0.5] * 3


def test_a_head_that_is_mostly_down_is_not_taken_for_level():
    assert figures(sitter([0] * 3 + [-14] * 7))["head"].tolist() == [1] * 3 + [0] * 7


def test_looking_up_now_and_then_does_not_lower_the_rest():
    assert (figures(sitter([0] * 7 + [15] * 3))["head"] == 1).all()


def test_speakers_who_share_a_place_keep_their_own_baselines():
    spans = figures(sitter([5] * 6), sitter([-12] * 6, first=6, wall=200), sitter([-12] * 2, first=12))
    assert spans["head"].tolist() == [1] * 12 + [0] * 2


@pytest.mark.parametrize("lowered", [{"wall": 130}, {"wall": 220, "room": 0}], ids=["brighter", "cluttered"])
def test_a_head_that_sinks_stays_in_its_tile(lowered):
    spans = figures(sitter([0] * 6), sitter([-14] * 4, first=6, y=0.35, **lowered))
    assert spans["head"].tolist() == [1] * 6 + [0] * 4


def test_expressions_come_from_level_heads_only():
    spans = figures(sitter([0] * 6, expression="happy"), sitter([-14] * 3, first=6, expression="sad"))
    assert spans["face"].tolist()[:6] == [1] * 6
    assert spans.loc[6:, ["face", *EXPRESSIONS]].isna().all(axis=None)


def test_the_face_part_weighs_the_group():
    spans = figures(sitter([0] * 4, expression="happy"), sitter([0] * 4, expression="sad", x=0.7))
    assert spans.loc[0, ["face", "happy", "sad", "neutral", "people"]].tolist() == [0.625, 0.5, 0.5, 0, 2]


def test_a_head_turned_aside_is_present_but_not_judged():
    spans = figures(sitter([0] * 4), sitter([-14] * 2, first=4, yaw=45))
    assert spans["people"].tolist() == [1] * 6
    assert spans["head"].isna().tolist() == [False] * 4 + [True] * 2


def test_a_picture_that_is_nudged_once_stays_a_picture():
    jolt = [0, 0, 0, 0.5, 0, 0, 0]
    assert figures(sitter([0] * 7, stir=np.roll(jolt, -1), change=jolt))["head"].isna().all()
