"""Writes the first encoder, a fine-tuned BERT, as an int8 ONNX graph.

onnxruntime's dynamic quantiser takes its scales from each batch, so a line's scores would depend on the lines beside
it. Its static one, after torch's exporter, put the embeddings 27% off where this graph puts them 5% off, and ran 1.8
times as long: it cannot even out the few very large channels. Weights keep to seven bits, which no CPU overflows.
"""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from tokenizers import Tokenizer

from teamlens.classifiers.encoder import MAX_TOKENS
from teamlens.training.finetune import MultiTaskEncoder

_CONTRIB = {"MatMulIntegerToFloat", "MultiHeadAttention", "Gelu"}
_WEIGHT_LIMIT = 63
Ranges = dict[torch.nn.Module, tuple[np.ndarray, np.ndarray]]


def export(model: MultiTaskEncoder, sample: Sequence[str], folder: Path) -> None:
    """Write `encoder.onnx` and `tokenizer.json`. `sample` is typical text, from which the scales are set."""
    bert: Any = model.transformer
    graph = _Graph(_input_ranges(model, sample))
    words = graph.lookup(_array(bert.embeddings.word_embeddings.weight))
    places = _array(
        bert.embeddings.position_embeddings.weight[:MAX_TOKENS] + bert.embeddings.token_type_embeddings.weight[0]
    )
    length = graph.node("Shape", "ids", start=1)
    places_used = graph.node("Slice", places, np.array([0]), length)
    norm = bert.embeddings.LayerNorm
    hidden = graph.node("Add", words, places_used)
    hidden = graph.node("LayerNormalization", hidden, _array(norm.weight), _array(norm.bias), epsilon=norm.eps)
    for layer in bert.encoder.layer:
        hidden = graph.layer(hidden, layer)

    graph.node("ReduceMean", hidden, axes=[1], keepdims=0, output="sentence")
    graph.node("LpNormalization", graph.node("ReduceMean", words, axes=[1], keepdims=0), output="words")
    # As a batch of row vectors, because one matrix product would round differently with the batch's size.
    logits = graph.node("MatMul", graph.node("Unsqueeze", "sentence", np.array([1])), _array(model.readout.weight).T)
    graph.node("Add", graph.node("Squeeze", logits, np.array([1])), _array(model.readout.bias), output="logits")

    widths = {"sentence": bert.config.hidden_size, "words": bert.config.hidden_size, "logits": len(model.cues)}
    inputs = [helper.make_tensor_value_info("ids", TensorProto.INT64, ["lines", "tokens"])]
    outputs = [helper.make_tensor_value_info(name, TensorProto.FLOAT, ["lines", n]) for name, n in widths.items()]
    result = helper.make_model(
        helper.make_graph(graph.nodes, "teamlens", inputs, outputs, graph.constants),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)],
        ir_version=8,
    )
    helper.set_model_props(result, {"cues": json.dumps(model.cues)})
    folder.mkdir(parents=True, exist_ok=True)
    onnx.save(result, folder / "encoder.onnx")

    tokenizer: Any = Tokenizer.from_str(model.sentence.tokenizer.backend_tokenizer.to_str())
    tokenizer.no_padding()
    tokenizer.enable_truncation(MAX_TOKENS)
    tokenizer.save(str(folder / "tokenizer.json"), pretty=False)


class _Graph:
    def __init__(self, ranges: Ranges) -> None:
        self.ranges = ranges
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def node(self, operator: str, *inputs: str | np.ndarray, output: str = "", **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        output = output or f"{operator}_{len(self.nodes)}"
        domain = "com.microsoft" if operator in _CONTRIB else ""
        self.nodes.append(helper.make_node(operator, names, [output], domain=domain, **attributes))
        return output

    def lookup(self, table: np.ndarray) -> str:
        scales = np.abs(table).max(axis=1, keepdims=True) / 127
        rows = self.node("Gather", np.round(table / scales).astype(np.int8), "ids")
        return self.node("Mul", self.node("Cast", rows, to=TensorProto.FLOAT), self.node("Gather", scales, "ids"))

    def layer(self, hidden: str, layer: Any) -> str:
        attention = layer.attention.self
        projections = self.linears(hidden, attention.query, attention.key, attention.value)
        attended = self.node("MultiHeadAttention", *projections, num_heads=attention.num_attention_heads)
        hidden = self.residual(attended, hidden, layer.attention.output)
        return self.residual(self.node("Gelu", *self.linears(hidden, layer.intermediate.dense)), hidden, layer.output)

    def residual(self, value: str, skipped: str, block: Any) -> str:
        norm = block.LayerNorm
        (value,) = self.linears(value, block.dense)
        total = self.node("Add", value, skipped)
        return self.node("LayerNormalization", total, _array(norm.weight), _array(norm.bias), epsilon=norm.eps)

    def linears(self, value: str, *layers: torch.nn.Linear) -> list[str]:
        """Apply layers that share an input. A few channels are far larger than the rest, so each is scaled down."""
        low, high = self.ranges[layers[0]]
        channel = np.sqrt(np.maximum(np.maximum(-low, high), 1e-2))
        least, most = min(float((low / channel).min()), 0), float((high / channel).max())
        scale = np.array((most - least) / 255, np.float32)
        zero = np.array(np.round(-least / scale), np.uint8)
        quantised = self.node("QuantizeLinear", self.node("Mul", value, 1 / channel), scale, zero)
        results = []
        for layer in layers:
            weight = _array(layer.weight).T * channel[:, None]
            scales = np.abs(weight).max(axis=0) / _WEIGHT_LIMIT
            inputs = (np.round(weight / scales).astype(np.int8), scale, scales, zero, "", _array(layer.bias))
            results.append(self.node("MatMulIntegerToFloat", quantised, *inputs))
        return results

    def _constant(self, value: np.ndarray) -> str:
        self.constants.append(numpy_helper.from_array(value, f"constant_{len(self.constants)}"))
        return self.constants[-1].name


def _input_ranges(model: MultiTaskEncoder, sample: Sequence[str]) -> Ranges:
    """Find the least and greatest value that each linear layer receives on each channel."""
    ranges: Ranges = {}

    def record(layer: torch.nn.Module, inputs: tuple[torch.Tensor]) -> None:
        values = _array(inputs[0].flatten(end_dim=-2))
        low, high = ranges.get(layer, (values[0], values[0]))
        ranges[layer] = np.minimum(low, values.min(axis=0)), np.maximum(high, values.max(axis=0))

    layers = [layer for layer in model.transformer.modules() if isinstance(layer, torch.nn.Linear)]
    hooks = [layer.register_forward_pre_hook(record) for layer in layers]
    model.predict_proba(sample)
    for hook in hooks:
        hook.remove()
    return ranges


def _array(tensor: torch.Tensor) -> np.ndarray:
    return tensor.detach().float().numpy()
