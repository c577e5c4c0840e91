"""The optimisation loop that all networks share, on Accelerate. A stopped run resumes exactly."""

import hashlib
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from pickle import UnpicklingError
from statistics import fmean
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator, DistributedDataParallelKwargs, InitProcessGroupKwargs
from torch import Tensor, nn
from tqdm import tqdm

from sightword.errors import DataError
from sightword.runtime.cache import atomic
from sightword.runtime.parallel import cores
from sightword.training.curves import Point, save_curves

# An example's index with randomness of its own, so that it comes out alike in any process.
Visit = tuple[int, np.random.Generator]
# The mean over some visits, given also the randomness that a whole batch shares.
Loss = Callable[[Sequence[Visit], np.random.Generator], Tensor]

SAVE_EVERY = 200


@dataclass(frozen=True)
class Schedule:
    rate: float
    warm_up: int  # steps, but a tenth of the run at most
    clip: float = 1.0  # the gradient's largest norm; 0 for no limit

    def __call__(self, step: int, steps: int) -> float:
        rising = (step + 1) / max(min(self.warm_up, steps / 10), 1)
        return self.rate * min(rising, 1) * (1 + math.cos(math.pi * step / steps)) / 2


def processes() -> Accelerator:
    """This process among those that `accelerate launch` or `torchrun` started, if either did."""
    torch.set_num_threads(min(torch.get_num_threads(), cores()))  # it overlooks a container's quota
    return Accelerator(
        cpu=not torch.cuda.is_available(),
        kwargs_handlers=[
            InitProcessGroupKwargs(timeout=timedelta(days=7)),  # the others wait while one encodes
            DistributedDataParallelKwargs(find_unused_parameters=True),
        ],
    )


def fit(
    network: nn.Module,
    batches: Sequence[Sequence[int]],
    loss: Loss,
    schedule: Schedule,
    run: Path,
    identity: object,
    held_out: Sequence[Sequence[int]] = (),
) -> None:
    """One AdamW step per batch, shared out among the processes. Leaves `network` on the CPU.

    `run` keeps the state and the curves. Only a run with the same `identity` (its data and
    settings) resumes them. Randomness is seeded by the step, so none has to be saved.
    """
    group = processes()
    objective = group.prepare(_Objective(network, loss))
    optimiser = _optimiser(network)
    fingerprint = hashlib.sha256(repr((identity, batches, schedule, network)).encode()).hexdigest()
    parts: dict[str, Any] = {"network": network, "optimiser": optimiser}
    parts |= {"scaler": group.scaler} if group.scaler else {}  # only fp16 has one
    curve = _resume(run / "state.pt", fingerprint, parts)
    optimiser = group.prepare(optimiser)
    if group.is_main_process:
        for draft in run.glob(".*.state.pt"):  # what a kill in mid-save left
            draft.unlink()

    def share(batch: Sequence[int], seed: int) -> Tensor:
        """This process's part of the batch's loss, such that the processes' mean is the whole."""
        places = range(group.process_index, len(batch), group.num_processes)
        # A process with no example still has to take part in averaging the gradients.
        visits = [(batch[i], np.random.default_rng([seed, i + 1])) for i in places or [0]]
        torch.manual_seed(seed * group.num_processes + group.process_index)
        with group.device:
            value = objective(visits, np.random.default_rng(seed))
        return value * (len(places) * group.num_processes / len(batch))

    def logged(value: Tensor) -> float:
        return float(group.reduce(value.detach(), "mean"))

    steps, quiet = range(len(curve), len(batches)), not group.is_main_process
    progress = tqdm(steps, f"Training {run.name}", steps.stop, initial=steps.start, disable=quiet)
    for step in progress:
        network.train()
        for parameters in optimiser.param_groups:
            parameters["lr"] = rate = schedule(step, len(batches))
        value = share(batches[step], step)
        optimiser.zero_grad()
        group.backward(value)
        if schedule.clip:
            group.clip_grad_norm_(network.parameters(), schedule.clip)
        optimiser.step()
        curve.append(Point(step + 1, rate, logged(value)))
        if not math.isfinite(curve[-1].loss):
            raise DataError(f"the loss is not a number at step {step + 1}: try a lower rate")
        progress.set_postfix(loss=f"{fmean(x.loss for x in curve[-100:]):.3f}", refresh=False)
        if (step + 1) % SAVE_EVERY and step + 1 < len(batches):
            continue
        if held_out:
            network.eval()
            with torch.no_grad():
                losses = [logged(share(batch, i)) for i, batch in enumerate(held_out)]
            curve[-1] = curve[-1]._replace(held_out=fmean(losses, [len(x) for x in held_out]))
        if group.is_main_process:
            save_curves(curve, run)
            state = {name: part.state_dict() for name, part in parts.items()}
            with atomic(run / "state.pt") as draft:
                torch.save({**state, "run": fingerprint, "curve": list(map(tuple, curve))}, draft)
    network.cpu().eval()


class _Objective(nn.Module):
    """Gradients are shared, and precision is mixed, only around a module's `forward`."""

    def __init__(self, network: nn.Module, loss: Loss) -> None:
        super().__init__()
        self.network, self.loss = network, loss

    def forward(self, *batch: Any) -> Tensor:
        return self.loss(*batch)


def _optimiser(network: nn.Module) -> torch.optim.Optimizer:
    trained = [p for p in network.parameters() if p.requires_grad]
    groups = [
        {"params": [p for p in trained if p.ndim > 1], "weight_decay": 0.1},
        {"params": [p for p in trained if p.ndim <= 1], "weight_decay": 0.0},
    ]
    return torch.optim.AdamW(groups, betas=(0.9, 0.98), eps=1e-6, fused=True)


def _resume(state: Path, fingerprint: str, parts: dict[str, Any]) -> list[Point]:
    if not state.exists():
        return []
    advice = f"Choose another output folder, or delete {state.parent} to start again."
    try:
        saved = torch.load(state, map_location="cpu", weights_only=True)
    except (RuntimeError, OSError, EOFError, UnpicklingError) as error:
        raise DataError(f"{state} is damaged. {advice}") from error
    if saved["run"] != fingerprint:
        raise DataError(f"{state} is from a run with other data or settings. {advice}")
    for name in parts.keys() & saved.keys():
        parts[name].load_state_dict(saved[name])
    return [Point(*point) for point in saved["curve"]]
