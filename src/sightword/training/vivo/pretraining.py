"""Visual-vocabulary pre-training: masked tags, predicted from the regions and the other tags."""

import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from scipy.optimize import linear_sum_assignment
from torch import Tensor

from sightword.results import MIN_SCORE, Tag
from sightword.settings import CaptionerSettings
from sightword.training.batches import batches_of
from sightword.training.loop import Schedule, Visit, fit
from sightword.training.vivo.corpus import Corpus, Row
from sightword.training.vivo.examples import context_inputs
from sightword.vivo.network import Network
from sightword.vivo.pieces import MASK, SPECIAL, Pieces, TagRow

LIMIT = 15  # pieces of tags
MASKED = 0.15

Slots = list[range]  # the places of each masked tag


def pretrain(
    network: Network, pieces: Pieces, corpus: Corpus, settings: CaptionerSettings, run: Path
) -> None:
    def tags_of(row: Row) -> dict[str, float]:
        likely = (x for x in row.predicted if x.score >= MIN_SCORE and settings.predicted_tags)
        scores = dict.fromkeys(row.tags, 1.0) | {tag.label: tag.score for tag in likely}
        return {x: score for x, score in scores.items() if len(pieces.split(x)) <= LIMIT}

    photos = [(row.key, tags_of(row)) for row in corpus.rows if row.key]
    counts = Counter(label for _, tags in photos for label in tags)
    kept = dict(counts.most_common(settings.tag_set or None))
    lists = ((key, [Tag(*x) for x in tags.items() if x[0] in kept]) for key, tags in photos)
    rows = [(key, tags) for key, tags in lists if tags]
    if not rows:
        print("No photo has a tag, so there is no pre-training", file=sys.stderr)
        return
    moved: Counter[bool] = Counter()

    def loss(visits: Sequence[Visit], _: np.random.Generator) -> Tensor:
        tags, slots, regions = [], [], []
        for i, random in visits:
            key, labels = rows[i]
            tags.append(pieces.tag_row([labels[j] for j in random.permutation(len(labels))], LIMIT))
            slots.append(choose_slots(tags[-1], settings.masking == "one", random))
            regions.append(corpus.regions(key)[: settings.regions])
        matching = settings.masking == "matching"
        return tag_loss(network, tags, slots, regions, matching, moved, settings.corrupt)

    sizes = [settings.regions + len(pieces.tag_row(tags, LIMIT).pieces) for _, tags in rows]
    batches = batches_of(
        sizes, [1.0] * len(rows), settings.pretraining_batch, settings.pretraining_epochs
    )
    schedule = Schedule(settings.rate, settings.warm_up)
    identity = (rows, settings.bert, settings.random_start, settings.regions, settings.masking)
    fit(network, batches, loss, schedule, run, (identity, settings.corrupt))
    if moved:
        print(f"Matching moved {moved[True]} of {moved.total()} masked tags", file=sys.stderr)


def choose_slots(row: TagRow, one_piece: bool, random: np.random.Generator) -> Slots:
    """Whole tags, until they make up `MASKED` of the pieces."""
    if one_piece:
        place = int(random.integers(row.spans[-1].stop))
        return [range(place, place + 1)]
    slots: Slots = []
    for i in random.permutation(len(row.spans)):
        if sum(map(len, slots)) < MASKED * row.spans[-1].stop:
            slots.append(row.spans[i])
    return slots


def corrupted(chosen: Tensor, pieces: int) -> Tensor:
    """80% become [MASK], 10% another piece, and 10% stay."""
    lots, others = torch.rand(chosen.shape), torch.randint(len(SPECIAL), pieces, chosen.shape)
    return torch.where(lots < 0.8, MASK, torch.where(lots < 0.9, others, chosen))


def tag_loss(
    network: Network,
    rows: Sequence[TagRow],
    slots: Sequence[Slots],
    regions: Sequence[np.ndarray],
    matching: bool,
    moved: Counter[bool],
    corrupt: bool = False,
) -> Tensor:
    """Equation 1, as a mean over the masked pieces. `moved` counts what the matching did."""
    tags, marks, present, features = context_inputs(network, rows, regions)
    where = [(i, place) for i, row in enumerate(slots) for slot in row for place in slot]
    masked = tuple(torch.tensor(where).T)
    table = network.pieces.table
    tags[masked] = corrupted(tags[masked], len(table)) if corrupt else MASK
    marks[(*masked, 0)] = 0  # a score would tell the slots apart
    (states,) = network.states(tags, marks, present, features)
    log_probs = (states[masked] @ (table - table.mean(dim=0)).T).float().log_softmax(dim=1)

    targets: list[int] = []
    chances = log_probs.detach().exp().cpu().numpy()
    for row, its_slots in zip(rows, slots, strict=True):
        wanted = [row.pieces[slot.start : slot.stop] for slot in its_slots]
        if matching:
            matched = match(chances[len(targets) :], wanted)
            moved.update(a != b for a, b in zip(wanted, matched, strict=True))
            wanted = matched
        targets += [piece for tag in wanted for piece in tag]
    return torch.nn.functional.nll_loss(log_probs, torch.tensor(targets))


def match(chances: np.ndarray, tags: Sequence[list[int]]) -> list[list[int]]:
    """Equation 2: the order of `tags` that costs least, where each has left a slot of its length.

    `chances` [places, pieces] runs through the slots. A tag moves whole, to a slot as long.
    """
    starts = np.cumsum([0, *map(len, tags)])
    costs = np.full((len(tags), len(tags)), np.inf)
    for slot, place in enumerate(starts[:-1]):
        for i, tag in enumerate(tags):
            if len(tag) == len(tags[slot]):
                costs[slot, i] = (1 - chances[place + np.arange(len(tag)), tag]).sum()
    return [tags[i] for i in linear_sum_assignment(costs)[1]]
