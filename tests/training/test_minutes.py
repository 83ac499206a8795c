import shutil
from itertools import islice

import pytest

from teamlens.classifiers.minutes.model import MinutesModel, load_minutes_model
from teamlens.classifiers.models import SHIPPED
from teamlens.course.progress import Progress
from teamlens.training.minutes import examples, fit
from teamlens.training.minutes.written import written_meetings
from tests.support.talk import SHARED_DATA


def test_written_meetings_are_split_by_team_and_no_test_line_is_trained_on():
    lines = written_meetings()
    assert lines.groupby("team")["split"].nunique().max() == 1
    long = lines[lines["text"].str.count(" ") >= 7]
    assert not set(long["text"][long["split"] == "test"]) & set(long["text"][long["split"] != "test"])


@pytest.mark.long
def test_the_exported_network_agrees_with_torch_on_meetings_of_any_length(tmp_path):
    import onnxruntime
    import torch

    from teamlens.training.minutes.network import Committee, MinutesNetwork, export_network

    vectors = load_minutes_model().vectors
    example = examples.prepare(next(examples.invented_meetings()), fit.Encoder(SHIPPED), vectors, SHIPPED)
    network = Committee([MinutesNetwork(vectors.table.shape[1], example.inputs.features.shape[1])])
    export_network(network, example, vectors, path := tmp_path / "minutes.onnx")
    assert b"network.py" not in path.read_bytes()
    session = onnxruntime.InferenceSession(path)
    for remarks in (1, 2, 40):
        given = (*vectors.stream(example.inputs.tokens[:remarks]), example.inputs.features[:remarks].astype("float32"))
        [found] = session.run(None, dict(zip(("vectors", "remark", "features"), given, strict=True)))
        assert found == pytest.approx(network(*map(torch.from_numpy, given)).detach().numpy(), abs=1e-4)


@pytest.mark.long
def test_the_model_is_rebuilt_from_a_sliver_and_loads(tmp_path, monkeypatch):
    for name in ("encoder.onnx", "tokenizer.json", "boundaries.json"):
        shutil.copy(SHIPPED / name, tmp_path)
    monkeypatch.setattr(fit, "_STEPS", 20)
    monkeypatch.setattr(fit, "real_meetings", lambda data: islice(examples.real_meetings(data), 3))
    monkeypatch.setattr(fit, "invented_meetings", lambda: islice(examples.invented_meetings(), 45, 130))
    fit.write_minutes_model(SHARED_DATA, tmp_path, Progress())
    model = MinutesModel(tmp_path)
    assert model.choosers.keys() == load_minutes_model().choosers.keys()
    assert (model.vectors.table == load_minutes_model().vectors.table).mean() > 0.99
    inputs = examples.prepare(next(examples.invented_meetings()), fit.Encoder(SHIPPED), model.vectors, SHIPPED).inputs
    assert model.predict(inputs)["task"].std() > 0
