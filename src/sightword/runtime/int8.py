"""The one int8 format, shared by the prepared encoder and the shipped heads.

A matrix `x.weight` [out, in] is stored transposed as int8, with one `x.scale` per output.
A lookup table `x.table` [rows, width] is stored as int8, with one `x.scale` per row.
Everything else stays float32.
"""

import numpy as np

Weights = dict[str, np.ndarray]

# Without VNNI, x86 adds two uint8 x int8 products in 16 bits: 2 * 255 * 64 still fits.
MATRIX_LIMIT = 64
TABLE_LIMIT = 127
ROWS = 4096  # at once: the text tower's table would take 1.6 GB of temporary arrays


def quantise(weights: Weights) -> Weights:
    stored = {}
    for name, tensor in weights.items():
        module, _, kind = name.rpartition(".")
        if kind == "weight" and tensor.ndim == 2:
            rows, stored[f"{module}.scale"] = _round_rows(tensor, MATRIX_LIMIT)
            stored[name] = np.ascontiguousarray(rows.T)
        elif kind == "table":
            stored[name], stored[f"{module}.scale"] = _round_rows(tensor, TABLE_LIMIT)
        else:
            stored[name] = np.ascontiguousarray(tensor, np.float32)
    return stored


def dequantise(stored: Weights) -> Weights:
    weights = {}
    for name, tensor in stored.items():
        module, _, kind = name.rpartition(".")
        if tensor.dtype == np.int8:
            rows = tensor.T if kind == "weight" else tensor
            weights[name] = rows * stored[f"{module}.scale"][:, None]
        elif kind != "scale":
            weights[name] = tensor
    return weights


def _round_rows(matrix: np.ndarray, limit: int) -> tuple[np.ndarray, np.ndarray]:
    rows, scale = np.empty(matrix.shape, np.int8), np.empty(len(matrix), np.float32)
    for some in (slice(i, i + ROWS) for i in range(0, len(matrix), ROWS)):
        scale[some] = np.maximum(np.abs(matrix[some]).max(axis=1), 1e-12).astype(np.float32) / limit
        rows[some] = np.rint(matrix[some] / scale[some, None])
    return rows, scale
