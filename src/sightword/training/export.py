"""From a PyTorch network to an int8 ONNX graph that holds no weights (see `runtime.int8`)."""

import copy
import logging
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import onnx
import torch
from torch import Tensor, nn

from sightword.checkpoint import save_checkpoint
from sightword.layers import Linear, Table
from sightword.runtime.int8 import Weights, quantise

Examples = Mapping[str, tuple[Sequence[Tensor], Sequence[Sequence[int]]]]

OPSET = 23  # the first with a fused Attention
HALF_STEP = 0.5 / 255  # of uint8 over a range of 1 or more: anything less rounds to zero


class Int8Linear(nn.Module):
    weight: Tensor
    scale: Tensor

    def __init__(self, layer: Linear, weight: Tensor, scale: Tensor) -> None:
        super().__init__()
        self.register_buffer("weight", weight)
        self.register_buffer("scale", scale)
        self.bias, self.per_token = layer.bias, layer.per_token
        self.upward, self.sparse = layer.upward, layer.sparse

    def forward(self, x: Tensor) -> Tensor:
        if not self.per_token:
            return self._multiply(x, self.weight, self.bias)
        peak = x.amax(-1, keepdim=True)
        peak = (peak if self.upward else torch.maximum(peak, -x.amin(-1, keepdim=True))) + 1e-6
        x, weight = x / peak, self.weight
        if self.sparse:  # a sum over tokens is several times quicker than their maximum
            live = ((x * x).sum((0, 1)) > HALF_STEP**2).nonzero()[:, 0]
            x, weight = x.gather(2, live.expand(*x.shape[:2], -1)), weight.index_select(0, live)
        product = self._multiply(x, weight, None) * peak
        return product if self.bias is None else product + self.bias

    def _multiply(self, x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        return torch.onnx.ops.symbolic(
            "com.microsoft::DynamicQuantizeMatMul",
            (x, weight, self.scale, None, bias),
            dtype=x.dtype,
            shape=(*x.shape[:-1], len(self.scale)),
            version=1,
        )


class Int8Table(nn.Module):
    table: Tensor
    scale: Tensor

    def __init__(self, table: Tensor, scale: Tensor) -> None:
        super().__init__()
        self.register_buffer("table", table)
        self.register_buffer("scale", scale)

    def forward(self, ids: Tensor) -> Tensor:
        return self.table[ids].float() * self.scale[ids][..., None]


def int8_weights(network: nn.Module) -> Weights:
    return quantise({name: tensor.numpy() for name, tensor in network.state_dict().items()})


def export(
    network: nn.Module,
    method: str,
    example: Sequence[Tensor],
    path: Path,
    dynamic: Sequence[Sequence[int]] = (),
) -> list[str]:
    """Write one method as a graph, and return the names of the weights that it needs.

    `dynamic` lists, for each input, the axes whose size may vary.
    """
    stored = int8_weights(network)
    twin = _int8_twin(network, stored)
    twin.forward = getattr(twin, method)
    shapes = [dict.fromkeys(axes, torch.export.Dim.DYNAMIC) for axes in dynamic]
    # Optimising would fold weights into anonymous constants; ONNX Runtime does it on loading.
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)  # it misses torchvision at every call
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        program = torch.onnx.export(
            twin,
            tuple(example),
            dynamic_shapes=tuple(shapes) or None,
            opset_version=OPSET,
            optimize=False,
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    _strip(model.graph, stored)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(model.SerializeToString())
    return [tensor.name for tensor in model.graph.initializer if tensor.name in stored]


def _int8_twin(network: nn.Module, stored: Weights) -> nn.Module:
    twin = copy.deepcopy(network).eval()
    tensors = {name: torch.from_numpy(array) for name, array in stored.items()}
    for name, layer in network.named_modules():
        if isinstance(layer, Linear):
            weight, scale = tensors[f"{name}.weight"], tensors[f"{name}.scale"]
            twin.set_submodule(name, Int8Linear(layer, weight, scale))
        elif isinstance(layer, Table):
            twin.set_submodule(name, Int8Table(tensors[f"{name}.table"], tensors[f"{name}.scale"]))
    return twin


def _strip(graph: onnx.GraphProto, stored: Weights) -> None:
    """Leave a slot for each weight, and drop the notes that hold the exporter's file paths."""
    used = {name for node in graph.node for name in node.input}
    for tensor in list(graph.initializer):
        if tensor.name not in used:
            graph.initializer.remove(tensor)
        elif tensor.name in stored:
            onnx.external_data_helper.set_external_data(tensor, "weights")
            tensor.ClearField("raw_data")
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.initializer):
        part.ClearField("metadata_props")
    for shape in graph.value_info:
        shape.ClearField("metadata_props")


def save_network(
    network: nn.Module, folder: Path, examples: Examples, stage: str, settings: dict[str, Any]
) -> None:
    """Write a checkpoint with one graph for each method in `examples`."""
    graphs = {
        method: export(network, method, inputs, folder / f"{method}.onnx", dynamic)
        for method, (inputs, dynamic) in examples.items()
    }
    save_checkpoint(folder, stage, int8_weights(network), settings, graphs)
