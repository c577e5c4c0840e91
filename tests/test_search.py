import itertools
import math
import zlib

import numpy as np
import pytest

from sightword.search.beam import beam_search
from sightword.search.one_shot import one_shot
from sightword.search.step import packed_layout

TOKENS, END, START = 4, 0, 9


class Toy:
    """A random language model with no cache: its answer is a function of the whole sequence."""

    def __init__(self, seed):
        self.seed, self.branches = seed, [()]

    def after(self, sequence):
        random = np.random.default_rng([self.seed, zlib.crc32(bytes(sequence))])
        return np.log(random.dirichlet(np.ones(TOKENS)))

    def log_prob(self, sequence, given=()):
        return sum(self.after(given + sequence[:i])[x] for i, x in enumerate(sequence))

    def __call__(self, parents, tokens):
        self.branches = [(*self.branches[p], x) for p, x in zip(parents, tokens, strict=True)]
        return np.stack([self.after(branch) for branch in self.branches])


def sequences(longest):
    for length in range(longest + 1):
        yield from itertools.product(range(1, TOKENS), repeat=length)


def sample(toy, k, **options):
    first = toy.after(())
    first[END] = -np.inf
    return one_shot(first, Toy(toy.seed), k, END, **options)


@pytest.mark.parametrize("seed", range(20))
def test_an_unbounded_beam_equals_exhaustive_search(seed):
    toy = Toy(seed)

    def no_repeats(said):
        return np.array([x not in said[-1:] for x in range(TOKENS)])

    legal = [x for x in sequences(3) if all(a != b for a, b in itertools.pairwise(x))]
    best = max(legal, key=lambda x: toy.log_prob((*x, END), (START,)) / (len(x) + 1))
    assert beam_search(toy, START, END, no_repeats, width=1000, limit=4) == best


@pytest.mark.parametrize("seed", range(20))
def test_one_shot_is_greedy_search_from_each_first_token(seed):
    toy, expected = Toy(seed), {}
    for first in range(1, TOKENS):
        label = (first,)
        while len(label) <= 8 and (token := toy.after(label).argmax()) != END:
            label += (token,)
        if len(label) <= 8:
            expected[label] = math.exp(toy.log_prob((*label, END)))
    labels = sample(toy, 3)
    assert labels == pytest.approx(expected)
    assert list(labels.values()) == sorted(labels.values(), reverse=True)
    assert sample(toy, 2).keys() <= labels.keys()


@pytest.mark.parametrize("seed", range(20))
def test_forking_finds_every_label_above_its_threshold(seed):
    toy = Toy(seed)
    likely = {x for x in sequences(4) if x and toy.log_prob((*x, END)) > math.log(0.01)}
    labels = sample(toy, 3, fork=0.01)
    assert likely <= labels.keys()
    assert sum(labels.values()) <= 1


def test_packed_sequences_see_only_their_own_past():
    offsets, mask = packed_layout([2, 1, 2])
    assert offsets.tolist() == [0, 1, 0, 0, 1]
    assert [np.flatnonzero(row).tolist() for row in mask] == [[0], [0, 1], [2], [3], [3, 4]]
