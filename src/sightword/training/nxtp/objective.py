"""NXTP's loss, with every label predicted from the prefix alone."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor
from torch.nn import functional

from sightword.nxtp.network import Network
from sightword.search.step import Tokens
from sightword.training.batches import pack, padded


def label_loss(
    network: Network,
    features: Tensor,
    prompt: Sequence[int],
    openings: Tensor,
    spelled: Sequence[Mapping[Tokens, float]],
    delimiter: int,
    noise: Tensor | None = None,
) -> Tensor:
    """The mean over photos of their labels' summed, weighted, negative log-probabilities.

    `openings` [batch, tokens] is the weight of the labels that each token opens. They share one
    position, so all count at no cost. The tokens after them count for the `spelled` labels.
    """
    first, past = network.prefix(features, torch.tensor([prompt] * len(features)), noise)
    context = torch.ones(len(features), past.shape[2], dtype=torch.bool)
    tokens, offsets, mask, targets = pack([list(row) for row in spelled], delimiter, context)
    logits, _ = network.step(tokens, past.shape[2] + offsets, mask, past)
    weights = padded([[row[label] for label in row for _ in label] for row in spelled], 0.0)
    rest = functional.cross_entropy(
        logits.flatten(0, 1), targets.flatten(), ignore_index=-1, reduction="none"
    )
    return functional.cross_entropy(first, openings) + (rest * weights.flatten()).sum() / len(first)
