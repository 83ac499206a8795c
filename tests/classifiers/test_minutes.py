import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from teamlens.classifiers.minutes import model as minutes
from teamlens.classifiers.minutes.clarity import Citation, clarities
from teamlens.classifiers.minutes.fillers import fluent_parts, trim
from teamlens.classifiers.minutes.inputs import Inputs
from teamlens.classifiers.minutes.remarks import LONGEST, Remarks, cut_line
from teamlens.classifiers.minutes.stretches import best_stretches, stretches
from teamlens.course.minutes import CLEAR
from tests.support.courses import TALK

WORDS = st.sampled_from(["Um,", "uh", "so", "and", "yeah.", "motor", "the", "Okay", "-5", "é", "...", "well", "w-"])


@settings(derandomize=True)
@given(st.lists(WORDS, min_size=1, max_size=120))
def test_whatever_is_cut_from_a_line_stands_in_it_unchanged(words):
    line = " ".join(words)
    parts = list(cut_line(line))
    assert " ".join(parts) == line
    assert max(len(part.split()) for part in parts) <= LONGEST
    assert trim(line)
    assert all(part in line for part in (trim(line), *fluent_parts(trim(line))))


@pytest.mark.parametrize(
    ("said", "quoted"),
    [
        ("Um, so we go with uh rubber, yeah.", ["we go with", "rubber"]),
        ("I'll I'll take the map.", ["I'll take the map."]),
        ("So far the umbrella is a well-made one", ["So far the umbrella is a well-made one"]),
    ],
)
def test_only_hesitations_and_stammers_are_left_out(said, quoted):
    assert fluent_parts(trim(said)) == quoted


def test_a_name_is_told_from_the_word_and_a_shared_one_means_nobody():
    texts = ["Will, can you do it?", "Will it work?", "ask josé then", "Sam knows."]
    lines = pd.DataFrame({"speaker": ["Will Ames", "José Paz", "Sam Lee", "Sam Roe"], "text": texts}, range(1, 5))
    assert Remarks.of(lines).named == [["Will Ames"], [], ["José Paz"], []]


def test_a_whole_sentence_is_clear_and_a_broken_one_is_not():
    texts = ["We could mount the motor under the rear axle.", "we could we the mount it on the", "that one then"]
    whole, *broken = clarities([Citation(text, "idea", 0.9) for text in texts])
    assert whole >= CLEAR > max(broken)


def test_a_point_is_cut_from_the_talk_around_it_and_rated_above_a_muddle():
    point = "we should use steel because the frame has to carry forty kilos"
    lines = [f"um, yeah, so, {point}. and, uh, yeah", "and it was that you were the one with it on the other thing"]
    options = {n: stretches(line, line) for n, line in enumerate(lines)}
    found = {n: (one.text, chance) for n, one, chance in best_stretches(options, 2)}
    assert found[0][0].rstrip(".") == point
    assert found[0][1] > 0.5 > 0.25 > found.get(1, ("", 0))[1]


@pytest.mark.parametrize(
    "line",
    ["Yes, that is fine.", "the frame has to carry all of the...", "if we made the fr if we made the frame of steel"],
)
def test_what_is_short_unfinished_or_begun_again_is_no_stretch(line):
    assert line not in [one.text for one in stretches(line, line)]


def test_a_long_meeting_is_scored_the_same_in_pieces(monkeypatch):
    model = minutes.load_minutes_model()
    tokens = model.vectors.tokens(TALK * 12)
    inputs = Inputs(tokens, np.random.default_rng(0).random((len(tokens), 508), np.float32))
    whole = model.predict(inputs)
    monkeypatch.setattr(minutes, "_PIECE", 50)
    np.testing.assert_allclose(model.predict(inputs)["task"], whole["task"], atol=1e-4)
