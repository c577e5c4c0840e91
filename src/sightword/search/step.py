"""The interface between a search and a network, and the cache behind it."""

from collections.abc import Callable, Sequence

import numpy as np

# Given, for each new branch, which of the last call's branches it extends (0 on the first call)
# and by which token: log-probabilities of the token after that, [branches, tokens].
Step = Callable[[Sequence[int], Sequence[int]], np.ndarray]

# A network's method on arrays: an ONNX Runtime graph, or PyTorch through `layers.on_arrays`.
Method = Callable[..., list[np.ndarray]]


class CachedStep:
    """All branches packed in one row, each seeing the prefix and its own ancestors.

    The prefix is cached once, and branches fork or die without anything being copied.
    """

    def __init__(self, method: Method, past: np.ndarray, position: int, *extra: np.ndarray) -> None:
        """`past` holds the prefix's keys and values, [1, layers, tokens, width]."""
        self._method, self._past, self._position, self._extra = method, past, position, extra
        self._visible = np.ones((1, past.shape[2]), bool)

    def __call__(self, parents: Sequence[int], tokens: Sequence[int]) -> np.ndarray:
        ids = np.array([tokens], np.int64)
        self._visible = np.hstack([self._visible[list(parents)], np.eye(len(tokens), dtype=bool)])
        positions = np.full_like(ids, self._position)
        log_probs, fresh = self._method(
            ids, positions, self._visible[None], self._past, *self._extra
        )
        self._past = np.concatenate([self._past, fresh], axis=2)
        self._position += 1
        return log_probs[0]


def best_indices(scores: np.ndarray, count: int) -> np.ndarray:
    """The `count` highest finite entries of a vector, best first."""
    best = np.argpartition(-scores, min(count, len(scores)) - 1)[:count]
    best = best[np.lexsort((best, -scores[best]))]
    return best[np.isfinite(scores[best])]


def packed_layout(lengths: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
    """Independent sequences in one row, for training on what `CachedStep` will see.

    Returns each token's offset in its sequence, and a mask [tokens, tokens] under which a token
    sees only itself and what precedes it in that sequence.
    """
    owner = np.repeat(np.arange(len(lengths)), lengths)
    mask = np.tril(owner[:, None] == owner)
    return mask.sum(axis=1) - 1, mask
