"""From a video with sound to drafts, through the real libraries."""

import json
import shutil

import pytest

from teamlens import Course, Progress
from tests.readers.writers import save, zoom_vtt
from tests.support.command import teamlens
from tests.support.courses import PEOPLE, talk, write_roster

pytestmark = pytest.mark.shared

TRANSCRIPT = zoom_vtt([(who, 2 * n, 2 * n + 2, text) for n, (who, text) in enumerate(talk(lines=15))])


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    from tests.support.videos import gallery_video

    path = tmp_path_factory.mktemp("video") / "gallery.mp4"
    gallery_video(path)
    return path


def place(source, target):
    target.parent.mkdir(exist_ok=True)
    return shutil.copyfile(source, target)


def windows(folder, **options):
    with Course(folder, **options) as course:
        result = course.run(draft=False)
        return result, {analysis.meeting.team: analysis.windows[0] for analysis in course.meetings()}


def test_a_real_film_alone_in_a_teams_folder_runs_to_drafts(tmp_path, recordings):
    place(recordings / "movie-hello.mp4", tmp_path / "Heron/week1.mp4")
    done = teamlens("run", tmp_path)
    assert done.returncode == 0 and "1 new draft" in done.stdout and "AI Act" not in done.stderr
    exported = json.loads(teamlens("export", tmp_path, "--json").stdout)
    [window] = exported["meetings"][0]["windows"]
    assert [part for part, value in window["parts"].items() if value is not None] == ["polarity"]
    assert [(item["team"], item["status"]) for item in exported["feedback"]] == [("Heron", "draft")]


def test_both_switches_fill_all_four_parts_and_a_second_run_decodes_nothing(tmp_path, video, monkeypatch):
    place(video, tmp_path / "Team 1/week1.mp4")
    write_roster(tmp_path, PEOPLE[:2])
    done = teamlens("run", tmp_path, "--faces", "--voice")
    assert done.returncode == 0 and "Art. 5(1)(f)" in done.stderr and "2 speakers to identify" in done.stdout
    monkeypatch.setattr("teamlens.media.work.work_on", None)
    window = windows(tmp_path, faces=True, voice=True, window_minutes=10)[1]["Team 1"]
    assert window.basis == ["polarity", "voice", "head", "face"]
    assert all(0.1 <= share <= 1 for share in window.coverage.values())
    assert sum(window.expressions.values()) == pytest.approx(1)


def test_an_interrupted_job_goes_on_from_its_checkpoints(tmp_path, recordings, monkeypatch):
    import soundfile

    from teamlens.media import voice

    class Impatient(Progress):
        def advance(self, steps=1):
            if any(tmp_path.glob(".teamlens/recordings/*/unfinished/*.json")):
                raise KeyboardInterrupt

    speech, rate = soundfile.read(recordings / "sample.wav", dtype="int16")
    save(tmp_path / "Heron/week1.vtt", TRANSCRIPT)
    with soundfile.SoundFile(tmp_path / "Heron/week1.wav", "w", rate, 1) as file:
        for number in range(24):
            file.write(speech[number:] * (number in (0, 23)))
    with Course(tmp_path, voice=True) as course, pytest.raises(KeyboardInterrupt):
        course.run(progress=Impatient())
    pieces, measure = [], voice._span_values
    monkeypatch.setattr(voice, "_span_values", lambda *piece: pieces.append(1) or measure(*piece))
    resumed, left = windows(tmp_path, voice=True)[1], len(pieces)
    shutil.rmtree(tmp_path / ".teamlens")
    assert windows(tmp_path, voice=True)[1] == resumed and "voice" in resumed["Heron"].basis
    assert 0 < left < len(pieces) - left


def test_odd_recordings_each_give_a_result_or_a_message(tmp_path, video, recordings):
    import numpy as np

    from teamlens.eval.faces_video import cameras, gallery, write_video
    from tests.support.talk import SHARED_DATA
    from tests.support.videos import film

    save(tmp_path / "Cut/week1.mp4", video.read_bytes()[:20_000])
    place(recordings / "classroom.preview.mp4", tmp_path / "Mute/week1.mp4")
    for team in ("Dark", "Uneven", "Sound"):
        save(tmp_path / team / "week1.vtt", TRANSCRIPT)
    film(tmp_path / "Dark/week1.mp4", lambda _: np.zeros((180, 320, 3), np.uint8), 30, fps=2)
    times = np.cumsum(np.random.default_rng(0).choice([0.04, 0.1, 0.9], 90))
    write_video(tmp_path / "Uneven/week1.mp4", gallery(cameras(SHARED_DATA, 2), (640, 360)), times)
    place(recordings / "sample.wav", tmp_path / "Sound/week1.wav")
    result, found = windows(tmp_path, faces=True, voice=True)
    problems = {report.path: report.problem for report in result.problems}
    assert set(problems) == {"Cut/week1.mp4", "Mute/week1.mp4"}
    assert "sound" in problems["Mute/week1.mp4"] and str(tmp_path) not in str(problems)
    assert {team: window.basis for team, window in found.items()} == {
        "Dark": ["polarity"],
        "Uneven": ["polarity", "head", "face"],
        "Sound": ["polarity", "voice"],
    }
    assert (found["Dark"].parts["head"], found["Dark"].coverage["head"]) == (None, 0)
