"""Heads and faces in real clips and in simulated meetings, through the real decoder and networks."""

import json
import shutil
import socket

import numpy as np
import pandas as pd
import pytest

from teamlens.course.errors import TeamLensError
from teamlens.course.progress import Progress
from teamlens.eval.faces_video import cameras, gallery, swaying, write_video
from teamlens.media.checkpoint import Checkpoint
from teamlens.media.faces import EXPRESSIONS, measure_faces
from teamlens.media.faces.tiles import COLUMNS
from tests.support.talk import SHARED_DATA
from tests.support.videos import film, gallery_video, portrait, switching

pytestmark = pytest.mark.shared
SMALL = (640, 360)


@pytest.fixture
def measure(settings):
    def run(path, folder=None, progress=None):
        result = measure_faces(path, settings, checkpoint=Checkpoint(folder), progress=progress or Progress())
        spans = result.spans
        assert spans["start"].tolist() == [0, *spans["end"][:-1]]
        assert (spans["end"] > spans["start"]).all()
        return result

    return run


@pytest.fixture(scope="module")
def people():
    return cameras(SHARED_DATA, 9)


@pytest.fixture(scope="module")
def meeting(tmp_path_factory):
    return gallery_video(tmp_path_factory.mktemp("faces") / "meeting.mkv", seconds=12, people=2, key_every=8)


def between(result, start, end):
    return result.spans.query("@start <= start < @end")


def said(result):
    return " ".join(result.notes)


def test_a_real_screencast_gives_both_parts_and_sees_him_look_at_the_keys(measure, recordings):
    result = measure(recordings / "movie-hello.mp4")
    assert between(result, 0.5, 2)["head"].mean() == 1
    assert between(result, 3.2, 4.5)["head"].mean() == 0
    assert between(result, 3.2, 4.5)["face"].isna().all()
    assert np.allclose(result.spans.dropna()[list(EXPRESSIONS)].sum(axis=1), 1)
    assert "one face" in said(result)


def test_someone_who_sits_still_and_smiles_is_live_and_happy(measure, recordings):
    spans = measure(recordings / "head-pose-face-detection-male.preview.mp4").spans
    assert spans[["people", "head", "face", "happy"]].mean().min() > 0.9


def test_people_are_counted_as_they_join_up_to_nine(measure, people, tmp_path):
    scene = switching(*[(5 * n, gallery(people[:count])) for n, count in enumerate((1, 4, 9))])
    result = measure(film(tmp_path / "joining.mp4", scene, 15))
    assert [between(result, start, start + 5)["people"].max() for start in (0, 5, 10)] == [1, 4, 9]
    assert result.spans["head"].mean() > 0.9


def test_one_lowered_head_of_two_counts_and_pictures_do_not(measure, tmp_path):
    nodding = swaying(switching((0, portrait(9)), (4, portrait(9, -30))))
    scene = gallery([nodding, swaying(portrait(10)), portrait(11, -60), None], SMALL)
    result = measure(film(tmp_path / "gallery.mp4", scene, 6))
    assert between(result, 0.5, 3.5)["head"].mean() == 1
    assert between(result, 4.2, 6)["head"].mean() == 0.5
    assert result.spans["people"].max() == 2
    assert "did not move" in said(result)


def test_a_head_bent_far_over_is_judged_against_the_same_tile(measure, tmp_path):
    """The camera brightens as his hair fills the picture."""
    scene = swaying(switching((0, portrait(2)), (4, portrait(2, -60))))
    result = measure(film(tmp_path / "bent.mp4", scene, 7))
    assert (between(result, 0, 3.5)["head"].mean(), between(result, 4.2, 7)["head"].mean()) == (1, 0)


def test_speaker_view_follows_whoever_is_shown(measure, people, tmp_path):
    lowered = switching((0, portrait(9)), (9, portrait(9, -30)))
    tinted = swaying(lambda t: (lowered(t) * [1, 0.9, 0.7]).astype(np.uint8))
    turns = [(3 * n, gallery([(people[0], tinted)[n % 2]], SMALL)) for n in range(4)]
    result = measure(film(tmp_path / "speakers.mp4", switching(*turns), 12))
    assert [between(result, start, start + 2.7)["head"].mean() for start, _ in turns] == [1, 1, 1, 0]


