"""Turn a torch network into an ONNX graph that is fit to ship."""

from typing import Any

import onnx
import torch


def to_onnx(network: torch.nn.Module, inputs: dict[str, torch.Tensor], axes: list[dict[int, Any]]) -> onnx.ModelProto:
    """Export a network whose one output is `logits`. `inputs` are examples by name, and `axes` are those that vary."""
    examples, names = tuple(inputs.values()), list(inputs)
    program: Any = torch.onnx.export(
        network.eval(), examples, input_names=names, output_names=["logits"], dynamic_shapes=axes, verbose=False
    )
    model = program.model_proto
    # The exporter notes the source behind each node, with paths of the machine that it ran on.
    for part in (model.graph, *model.graph.node, *model.graph.value_info, *model.graph.initializer):
        part.ClearField("metadata_props")
    return model
