import json
import subprocess
import sys
from itertools import groupby

import numpy as np
import pytest

from teamlens.course.errors import TeamLensError
from teamlens.course.progress import Progress
from teamlens.eval.speech_clips import labelled_clips
from teamlens.eval.speech_speakers import agreement
from teamlens.media.checkpoint import Checkpoint
from teamlens.media.sound import RATE
from teamlens.media.speech import participant_tracks, transcribe, words
from teamlens.media.speech.whisper_files import whisper_folder
from teamlens.readers.single import read_transcript
from tests.media.sounds import CALL, decoded, encode, seconds
from tests.support.command import teamlens

pytestmark = pytest.mark.shared

UNPLUGGED = """
import sys
def refuse(event, _):
    if event in ("socket.connect", "socket.getaddrinfo"):
        raise SystemExit("It tried to connect.")
sys.addaudithook(refuse)
from teamlens.cli import main
main()
"""


def hear(path, settings, speakers=1, folder=None, progress=None, **more):
    return transcribe(
        path, settings, speakers=speakers, checkpoint=Checkpoint(folder), progress=progress or Progress(), **more
    )


def test_the_command_transcribes_a_call_with_no_connection(tmp_path, settings, recordings):
    whisper_folder(settings, Progress())
    out = tmp_path / "call.vtt"
    command = [sys.executable, "-c", UNPLUGGED, "transcribe", CALL, "--speakers", "2", "-o", out]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    lines = read_transcript(out)
    assert "originally from Chicago" in " ".join(lines["text"])
    assert set(lines["speaker"]) == {"SPEAKER_01", "SPEAKER_02"}
    found = list(lines[["start", "end", "speaker"]].itertuples(index=False))
    assert agreement(labelled_clips(recordings.parent)[CALL], found)[0] > 0.85
    assert list(tmp_path.iterdir()) == [out]


def test_the_command_refuses_before_it_works(tmp_path, recordings):
    for recording, out, cause in [
        (CALL, tmp_path / "a.txt", "ending in .vtt"),
        (CALL, tmp_path / "no" / "a.vtt", "does not exist"),
        (recordings / "classroom.preview.mp4", tmp_path / "a.vtt", "no audio track"),
    ]:
        done = teamlens("transcribe", recording, "-o", out)
        assert (done.returncode, cause in done.stderr) == (1, True)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("level", [0, 0.05])
def test_no_words_are_invented_in_silence_or_noise(tmp_path, settings, level):
    heard = hear(encode(tmp_path / "a.wav", np.random.default_rng(0).normal(0, level, 8 * RATE)), settings, 2)
    assert heard.lines.empty
    assert heard.notes == ["No speech was heard in a.wav."]


def test_a_faint_recording_in_another_language_is_heard(tmp_path, settings, recordings):
    german = decoded(recordings.parent / "emodb" / "audio" / "03a07Nc.ogg")
    heard = hear(encode(tmp_path / "a.wav", german / 300), settings)
    assert (heard.language, "Stunden" in heard.lines["text"][0]) == ("de", True)
    settings.media.language = "german"
    with pytest.raises(TeamLensError, match=r"Choose from: .* de, "):
        hear(tmp_path / "a.wav", settings)


def test_two_clear_voices_are_trusted_unless_the_number_is_wrong(tmp_path, settings, recordings):
    man, woman = (sorted((recordings.parent / "emodb" / "audio").glob(f"{who}b*N*.ogg"))[:4] for who in ("03", "08"))
    turns = [np.pad(decoded(clip), (0, RATE // 2)) for pair in zip(man, woman, strict=True) for clip in pair]
    path = encode(tmp_path / "a.wav", np.concatenate(turns))
    heard = hear(path, settings, 2, tmp_path / "work")
    assert (heard.separated, heard.notes) == (True, [])
    assert [name for name, _ in groupby(heard.lines["speaker"])] == ["SPEAKER_01", "SPEAKER_02"] * 4
    heard = hear(path, settings, 3, tmp_path / "work")
    assert not heard.separated
    assert "Shares of talk will not be shown" in heard.notes[0]


def test_tracks_give_names_and_a_lost_track_is_not_a_quiet_student(tmp_path, settings):
    call, silence = decoded(CALL), np.zeros(4 * RATE)
    folder, video = tmp_path / "Audio Record", tmp_path / "video1234567.mp4"
    encode(folder / "audioSheila11234567.m4a", np.r_[seconds(call, 14.4, 17.8), silence], "aac")
    encode(folder / "audioDiane21234567.m4a", np.r_[silence, seconds(call, 17.8, 21.5)], "aac")
    encode(folder / "audioMuted31234567.m4a", np.r_[silence, silence], "aac")
    video.write_text("never opened")
    heard = hear(video, settings, None, tracks=participant_tracks(video))
    said = heard.lines.groupby("speaker", sort=False)["text"].sum()
    assert (list(said.index), "Texas" in said["Sheila"], "Jersey" in said["Diane"]) == (["Sheila", "Diane"], True, True)
    assert (heard.separated, heard.notes) == (True, [])
    (folder / "audioDiane21234567.m4a").write_bytes(b"")
    heard = hear(video, settings, None, tracks=participant_tracks(video))
    assert (heard.separated, "audioDiane" in heard.notes[0]) == (False, True)


def test_an_interrupted_job_resumes_and_keeps_only_words(tmp_path, settings, monkeypatch):
    monkeypatch.setattr(words, "PIECE_SECONDS", 20)
    settings.media.language = "en"
    pieces, real = [], words.Recogniser.hear

    def stop_at_second(self, samples, language):
        pieces.append(len(samples))
        if len(pieces) == 2:
            raise KeyboardInterrupt
        return real(self, samples, language)

    monkeypatch.setattr(words.Recogniser, "hear", stop_at_second)
    with pytest.raises(KeyboardInterrupt):
        hear(CALL, settings, 2, tmp_path / "work")
    heard = hear(CALL, settings, 2, tmp_path / "work")
    assert pieces[1:] == [30 * RATE - pieces[0]] * 2
    assert heard.lines["start"].min() < 8 < 25 < heard.lines["end"].max()
    kept = [entry for file in (tmp_path / "work").iterdir() for entry in json.loads(file.read_text())]
    assert {tuple(map(type, entry)) for entry in kept} == {(float, float, str)}


def test_a_passage_that_loops_is_heard_again_in_its_place(tmp_path, settings, monkeypatch):
    monkeypatch.setattr(words, "_LOOPING", 0)
    path = encode(tmp_path / "a.wav", np.r_[np.zeros(5 * RATE), seconds(decoded(CALL), 14.4, 17.8)])
    lines = hear(path, settings).lines
    assert "Texas" in lines["text"].sum()
    assert lines["start"][0] == pytest.approx(5, abs=0.3)
