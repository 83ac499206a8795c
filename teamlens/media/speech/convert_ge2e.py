"""Convert Resemblyzer's voice encoder to ONNX, without the gigabyte that installing torch would take."""

import io
import pickle
from collections import OrderedDict
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

_UNITS, _BANDS, _LAYERS = 256, 40, 3


class _Index(pickle.Unpickler):
    """Read where a PyTorch file keeps each tensor. It builds dicts and tuples, and can call nothing else."""

    def find_class(self, module: str, name: str) -> Any:
        known = {"OrderedDict": OrderedDict, "FloatStorage": None, "_rebuild_tensor_v2": lambda *place: place[:3]}
        return known[name]

    def persistent_load(self, storage: tuple) -> str:
        return storage[2]


def _read_weights(data: bytes) -> dict[str, np.ndarray]:
    """Read `torch.save`'s legacy format: three headers, the index, the storages' keys, and then each storage."""
    file = io.BytesIO(data)
    *_, saved, keys = (_Index(file).load() for _ in range(5))
    storages = {key: np.frombuffer(file.read(4 * int.from_bytes(file.read(8), "little")), "<f4") for key in keys}
    return {
        name: storages[key][start : start + int(np.prod(shape))].reshape(shape)
        for name, (key, start, shape) in saved["model_state"].items()
    }


def convert(data: bytes) -> bytes:
    """Make the ONNX model from the maker's file, whose checksum has been verified."""
    saved = _read_weights(data)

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