def poster():
    """Before a noisy camera whose exposure drifts."""
    wall, random = gallery([portrait(1), portrait(5)], SMALL)(0), np.random.default_rng(0)
    noise = random.normal(0, 5, (5, *wall.shape[:2], 1))
    return lambda t: np.clip(wall * (0.8 + 0.1 * np.sin(t)) + noise[random.integers(5)], 0, 255).astype(np.uint8)


NOBODY = {
    "cameras off": lambda: gallery([None] * 4, SMALL),
    "profile pictures": lambda: gallery([portrait(n) for n in (1, 2, 3, 4)], SMALL),
    "pictures that change places": lambda: switching(
        *[(2 * n, gallery([portrait(1 + (n + k) % 3) for k in range(3)], SMALL)) for n in range(3)]
    ),
    "slides with portraits": lambda: switching(*[(n, gallery([portrait(n + 1)], SMALL)) for n in range(6)]),
    "posters": poster,
}


@pytest.mark.parametrize("scene", NOBODY)
def test_what_is_not_a_person_is_not_measured(measure, tmp_path, scene):
    result = measure(film(tmp_path / "nobody.mp4", NOBODY[scene](), 6, key_every=12, crf=32))
    assert result.spans[["head", "face", *EXPRESSIONS]].isna().all(axis=None)
    assert not result.spans["people"].any()
    assert "No live face" in said(result)


def test_a_shared_screen_leaves_a_gap(measure, people, tmp_path):
    text = np.where(np.random.default_rng(0).random((360, 640, 1)) < 0.1, 0, [255] * 3).astype(np.uint8)
    faces = gallery(people[:2], SMALL)
    scene = switching((0, faces), (3, lambda t: np.roll(text, int(20 * t), axis=0)), (6, faces))
    result = measure(film(tmp_path / "shared.mp4", scene, 9))
    assert between(result, 3, 6)["head"].isna().all()
    assert between(result, 0, 3)["head"].mean() > 0.9 < between(result, 6, 9)["head"].mean()
    assert "The rest was not measured" in said(result)


def test_faces_too_small_to_read_are_named(measure, recordings):
    assert "too small" in said(measure(recordings / "classroom.preview.mp4"))


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("phone.mp4", {"rotation": 90}),
        ("phone.mov", {"rotation": -90}),
        ("upside-down.mp4", {"rotation": 180}),
        ("browser.webm", {}),
        ("every-frame-a-key.mkv", {"key_every": 1}),
    ],
)
def test_the_way_a_video_is_stored_does_not_matter(measure, people, tmp_path, name, options):
    spans = measure(film(tmp_path / name, people[0], 4, **options)).spans
    assert spans[["people", "head", "happy"]].mean().min() > 0.8


def test_a_variable_frame_rate_keeps_its_clock_and_a_stall_is_a_gap(measure, tmp_path):
    scene = swaying(switching((0, portrait(9)), (14, portrait(9, -30))))
    times = [*np.arange(0, 3, 1 / 20), *np.arange(10, 17, 1 / 3)]
    result = measure(write_video(tmp_path / "uneven.mkv", scene, times))
    assert between(result, 10, 13.9)["head"].mean() == 1
    assert between(result, 14, 17)["head"].mean() == 0
    assert result.spans.query("start <= 8 < end")["head"].isna().item()


