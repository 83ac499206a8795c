"""Convert Resemblyzer's voice encoder to ONNX, without the gigabyte that installing torch would take."""

from pathlib import Path
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper
from tinygrad.nn.state import torch_load

_UNITS, _BANDS, _LAYERS = 256, 40, 3


def convert(checkpoint: Path) -> bytes:
    """Make the ONNX model from the maker's file, whose checksum has been verified."""
    # tinygrad declares a flat dict of tensors, but returns whatever was saved.
    contents: dict[str, Any] = torch_load(checkpoint)
    saved = {name: tensor.numpy() for name, tensor in contents["model_state"].items()}

    def gates(name: str) -> np.ndarray:
        # PyTorch orders them input, forget, cell, output; ONNX input, output, forget, cell.
        return np.concatenate([np.split(saved[f"lstm.{name}"], 4)[gate] for gate in (0, 3, 1, 2)])[None]

    weights = {"second": np.array([1]), "first": np.array([0])}
    weights |= {"linear": saved["linear.weight"], "bias": saved["linear.bias"]}
    nodes = [helper.make_node("Transpose", ["x"], ["in0"], perm=[1, 0, 2])]
    for n in range(_LAYERS):
        weights[f"w{n}"], weights[f"r{n}"] = gates(f"weight_ih_l{n}"), gates(f"weight_hh_l{n}")
        weights[f"b{n}"] = np.hstack([gates(f"bias_ih_l{n}"), gates(f"bias_hh_l{n}")])
        inputs = [f"in{n}", f"w{n}", f"r{n}", f"b{n}"]
        nodes.append(helper.make_node("LSTM", inputs, [f"out{n}", f"last{n}"], hidden_size=_UNITS))
        nodes.append(helper.make_node("Squeeze", [f"out{n}", "second"], [f"in{n + 1}"]))
    nodes[-1] = helper.make_node("Squeeze", ["last2", "first"], ["state"])
    nodes += [
        helper.make_node("Gemm", ["state", "linear", "bias"], ["raw"], transB=1),
        helper.make_node("Relu", ["raw"], ["positive"]),
        helper.make_node("LpNormalization", ["positive"], ["embedding"], axis=1),
    ]
    graph = helper.make_graph(
        nodes,
        "ge2e",
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, ["n", "t", _BANDS])],
        [helper.make_tensor_value_info("embedding", TensorProto.FLOAT, ["n", _UNITS])],
        [numpy_helper.from_array(array, name) for name, array in weights.items()],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=7).SerializeToString()
