"""The optimisation loop that both heads share. A stopped run resumes exactly."""

import hashlib
import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import tqdm

from sightword.runtime.cache import atomic, cache_folder
from sightword.search.step import packed_layout

Batch = TypeVar("Batch")

SAVE_EVERY = 100
WARM_UP = 0.05


def fit(
    network: nn.Module,
    batches: Sequence[Batch],
    loss: Callable[[Batch, np.random.Generator], Tensor],
    rate: float,
    folder: Path,
) -> None:
    """One AdamW step per batch. Randomness is seeded by the step, so none has to be saved."""
    state = _state_path(network, batches, rate, folder)
    trained = [p for p in network.parameters() if p.requires_grad]
    groups = [
        {"params": [p for p in trained if p.ndim > 1], "weight_decay": 0.1},
        {"params": [p for p in trained if p.ndim <= 1], "weight_decay": 0.0},
    ]
    optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.98), eps=1e-6, fused=True)
    done = 0
    if state.exists():
        saved = torch.load(state, weights_only=True)
        network.load_state_dict(saved["network"])
        optimiser.load_state_dict(saved["optimiser"])
        done = saved["done"]

    network.train()
    progress = tqdm(
        range(done, len(batches)), f"Training the {folder.name}", len(batches), initial=done
    )
    recent: list[float] = []
    for step in progress:
        torch.manual_seed(step)
        for group in optimiser.param_groups:
            group["lr"] = rate * _schedule((step + 0.5) / len(batches))
        value = loss(batches[step], np.random.default_rng(step))
        optimiser.zero_grad()
        value.backward()
        nn.utils.clip_grad_norm_(trained, 1.0)
        optimiser.step()
        recent = [*recent[-99:], value.item()]
        progress.set_postfix(loss=f"{np.mean(recent):.3f}", refresh=False)
        if (step + 1) % SAVE_EVERY == 0 or step + 1 == len(batches):
            saved = {"network": network.state_dict(), "optimiser": optimiser.state_dict()}
            with atomic(state) as draft:
                torch.save({**saved, "done": step + 1}, draft)
    network.eval()


def _state_path(network: nn.Module, batches: Sequence[Batch], rate: float, folder: Path) -> Path:
    """In the cache, under a name that changes with the run, so that no other run resumes it."""
    run = hashlib.sha256(repr((folder.resolve(), batches, rate, network)).encode())
    for tensor in network.state_dict().values():
        run.update(tensor.numpy().tobytes())
    return cache_folder() / "training" / f"{folder.name}-{run.hexdigest()[:16]}.pt"


def _schedule(share: float) -> float:
    return min(share / WARM_UP, 1.0) * (1 + math.cos(math.pi * share)) / 2


def similar_batches(
    sizes: Sequence[int], weights: Sequence[float], budget: int, epochs: int
) -> list[list[int]]:
    """Shuffled batches of indices whose sizes are alike, to spare padding, and sum to `budget`.

    An index comes `weights` times an epoch, with fractions carried over to the next.
    """
    random, batches = np.random.default_rng(0), []
    due = random.random(len(sizes))
    for _ in range(epochs):
        visits, due = np.divmod(due + weights, 1)
        rows = np.repeat(np.arange(len(sizes)), visits.astype(int))
        rows = rows[np.argsort(np.take(sizes, rows) * random.uniform(0.92, 1.08, len(rows)))]
        filled = (np.take(sizes, rows).cumsum() - 1) // budget
        epoch = np.split(rows, np.flatnonzero(np.diff(filled)) + 1)
        batches += [epoch[i].tolist() for i in random.permutation(len(epoch))]
    return batches


def padded(rows: Sequence[Sequence[float]], fill: float) -> Tensor:
    width = max(map(len, rows))
    return torch.tensor([[*row, *[fill] * (width - len(row))] for row in rows])


def pack(
    rows: Sequence[Sequence[Sequence[int]]], end: int, context: Tensor
) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Each row's sequences side by side: tokens, offsets, mask and targets (-1 for padding).

    A sequence sees itself and what `context` [batch, past] marks, and its last target is `end`.
    """
    tokens = padded([[token for x in row for token in x] for row in rows], 0)
    targets = padded([[token for x in row for token in (*x[1:], end)] for row in rows], -1)
    width = tokens.shape[1]
    lengths = [[len(x) for x in row] for row in rows]
    offsets, masks = zip(*(packed_layout(x + [1] * (width - sum(x))) for x in lengths), strict=True)
    mask = torch.cat([context[:, None].expand(-1, width, -1), torch.tensor(np.stack(masks))], dim=2)
    return tokens, torch.tensor(np.stack(offsets)), mask, targets
