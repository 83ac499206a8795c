"""Writes the conduct model as an int8 ONNX graph, with torch's exporter and onnxruntime's quantiser."""

import tempfile
from pathlib import Path

import torch
from onnxruntime.quantization import quantize_dynamic

from teamlens.training.conduct_model import ConductNetwork


def export_conduct(network: ConductNetwork, folder: Path) -> None:
    """Write `conduct.onnx` and `conduct-tokenizer.json`."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        plain = Path(scratch) / "plain.onnx"
        torch.onnx.export(
            network,
            (torch.ones((1, 8), dtype=torch.int64),),
            plain,
            input_names=["ids"],
            output_names=["logits"],
            dynamic_shapes=[{1: "tokens"}],
            external_data=False,
            verbose=False,
        )
        # Weights keep to seven bits, which no CPU overflows, with or without VNNI.
        quantize_dynamic(plain, folder / "conduct.onnx", per_channel=True, reduce_range=True)
    network.tokenizer.save(str(folder / "conduct-tokenizer.json"), pretty=False)
