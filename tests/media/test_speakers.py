"""Who spoke, on made-up embeddings and words, so that no model is needed."""

import numpy as np
import pandas as pd
import pytest

from teamlens.eval.speech_speakers import agreement
from teamlens.media.speech import Transcription, participant_tracks
from teamlens.media.speech.lines import into_lines, label_words, words_match_voices
from teamlens.media.speech.speakers import group_voices
from teamlens.media.speech.tracks import echoed
from teamlens.media.speech.voices import Voices
from teamlens.media.speech.vtt import as_vtt
from teamlens.media.speech.words import TimedWord, within_speech
from teamlens.readers.single import read_file


def meeting(shares, seed, turns=60):
    rng = np.random.default_rng(seed)
    who = np.repeat(rng.permutation(np.repeat(range(len(shares)), np.multiply(shares, turns).astype(int))), 8)
    people = 1.6 * rng.normal(size=256) + rng.normal(size=(len(shares), 256))
    embeddings = (people[who] + rng.normal(size=(len(who), 256))).astype(np.float32)
    return Voices(np.arange(len(who)) * 0.4, embeddings / np.linalg.norm(embeddings, axis=1, keepdims=True)), who


def spoken(text, start=0.0):
    return [TimedWord(start + n * 0.4, start + n * 0.4 + 0.4, f" {word}") for n, word in enumerate(text.split())]


@pytest.mark.parametrize("seed", range(4))
def test_a_dominant_speaker_stays_whole_and_a_quiet_one_is_found(seed):
    voices, who = meeting([0.8, 0.15, 0.05], seed)
    grouping = group_voices(voices, 3)
    assert grouping.doubt == ""
    assert len(set(zip(who, grouping.fit.argmax(axis=1), strict=True))) == 3


@pytest.mark.parametrize(("told", "doubt"), [(4, "fewer"), (2, "more voices than 2"), (None, "not given")])
@pytest.mark.parametrize("seed", range(3))
def test_a_wrong_or_missing_number_is_never_trusted(seed, told, doubt):
    assert doubt in group_voices(meeting([0.5, 0.3, 0.2], seed)[0], told).doubt


def test_a_long_meeting_is_grouped_from_a_sample():
    voices, who = meeting([0.6, 0.37, 0.03], 0, turns=1500)
    assert len(set(zip(who, group_voices(voices, 3).fit.argmax(axis=1), strict=True))) == 3


def test_a_speaker_changes_between_sentences_and_not_for_one_stray_window():
    words = spoken("I think it is red. No it is blue.")
    fit = np.array([[0.9, 0.7]] * 5 + [[0.7, 0.9]] * 4)
    fit[2] = 0.7, 0.9
    lines = list(into_lines(words, label_words(words, np.arange(9) * 0.4 + 0.2, fit[:, ::-1])))
    assert lines == [("SPEAKER_01", 0, 2, "I think it is red."), ("SPEAKER_02", 2, 3.6, "No it is blue.")]


def test_a_voice_whose_words_were_missed_is_noticed():
    words, half_each = spoken("one two three four five six"), np.tile(np.eye(2), (5, 1))
    assert words_match_voices(words, list("AAABBB"), half_each)
    assert not words_match_voices(words, list("AAAAAB"), half_each)
    assert not words_match_voices(words, list("AAAAAA"), half_each)


def test_a_pause_is_not_talk():
    assert within_speech([TimedWord(1.9, 9.5, " So")], np.array([[0, 2], [9, 12]])) == [TimedWord(9, 9.5, " So")]
    words = spoken("ask Dr. Ray and") + spoken("then we go", 9)
    assert [line[3] for line in into_lines(words, ["A"] * 7)] == ["ask Dr. Ray and", "then we go"]


def test_words_on_two_tracks_at_once_are_noticed():
    text = "the red block is ten grams so the blue one is too"
    assert echoed({"A": spoken(text), "B": spoken(text, 0.1), "C": spoken(text, 30)}) == ["A", "B"]


@pytest.mark.parametrize(
    ("beside", "expected"),
    [
        (["video1111111.mp4", "video2222222.mp4"], ["audioAna11111111.m4a"]),
        (["week1.mp4", "week1.m4a"], ["audioAna11111111.m4a"]),
        (["week1.mp4", "week2.mp4"], []),
        (["video2222222.mp4", "audio1111111.m4a"], []),
    ],
)
def test_tracks_go_only_with_their_own_recording(tmp_path, beside, expected):
    (tmp_path / "Audio Record").mkdir()
    for name in [*beside, "Audio Record/audioAna11111111.m4a", "Audio Record/._audioAna11111111.m4a"]:
        (tmp_path / name).touch()
    assert [track.name for track in participant_tracks(tmp_path / beside[0])] == expected


@pytest.mark.parametrize("separated", [True, False])
def test_the_transcript_reads_back_as_written(tmp_path, separated):
    rows = [("Zoë <R&D>", 0.5, 2.0, "a --> b, x < 3 &amp; <v Eve>"), ("SPEAKER_02", 3599.9, 3601.25, "NOTE: 你好")]
    heard = Transcription(pd.DataFrame(rows, columns=["speaker", "start", "end", "text"]), separated, "en", [])
    (tmp_path / "a.vtt").write_text(as_vtt(heard), "utf-8")
    transcript = read_file(tmp_path / "a.vtt")
    assert ([tuple(line)[:4] for line in transcript.lines], transcript.separated) == (rows, separated)


def test_agreement_matches_labels_to_people_and_counts_the_rest():
    truth = [(0, 6, "Ana"), (6, 10, "Ben")]
    assert agreement(truth, [(0, 8, "z"), (8, 10, "a")]) == pytest.approx((0.8, 0.2), abs=0.005)
    assert agreement(truth, [(0, 10, "z")]) == pytest.approx((0.6, 0.4), abs=0.005)
