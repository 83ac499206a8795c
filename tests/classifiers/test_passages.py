import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from teamlens.classifiers.models import SHIPPED
from teamlens.classifiers.passages import LONGEST, rebuild_passages
from teamlens.classifiers.scoring import score_passages, score_utterances
from teamlens.eval.recutting import RECUTTINGS, short_cues
from tests.support.courses import TALK
from tests.support.talk import talk


def passages(table):
    return rebuild_passages(table, SHIPPED / "boundaries.json")


def meeting(turns):
    return talk(
        *[(who, " ".join(TALK[n] for n in said), 20 * at, 20 * at + 18) for at, (who, said) in enumerate(turns)]
    )


@pytest.mark.parametrize("recut", RECUTTINGS.values())
@settings(derandomize=True, max_examples=15, deadline=None)
@given(st.lists(st.tuples(st.sampled_from("ABC"), st.lists(st.integers(0, 10), min_size=1, max_size=6)), min_size=1))
def test_passages_hold_every_word_once_however_the_talk_was_written_down(recut, turns):
    table = meeting(turns)
    found = passages(table)
    assert " ".join(found["said"]) == " ".join(table["text"])
    assert found["text"].str.count(" ").max() < LONGEST
    pd.testing.assert_frame_equal(passages(recut(table))[["speaker", "text"]], found[["speaker", "text"]])


@pytest.mark.parametrize("recut", RECUTTINGS.values())
def test_their_scores_stay_too(recut):
    table = meeting([("ABC"[n % 3], [n % 11, (3 * n) % 11]) for n in range(12)])
    before, after = (score_passages(one).table[["negotiation", "rude", "distress"]] for one in (table, recut(table)))
    pd.testing.assert_frame_equal(before, after, atol=1e-3)


def test_a_turn_goes_on_under_a_murmur_but_ends_at_a_reply():
    found = passages(talk(("A", "We could mount it", 0, 2), ("B", "Mm-hm.", 1, 1.4), ("A", "under the axle.", 2, 3)))
    assert list(zip(found["said"], found["rows"], strict=True)) == [
        ("We could mount it under the axle.", (0, 2)),
        ("Mm-hm.", (1,)),
    ]
    assert len(passages(talk(("A", "Steel?", 0, 2), ("B", "No.", 2, 2.2), ("A", "Wood, then.", 2.2, 3)))) == 3


@pytest.mark.parametrize("seed", range(5))
def test_people_who_speak_over_each_other_have_the_same_passages_in_short_cues(seed):
    random, lines = np.random.default_rng(seed), []
    for speaker in "ABC":
        edges = random.uniform(0.5, 9, 20).cumsum().round(2).reshape(-1, 2)
        lines += [(speaker, TALK[random.integers(len(TALK))], start, end) for start, end in edges]
    table = talk(*sorted(lines, key=lambda line: line[2]))
    pd.testing.assert_frame_equal(
        passages(short_cues(table))[["speaker", "text"]], passages(table)[["speaker", "text"]]
    )


@pytest.mark.parametrize("lines", [[], [("A", "")], [("A", "?!"), ("B", "👍")]])
def test_talk_with_no_words_has_no_passages(lines):
    assert score_passages(talk(*lines)).table.empty


def test_a_cue_cut_in_mid_sentence_is_scored_by_its_sentence():
    whole = meeting([("AB"[n % 2], [n]) for n in range(11)])
    cues = score_utterances(short_cues(whole))
    reason = cues[(cues["start"] >= 20) & (cues["start"] < 40)]
    assert len(reason) == 2
    assert np.all(reason["gives_reasons"] > 0.5)
    assert cues["text"].tolist() == short_cues(whole)["text"].tolist()
