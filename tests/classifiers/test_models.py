"""A model is loaded whole from its folder, and any change to it reaches stored courses."""

import gzip
import json
import shutil

import pytest

from teamlens import Course
from teamlens.classifiers.encoder import load_session, preload
from teamlens.classifiers.models import SHIPPED
from teamlens.classifiers.scoring import load_scorer
from teamlens.course import release
from tests.analysis.test_flags import HOPELESS, run, write


@pytest.fixture
def folder(tmp_path):
    """A model as the first release wrote it, with no file of the conduct model."""
    (tmp_path / "model").mkdir()
    for name in ("encoder.onnx", "tokenizer.json", "heads.npz", "reference.json", "outlook.json"):
        shutil.copy(SHIPPED / name, tmp_path / "model")
    return tmp_path / "model"


def edit(path, change):
    saved = json.loads(path.read_text())
    change(saved)
    path.write_text(json.dumps(saved))


def test_a_folders_own_ranges_outlook_and_lexicon_are_used(small_course, folder):
    before = run(small_course, classifier=str(folder))
    assert before.scores == run(small_course).scores
    edit(folder / "reference.json", lambda saved: saved["ranges"].update(negotiation=[0.98, 0.99]))
    edit(folder / "outlook.json", lambda saved: saved.update(weights=dict.fromkeys(saved["weights"], 0)))
    (folder / "sentiwordnet.tsv.gz").write_bytes(gzip.compress(b"motor\tn\t-1\t\t\t\n"))
    after = run(small_course, classifier=str(folder))
    assert before.levels["negotiation"] != after.levels["negotiation"] == "low"
    assert after.usual["negotiation"] == (0.98, 0.99)
    assert before.outlook.estimate.value != after.outlook.estimate.value == 0.5
    assert after.scores["sentiwordnet"].value < 0 < before.scores["sentiwordnet"].value


def test_a_folder_with_another_encoder_still_raises_flags(small_course, folder):
    from teamlens.classifiers.heads import load_heads, save_heads
    from teamlens.classifiers.models import digest

    heads = load_heads(folder / "heads.npz", digest(folder / "encoder.onnx"))
    with (folder / "encoder.onnx").open("ab") as graph:
        graph.write(b"\x32\x01x")  # a doc string, in protobuf
    save_heads(folder / "heads.npz", heads, digest(folder / "encoder.onnx"))
    write(small_course, HOPELESS)
    assert [flag.kind for flag in run(small_course, classifier=str(folder)).flags] == ["distress"]


def test_a_folder_with_a_conduct_model_but_no_phrase_model_borrows_none_and_raises_flags(small_course, folder):
    for name in ("conduct.onnx", "conduct-tokenizer.json", "conduct.json", "screens.npz"):
        shutil.copy(SHIPPED / name, folder)
    assert load_scorer(str(folder)).conduct.phrases is None
    assert run(small_course, classifier=str(folder)).flags == []
    write(small_course, HOPELESS)
    assert [flag.kind for flag in run(small_course, classifier=str(folder)).flags] == ["distress"]


def test_a_changed_detector_reaches_a_stored_course(small_course, tmp_path, monkeypatch):
    package = shutil.copytree(
        SHIPPED.parents[1], tmp_path / "package", ignore=shutil.ignore_patterns("weights", "data")
    )
    monkeypatch.setattr(release, "_PACKAGE", package)
    with Course(small_course) as course:
        assert [course.run().scored, course.run().scored] == [1, 0]
        (package / "analysis" / "findings" / "conduct.py").write_text("# changed")
        release.release.cache_clear()
        try:
            assert course.run().scored == 1
        finally:
            release.release.cache_clear()


def test_a_network_is_loaded_once_until_its_file_changes(folder):
    preload(str(folder))
    first = load_session(folder / "encoder.onnx")
    assert load_session(folder / "encoder.onnx") is first
    shutil.copy(SHIPPED / "conduct.onnx", folder / "encoder.onnx")
    assert len(load_session(folder / "encoder.onnx").get_outputs()) != len(first.get_outputs())
