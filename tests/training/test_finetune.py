"""Needs the train extra, and the student's base model from the hub."""

import numpy as np
import pytest

from teamlens.classifiers.encoder import Encoder, sigmoid
from teamlens.course.progress import Progress
from teamlens.training import corpora
from teamlens.training.curriculum import cue_names, lesson, training_lines

pytestmark = pytest.mark.long


def test_a_tuned_encoder_learns_and_its_int8_export_agrees_with_it(tmp_path):
    import onnx

    from teamlens.stats import auroc
    from teamlens.training.distil import STUDENT
    from teamlens.training.export import export
    from teamlens.training.finetune import MultiTaskEncoder

    table = corpora.written()
    lines, held_out = training_lines(table), table[table["split"] == "validation"]
    model = MultiTaskEncoder(STUDENT, cue_names(lines))
    model.fit(*lesson(lines, {"written": 1}), 2e-4, Progress())
    export(model, lines["text"].tolist()[::10], tmp_path)

    texts = held_out["text"].tolist()
    encoded = Encoder(tmp_path).transform(texts)
    assert auroc(held_out["encourages"].to_numpy(), encoded.logit("encourages")[:, 0]) > 0.85
    assert np.abs(sigmoid(encoded.logits) - model.predict_proba(texts).to_numpy()).mean() < 0.005

    # Without VNNI, two products of an 8-bit input and a weight are summed in 16 bits.
    graph = onnx.load(tmp_path / "encoder.onnx").graph
    weights = {node.input[1] for node in graph.node if node.op_type == "MatMulIntegerToFloat"}
    largest = max(np.abs(onnx.numpy_helper.to_array(t)).max() for t in graph.initializer if t.name in weights)
    assert 2 * 255 * int(largest) < 2**15
