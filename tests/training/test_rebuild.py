import json
import shutil
from pathlib import Path

import pytest

from teamlens import Progress, score
from teamlens.classifiers.conduct import FLAGS
from teamlens.classifiers.models import SHIPPED
from teamlens.training import conduct_data, corpora, forest
from teamlens.training.rebuild import rebuild
from tests.support.courses import talk, write_meeting

pytestmark = pytest.mark.long
DATA = Path(__file__).parents[3] / "shared" / "data"


@pytest.fixture(autouse=True)
def small_teacher(monkeypatch):
    monkeypatch.setattr("teamlens.training.rudeness_teacher.TEACHER", "sentence-transformers/all-MiniLM-L12-v2")


def conduct_sliver():
    lines = conduct_data.conduct_lines(DATA)
    plain = lines["meeting"].str.startswith("train_plain")
    return lines[lines.groupby(["corpus", "split", plain]).cumcount() < 40].reset_index(drop=True)


def test_the_conduct_model_is_rebuilt_and_its_int8_export_agrees_with_it(tmp_path):
    from safetensors.torch import load_file

    from teamlens.classifiers.scoring import load_scorer
    from teamlens.training.conduct import BASE, write_conduct
    from teamlens.training.conduct_model import ConductNetwork

    for name in ("encoder.onnx", "tokenizer.json", "heads.npz"):
        shutil.copy(SHIPPED / name, tmp_path)
    write_conduct(conduct_sliver(), tmp_path, tmp_path / "work", Progress())
    assert set(json.loads((tmp_path / "conduct.json").read_text())) == {*FLAGS, "rude", "unfit"}
    (tmp_path / "conduct.json").write_text("{}")
    network, line = ConductNetwork(BASE), ("A", "we could mount the motor under the rear axle")
    before, after = (load_file(tmp_path / "work" / f"conduct-{number}.safetensors") for number in (7, 8))
    network.load_state_dict({name: (before[name] + after[name]) / 2 for name in after})
    exported = load_scorer(str(tmp_path)).conduct.decision_function(["A"], [line[1]], [0])
    assert exported == pytest.approx(network.predict_logits([([line], 0)]), abs=0.5)


def test_every_shipped_file_is_rebuilt_and_the_result_scores(tmp_path, monkeypatch):
    """On a sliver of the corpora, with the student as its own teacher, so that it takes minutes."""
    from teamlens.training import distil

    table = corpora.load(DATA)
    place = table.groupby(["corpus", "split"]).cumcount()
    sliver = table[(place < 250) | ((table["split"] != "train") & (place < 2000))].reset_index(drop=True)
    monkeypatch.setattr(corpora, "load", lambda _: sliver)
    few = conduct_sliver()
    monkeypatch.setattr(conduct_data, "conduct_lines", lambda _: few)
    monkeypatch.setattr(distil, "TEACHER", distil.STUDENT)
    monkeypatch.setattr(distil, "_TEACHER_FROZEN_LAYERS", 2)
    monkeypatch.setattr(forest, "_INNER_FOLDS", 2)
    # The minutes need whole meetings, and have a test of their own.
    monkeypatch.setattr("teamlens.training.rebuild.write_minutes_model", lambda *_: None)
    rebuild(DATA, tmp_path / "model", tmp_path / "work", Progress())
    assert {path.name for path in (tmp_path / "model").iterdir()} == {
        "arousal.json",
        *(p.name for p in SHIPPED.iterdir() if not p.name.startswith("minutes")),
    }
    write_meeting(tmp_path / "meeting.csv", talk())
    scores = score(tmp_path / "meeting.csv", classifier=str(tmp_path / "model"))
    assert scores["proposes_solution"].between(0, 1).all()
    assert scores["proposes_solution"].nunique() > 10
