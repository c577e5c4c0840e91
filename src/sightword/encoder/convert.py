"""From the hub's SigLIP 2 tensors to the weights of `encoder.network`, ready for int8."""

import numpy as np

from sightword.runtime.int8 import Weights

WIDTH = 768
DEPTH = 12
HEADS = 12
TEXT_LENGTH = 64

_MLP = {"mlp.fc1": "mlp.fc1", "mlp.fc2": "mlp.fc2"}
_BLOCK = _MLP | {"norm": "layer_norm1", "out": "self_attn.out_proj", "mlp.norm": "layer_norm2"}
_POOL = _MLP | {"out": "attention.out_proj", "mlp.norm": "layernorm"}

# The layers that `smooth` treats, each with the layer whose last outputs it reads. `out` reads
# weighted means of the values, and a shift and a scale pass through a mean unchanged.
SMOOTHED = {
    f"blocks.{i}.{layer}": f"blocks.{i}.{source}"
    for i in range(DEPTH)
    for layer, source in (("out", "qkv"), ("qkv", "norm"), ("mlp.fc1", "mlp.norm"))
}


def vision_weights(hub: Weights) -> Weights:
    kernel = hub["embeddings.patch_embedding.weight"]
    qkv, qkv_bias = hub["head.attention.in_proj_weight"], hub["head.attention.in_proj_bias"]
    return {
        **_blocks(hub),
        **_renamed(hub, {"norm": "post_layernorm"}),
        **_renamed(hub, _POOL, "pool.", "head."),
        "patch": kernel.transpose(2, 3, 1, 0).reshape(-1, WIDTH),
        "positions": hub["embeddings.position_embedding.weight"]
        + hub["embeddings.patch_embedding.bias"],
        "pool.query": qkv[:WIDTH] @ hub["head.probe"].ravel() + qkv_bias[:WIDTH],
        "pool.kv.weight": qkv[WIDTH:],
        "pool.kv.bias": qkv_bias[WIDTH:],
    }


def text_weights(hub: Weights) -> Weights:
    return {
        **_blocks(hub),
        **_renamed(hub, {"norm": "final_layer_norm", "head": "head"}),
        "positions": hub["embeddings.position_embedding.weight"],
    }


def smooth(weights: Weights, calibration: Weights) -> Weights:
    """The same function, with activations that int8 can hold (SmoothQuant, plus centring).

    A few channels run far larger than the rest. Each is centred and shrunk in the layer that
    makes it, and the layer that reads it undoes both.
    """
    weights = dict(weights)
    for layer, source in SMOOTHED.items():
        mean, peak = calibration[f"{layer}.mean"], calibration[f"{layer}.peak"]
        matrix = weights[f"{layer}.weight"]
        scale = np.sqrt((peak + 1e-4) / (np.sqrt(np.square(matrix).mean(axis=0)) + 1e-6))
        weights[f"{layer}.bias"] = weights[f"{layer}.bias"] + matrix @ mean
        weights[f"{layer}.weight"] = matrix * scale
        gain, bias = weights[f"{source}.weight"].copy(), weights[f"{source}.bias"].copy()
        gain.T[..., -WIDTH:] /= scale
        bias[-WIDTH:] = (bias[-WIDTH:] - mean) / scale
        weights[f"{source}.weight"], weights[f"{source}.bias"] = gain, bias
    return weights


def _blocks(hub: Weights) -> Weights:
    weights = {}
    for i in range(DEPTH):
        ours, theirs = f"blocks.{i}.", f"encoder.layers.{i}."
        weights.update(_renamed(hub, _BLOCK, ours, theirs))
        for kind in ("weight", "bias"):
            parts = [hub[f"{theirs}self_attn.{part}_proj.{kind}"] for part in "qkv"]
            weights[f"{ours}qkv.{kind}"] = np.concatenate(parts)
    return weights


def _renamed(hub: Weights, names: dict[str, str], ours: str = "", theirs: str = "") -> Weights:
    return {
        f"{ours}{new}.{kind}": hub[f"{theirs}{old}.{kind}"]
        for new, old in names.items()
        for kind in ("weight", "bias")
    }
