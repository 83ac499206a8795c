"""Writes the conduct model as an int8 ONNX graph, with torch's exporter and onnxruntime's quantiser."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import onnx
import torch
from onnxruntime.quantization import quantize_dynamic

from teamlens.training.conduct_model import ConductNetwork


def export_conduct(network: ConductNetwork, folder: Path) -> None:
    """Write `conduct.onnx` and `conduct-tokenizer.json`, whatever the network's architecture."""
    program: Any = torch.onnx.export(
        network,
        (torch.ones((1, 8), dtype=torch.int64),),
        input_names=["ids"],
        output_names=["logits"],
        dynamic_shapes=[{1: "tokens"}],
        dynamo=True,
        verbose=False,
    )
    model = program.model_proto
    # The exporter notes the source behind each node, with paths of the machine that it ran on.
    for part in (model.graph, *model.graph.node, *model.graph.value_info, *model.graph.initializer):
        part.ClearField("metadata_props")
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory() as scratch:
        onnx.save(model, Path(scratch) / "plain.onnx")
        # Weights keep to seven bits, which no CPU overflows, with or without VNNI.
        quantize_dynamic(Path(scratch) / "plain.onnx", folder / "conduct.onnx", per_channel=True, reduce_range=True)
    network.tokenizer.save(str(folder / "conduct-tokenizer.json"), pretty=False)
