"""Self-critical sequence training (Rennie and others, 2017), with CIDEr-D for the reward."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from sightword.errors import DataError
from sightword.evaluation.cider import Cider
from sightword.settings import CaptionerSettings
from sightword.training.batches import batches_of, padded
from sightword.training.loop import Schedule, Visit, fit
from sightword.training.vivo.corpus import Corpus, Row
from sightword.training.vivo.examples import Examples, context_inputs
from sightword.training.vivo.finetuning import piece_log_probs
from sightword.vivo.network import Network
from sightword.vivo.pieces import CLS, SEP, SPECIAL, Pieces, words

LIMIT = 20  # pieces that are drawn


class Reward:
    """CIDEr-D, with n-grams weighted by the training captions and never by the batch.

    [SEP] counts as a word. Without it, "with a" would pay as an ending.
    """

    def __init__(self, rows: Sequence[Row], pieces: Pieces, plurals: Mapping[str, str]) -> None:
        self._pieces, self._plurals = pieces, plurals
        self._cider = Cider([self._references(row) for row in rows])

    def __call__(self, captions: Sequence[Sequence[int]], row: Row) -> list[float]:
        """A caption ends with its first [SEP], and one that has none gets no credit for ending."""
        names = [[self._pieces.names[i] for i in _until_end(x)] for x in captions]
        return self._cider.scores([self._words(x) for x in names], self._references(row))

    def _references(self, row: Row) -> list[list[str]]:
        return [self._words([*" ".join(x).split(), SPECIAL[SEP]]) for x in row.captions]

    def _words(self, names: Sequence[str]) -> list[str]:
        return [word for word in words(names, self._plurals) if word != ","]


def self_critical_rows(corpus: Corpus) -> list[Row]:
    """The photos with several captions or, if there are none, those with one."""
    rows = [row for row in corpus.rows if row.self_critical and row.captions]
    if len(rows) < 2:
        raise DataError("SCST needs two or more photos with captions")
    return [row for row in rows if len(row.captions) > 1] or rows


def train_self_critically(
    network: Network, pieces: Pieces, corpus: Corpus, settings: CaptionerSettings, run: Path
) -> None:
    examples = Examples(corpus, settings, pieces, network.shape.words)
    rows = self_critical_rows(corpus)
    reward = Reward([x for x in corpus.rows if x.captions], pieces, corpus.vocabulary.plurals)
    greedy = settings.scst_baseline == "greedy"

    def loss(visits: Sequence[Visit], _: np.random.Generator) -> Tensor:
        network.eval()  # with dropout, the captions would be scored by another model than drew them
        batch = [examples.plain(rows[i]) for i, _ in visits]
        tags = [pieces.tag_row(example.tags) for example in batch]
        inputs = context_inputs(network, tags, [example.regions for example in batch])
        drawn = draw(network, inputs, settings.scst_samples, greedy)
        rewards = torch.tensor(
            [reward(x, rows[i]) for x, (i, _) in zip(drawn, visits, strict=True)]
        )
        samples = [row[: settings.scst_samples] for row in drawn]
        value = scst_loss(network, inputs, samples, advantages(rewards, greedy))
        return value - value.detach() - rewards.mean()  # same gradient, and a curve worth reading

    ones = [1] * len(rows)
    batches = batches_of(ones, ones, settings.scst_batch, settings.scst_epochs)
    schedule = Schedule(settings.scst_rate, settings.warm_up)
    fit(network, batches, loss, schedule, run, (rows, settings))


def advantages(rewards: Tensor, greedy: bool) -> Tensor:
    """Each sample's reward less its baseline: the last column's, or the other samples' mean."""
    if greedy:
        return rewards[:, :-1] - rewards[:, -1:]
    return rewards - (rewards.sum(dim=1, keepdim=True) - rewards) / (rewards.shape[1] - 1)


def scst_loss(
    network: Network,
    inputs: Sequence[Tensor],
    samples: Sequence[Sequence[Sequence[int]]],
    advantage: Tensor,
) -> Tensor:
    """Minus the mean of each sample's advantage times its log-probability per piece."""
    cut = [[_until_end(sample) for sample in row] for row in samples]
    bodies = [[[piece for piece in sample if piece != SEP] for sample in row] for row in cut]
    log_probs, _ = piece_log_probs(network, inputs, bodies)
    # A sample that ran into the limit did not choose the [SEP] that closes it here.
    weights = [
        [w for x, gain in zip(row, gains, strict=True) for w in _spread(gain, x)]
        for row, gains in zip(cut, advantage.tolist(), strict=True)
    ]
    return -(padded(weights, 0.0) * log_probs).sum() / advantage.numel()


@torch.no_grad()
def draw(
    network: Network, inputs: Sequence[Tensor], samples: int, greedy: bool
) -> list[list[list[int]]]:
    """For each photo, `samples` captions from the full softmax and then, if asked, the greedy one.

    Pieces after a [SEP] mean nothing.
    """
    tags, _, present, _ = inputs
    past, *rest = network.context(*inputs)
    shape, own = (len(tags), samples + greedy), network.shape.words
    choices = torch.cat([torch.arange(own).expand(len(tags), -1), tags], dim=1)[:, None]
    mask, itself = present[:, None].expand(*shape, -1), torch.eye(shape[1], dtype=torch.bool)
    said = [torch.full(shape, CLS)]
    while len(said) <= LIMIT and not (torch.stack(said) == SEP).any(dim=0).all():
        mask = torch.cat([mask, itself.expand(*shape, -1)], dim=2)
        log_probs, fresh = network.step(
            said[-1], torch.full(shape, len(said) - 1), mask, past, *rest
        )
        past = torch.cat([past, fresh], dim=2)
        chances = torch.zeros(*shape, network.shape.pieces)  # writing and copying a piece add up
        chances.scatter_add_(2, choices.expand_as(log_probs), log_probs.float().exp())
        ladder = chances.cumsum(dim=2)  # far quicker than `multinomial`
        picked = torch.searchsorted(ladder, torch.rand(*shape, 1) * ladder[..., -1:])[..., 0]
        picked[:, samples:] = chances[:, samples:].argmax(dim=2)
        said.append(picked)
    return torch.stack(said[1:], dim=2).tolist()


def _until_end(sample: Sequence[int]) -> Sequence[int]:
    return sample[: sample.index(SEP) + 1] if SEP in sample else sample


def _spread(gain: float, sample: Sequence[int]) -> list[float]:
    return [gain / len(sample)] * len(sample) + [0.0] * (SEP not in sample)
