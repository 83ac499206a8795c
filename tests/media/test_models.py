"""Checkpoints, and how models are found and fetched. Servers here are the tests' own."""

import hashlib
import os
import subprocess
import sys
import zipfile

import numpy as np
import pytest

from teamlens.course.errors import TeamLensError
from teamlens.course.progress import Progress
from teamlens.course.settings import Settings
from teamlens.media import models
from teamlens.media.checkpoint import Checkpoint
from teamlens.media.models import Download, model_file, models_present
from teamlens.media.speech.whisper_files import whisper_folder
from tests.media.sounds import serving
from tests.support.command import teamlens

WEIGHTS = b"weights"
SUM = hashlib.sha256(WEIGHTS).hexdigest()


@pytest.fixture
def bare(tmp_path, monkeypatch):
    """Settings on a machine that has no model yet."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.delenv("TEAMLENS_MODELS")
    return Settings()


def test_a_checkpoint_is_private_and_survives_damage(tmp_path):
    Checkpoint(tmp_path / "work").put("../a key", [1, None])
    again = Checkpoint(tmp_path / "work")
    assert (again.get("../a key"), again.get("other")) == ([1, None], None)
    [file] = (tmp_path / "work").iterdir()
    assert os.name == "nt" or not (file.stat().st_mode | file.parent.stat().st_mode) & 0o077
    file.write_text("[1, nu")
    assert again.get("../a key") is None


def test_a_missing_extra_is_named_with_its_command(monkeypatch):
    monkeypatch.setattr(models, "_LIBRARIES", ("no_such_library",))
    with pytest.raises(TeamLensError, match=r'no_such_library.*pip install "\.\[media\]"'):
        models.require_media_extra()


def test_a_model_is_fetched_once(bare, tmp_path, monkeypatch):
    (tmp_path / "m").write_bytes(WEIGHTS)
    with serving(tmp_path) as (address, asked):
        monkeypatch.setitem(models.SOURCES, "m", Download("tests", SUM, url=f"{address}/m"))
        assert models_present(bare)["m (tests)"] is None
        first, second = (model_file("m", bare, Progress()) for _ in range(2))
    assert first == second == models_present(bare)["m (tests)"]
    assert (first.read_bytes(), asked) == (WEIGHTS, ["/m"])


@pytest.mark.parametrize(("served", "cause"), [("m", "checksum"), ("other", "404")])
def test_a_failed_download_leaves_nothing_and_says_what_to_do(bare, tmp_path, monkeypatch, served, cause):
    (tmp_path / served).write_bytes(b"something else")
    with serving(tmp_path) as (address, _):
        monkeypatch.setitem(models.SOURCES, "m", Download("tests", SUM, url=f"{address}/m"))
        with pytest.raises(TeamLensError, match=f"{cause}.*teamlens fetch-models.*TEAMLENS_MODELS"):
            model_file("m", bare, Progress())
    assert list(models.cache_folder().iterdir()) == []


def test_the_users_folder_comes_first(bare, tmp_path):
    for folder in (models.cache_folder(), tmp_path / "own"):
        folder.mkdir(parents=True)
        (folder / "ge2e.onnx").touch()
    assert model_file("ge2e.onnx", Settings(models=tmp_path / "own"), Progress()).parent == tmp_path / "own"


def test_an_unknown_or_partial_whisper_is_refused(bare, tmp_path):
    with pytest.raises(TeamLensError, match="such as openai/whisper-small"):
        whisper_folder(Settings(media={"whisper": "wisper"}), Progress())
    (tmp_path / "whisper-tiny").mkdir()
    with pytest.raises(TeamLensError, match=r"has no config\.json"):
        whisper_folder(Settings(models=tmp_path), Progress())


@pytest.mark.shared
def test_a_hub_without_the_model_gives_a_message(bare, tmp_path, monkeypatch):
    with serving(tmp_path) as (address, _):
        monkeypatch.setenv("HF_ENDPOINT", address)
        done = teamlens("fetch-models", tmp_path)
    assert done.returncode == 1
    assert "openai/whisper-tiny, could not be fetched" in done.stderr


@pytest.mark.shared
def test_the_makers_voice_encoder_converts_to_the_reference(tmp_path, recordings):
    """The maker's wheel holds the same file as its repository, and a package index is within reach of more machines."""
    import onnxruntime

    from teamlens.media.speech.convert_ge2e import convert

    subprocess.run(
        [sys.executable, "-m", "pip", "download", "--no-deps", "-d", tmp_path, "Resemblyzer==0.1.4"], check=True
    )
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        saved = wheel.read("resemblyzer/pretrained.pt")
    assert hashlib.sha256(saved).hexdigest() == models.SOURCES["ge2e.onnx"].sha256
    (tmp_path / "pretrained.pt").write_bytes(saved)
    (tmp_path / "ge2e.onnx").write_bytes(convert(tmp_path / "pretrained.pt"))
    mel = np.random.default_rng(0).exponential(0.01, (3, 100, 40)).astype(np.float32)
    paths = tmp_path / "ge2e.onnx", recordings.parents[1] / "models" / "ge2e.onnx"
    ours, reference = (onnxruntime.InferenceSession(str(path)).run(None, {"x": mel})[0] for path in paths)
    assert np.allclose(ours, reference, atol=1e-5)


@pytest.mark.shared
def test_whisper_in_the_hubs_format_is_converted_from_the_users_folder(tmp_path, monkeypatch):
    from faster_whisper import WhisperModel
    from huggingface_hub import snapshot_download

    fetched = snapshot_download("openai/whisper-tiny", allow_patterns=["*.json", "model.safetensors"])
    (tmp_path / "tuned").symlink_to(fetched)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    folder = whisper_folder(Settings(models=tmp_path, media={"whisper": "tuned"}), Progress())
    assert "de" in WhisperModel(str(folder), compute_type="int8").supported_languages
