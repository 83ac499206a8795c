"""Writes the conduct model as an int8 ONNX graph, with torch's exporter and onnxruntime's quantiser."""

from pathlib import Path
from tempfile import TemporaryDirectory

import onnx
import torch
from onnxruntime.quantization import quantize_dynamic

from teamlens.training.conduct_model import ConductNetwork
from teamlens.training.torch_onnx import to_onnx


def export_conduct(network: ConductNetwork, folder: Path) -> None:
    """Write `conduct.onnx` and `conduct-tokenizer.json`, whatever the network's architecture."""
    model = to_onnx(network, {"ids": torch.ones((1, 8), dtype=torch.int64)}, [{1: "tokens"}])
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory() as scratch:
        onnx.save(model, Path(scratch) / "plain.onnx")
        # Weights keep to seven bits, which no CPU overflows, with or without VNNI.
        quantize_dynamic(Path(scratch) / "plain.onnx", folder / "conduct.onnx", per_channel=True, reduce_range=True)
    network.tokenizer.save(str(folder / "conduct-tokenizer.json"), pretty=False)