def test_a_truncated_file_gives_what_it_holds(measure, meeting, tmp_path):
    (cut := tmp_path / "cut.mkv").write_bytes(meeting.read_bytes()[: meeting.stat().st_size * 2 // 3])
    result = measure(cut)
    assert between(result, 0, 2)["head"].notna().all()
    assert result.spans.iloc[-1][["head", "face"]].isna().all()
    assert "cut short" in said(result)


def test_a_file_cut_before_its_first_frame_says_so(measure, people, tmp_path):
    path = film(tmp_path / "cut.webm", people[0], 2)
    path.write_bytes(path.read_bytes()[:900])
    result = measure(path)
    assert result.spans["head"].isna().all()
    assert "No frame could be decoded" in said(result)


def test_an_mp4_that_lost_its_index_is_refused(measure, people, tmp_path):
    path = film(tmp_path / "cut.mp4", people[0], 2)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(TeamLensError, match="cut short"):
        measure(path)


def test_damage_in_the_middle_spares_the_rest(measure, people, tmp_path):
    path = film(tmp_path / "damaged.mp4", people[0], 9, key_every=8)
    data = bytearray(path.read_bytes())
    data[len(data) // 3 : len(data) // 2] = bytes(len(data) // 2 - len(data) // 3)
    path.write_bytes(data)
    result = measure(path)
    assert between(result, 0, 2)["head"].mean() == 1 == between(result, 6, 9)["head"].mean()
    assert "damaged" in said(result)


def test_sound_alone_is_not_measured(measure, recordings):
    result = measure(recordings / "sample.wav")
    assert result.spans[["end", "people"]].to_numpy().tolist() == [[30, 0]]
    assert "no picture" in said(result)


@pytest.mark.parametrize(
    "name", ["yunet_n_640_640.onnx", "face_landmark.tflite", "facial_expression_model_weights.onnx"]
)
def test_a_broken_model_is_named(settings, recordings, tmp_path, name):
    models = shutil.copytree(settings.models, tmp_path / "models", copy_function=shutil.copyfile)
    (models / name).write_text("<html>Not found</html>")
    broken = settings.model_copy(update={"models": models})
    with pytest.raises(TeamLensError, match=name):
        measure_faces(recordings / "movie-hello.mp4", broken, checkpoint=Checkpoint(None), progress=Progress())


class Counting(Progress):
    def __init__(self, stop_at=None):
        self.steps, self.stop_at = [], stop_at

    def advance(self, steps=1):
        self.steps.append(steps)
        if sum(self.steps) == self.stop_at:
            raise KeyboardInterrupt


def kept(folder):
    return [value for file in folder.iterdir() if (value := json.loads(file.read_text()))]


def test_a_stopped_job_resumes_and_keeps_only_group_figures(measure, meeting, tmp_path):
    folder, whole, resumed, again = tmp_path / "kept", Counting(), Counting(), Counting()
    expected = measure(meeting, progress=whole)
    with pytest.raises(KeyboardInterrupt):
        measure(meeting, folder, Counting(stop_at=25))
    assert {len(face) for piece in kept(folder) for _, faces in piece for face in faces} == {len(COLUMNS)}

    pd.testing.assert_frame_equal(measure(meeting, folder, resumed).spans, expected.spans)
    assert (resumed.steps[0], sum(resumed.steps)) == (20, sum(whole.steps))
    assert [list(value["spans"]) for value in kept(folder)] == [
        ["start", "end", "head", "face", "people", *EXPRESSIONS]
    ]

    pd.testing.assert_frame_equal(measure(meeting, folder, again).spans, expected.spans)
    assert not again.steps


def test_nothing_connects_prints_or_writes(measure, recordings, tmp_path, monkeypatch, capfd):
    (home := tmp_path / "empty").mkdir()
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.chdir(home)
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("A connection was tried."))
    assert measure(recordings / "head-pose-face-detection-female.preview.mp4").spans["face"].notna().any()
    assert (list(home.iterdir()), *capfd.readouterr()) == ([], "", "")


def test_expressions_are_in_the_order_of_deepface():
    from deepface.models.demography.DemographyUtils import EMOTION_LABELS

    assert list(EXPRESSIONS) == EMOTION_LABELS


@pytest.mark.parametrize("size", [SMALL, (360, 640)])
def test_faces_are_found_and_read_as_deepface_reads_them(settings, size, tmp_path, monkeypatch):
    from teamlens.media.faces.networks import EXPRESSION, Networks, _crop

    (weights := tmp_path / ".deepface" / "weights").mkdir(parents=True)
    (weights / EXPRESSION).write_bytes((settings.models / EXPRESSION).read_bytes())
    monkeypatch.setenv("DEEPFACE_HOME", str(tmp_path))
    from deepface.models.demography.onnx.Emotion import EmotionClient

    networks, image = Networks(settings, Progress()), gallery([portrait(n) for n in (1, 2, 3, 4)], size)(0)
    faces = networks.faces(image)
    crops = np.array([_crop(image, face.x, face.y, face.size, face.roll, 48) for face in faces], np.float32)
    assert len(faces) == 4
    assert networks.expressions(image, faces).tolist() == EmotionClient().predict(crops / 255).argmax(axis=1).tolist()
