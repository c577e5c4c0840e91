"""NXTP's one-shot sampling: open the likeliest first tokens, and finish them all in parallel."""

import math

import numpy as np

from sightword.search.step import Step, best_indices

Tokens = tuple[int, ...]


def one_shot(
    first: np.ndarray, step: Step, k: int, delimiter: int, fork: float = 1.0, limit: int = 8
) -> dict[Tokens, float]:
    """Each label's tokens with its probability, delimiter included, likeliest first.

    `first` holds the first token's log-probabilities, -inf for those that cannot open a label.
    In the paper a branch takes only its likeliest token, so "coffee" hides "coffee table". Here
    it also takes any other that leaves it a probability above `fork`; 1 is the paper's rule.
    A branch that is still open after `limit` tokens is dropped.
    """
    branches: list[tuple[int, Tokens, float]]  # parent, tokens, log-probability
    branches = [(0, (int(token),), float(first[token])) for token in best_indices(first, k)]
    labels = {}
    for _ in range(limit):
        if not branches:
            break
        parents, sequences, scores = zip(*branches, strict=True)
        totals = step(parents, [tokens[-1] for tokens in sequences]) + np.array(scores)[:, None]
        taken = totals > math.log(fork)
        taken[np.arange(len(totals)), totals.argmax(axis=1)] = True
        branches = []
        for row, token in np.argwhere(taken).tolist():
            if token == delimiter:
                labels[sequences[row]] = math.exp(totals[row, token])
            else:
                branches.append((row, (*sequences[row], token), totals[row, token]))
    return dict(sorted(labels.items(), key=lambda label: -label[1]))
