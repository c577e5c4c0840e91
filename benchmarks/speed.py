"""Time Sightword beside SigLIP 2 zero-shot in `transformers` and SmolVLM-256M, from file to result.

    python benchmarks/speed.py FOLDER [--photos 96] [--rounds 4]

Run it on an idle Linux or macOS machine, with the `train` extra installed.
"""

import argparse
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial

from smolvlm import SmolVLM

import sightword
from sightword.checkpoint import SHIPPED
from sightword.encoder.hub import REPOSITORY, REVISION
from sightword.inputs.files import expand
from sightword.runtime.parallel import cores
from sightword.vocabulary.vocabulary import Vocabulary

Job = Callable[[list[str]], object]


def command(paths: list[str]) -> tuple[float, float]:
    """Seconds and peak megabytes of a new process."""
    start = time.perf_counter()
    call = [sys.executable, "-m", "sightword", "describe", "--no-store", *paths]
    process = subprocess.Popen(call, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("sightword describe failed")
    unit = 1 if sys.platform == "darwin" else 1024
    return time.perf_counter() - start, usage.ru_maxrss * unit / 1e6


def zero_shot(sample: list[str]) -> tuple[Job, int]:
    """The peer at its best batch size, with as many labels as ours, embedded beforehand."""
    import torch
    from PIL import Image
    from transformers import AutoImageProcessor, AutoModel

    processor = AutoImageProcessor.from_pretrained(REPOSITORY, revision=REVISION)
    tower = AutoModel.from_pretrained(REPOSITORY, revision=REVISION).vision_model
    labels = torch.tensor(Vocabulary.load(SHIPPED / "vocabulary").vectors)

    @torch.inference_mode()
    def job(paths: list[str], batch: int) -> None:
        for start in range(0, len(paths), batch):
            images = [Image.open(path).convert("RGB") for path in paths[start : start + batch]]
            vectors = tower(**processor(images, return_tensors="pt")).pooler_output
            (vectors @ labels.T).topk(10)

    job(sample[:2], 2)
    batch = min((1, 4, 16), key=lambda size: seconds(partial(job, batch=size), sample))
    return partial(job, batch=batch), batch


def seconds(job: Job, paths: list[str]) -> float:
    start = time.perf_counter()
    job(paths)
    return (time.perf_counter() - start) / len(paths)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--photos", type=int, default=96)
    parser.add_argument("--rounds", type=int, default=4)
    call = parser.parse_args()
    paths = [path for path in expand([call.folder]) if isinstance(path, str)][: call.photos]
    print(f"{len(paths)} photos, {cores()} cores")

    # First, because a child's peak memory starts from its parent's.
    command(paths[:1])
    times, memory = zip(*(command([path]) for path in paths[:5]), strict=True)
    print(f"command, one photo: {statistics.median(times):.2f} s, {max(memory):.0f} MB")
    print("command, all photos: {:.1f} s, {:.0f} MB".format(*command(paths)))

    model, (peer, batch) = sightword.load(), zero_shot(paths[:16])
    jobs: dict[str, Job] = {
        f"transformers zero-shot, batch {batch}": peer,
        "tags": lambda x: list(model.describe_many(x, caption=False)),
        "tags and caption": lambda x: list(model.describe_many(x)),
        "tags and caption, one at a time": lambda x: [model.describe(path) for path in x],
    }
    jobs["tags and caption, with a mention"] = lambda x: list(
        model.describe_many(x, mention="okapi")
    )
    labels = list(Vocabulary.load(SHIPPED / "vocabulary").index)[:1000]
    for name, more in (("boxes", {"boxes": True}), ("1,000 labels", {"labels": labels})):
        jobs[f"tags and caption, with {name}"] = lambda x, y=more: list(model.describe_many(x, **y))
    for job in jobs.values():
        job(paths[:2])
    # Taking turns on shares of the photos spreads a machine's slow moments over all of them.
    shares = [paths[i :: call.rounds] for i in range(call.rounds)]
    rounds = [[seconds(job, share) for job in jobs.values()] for share in shares]
    means = [statistics.fmean(column) for column in zip(*rounds, strict=True)]
    for name, mean in zip(jobs, means, strict=True):
        print(f"{name}: {1000 * mean:.0f} ms a photo, {means[0] / mean:.2f}x")
    smolvlm = SmolVLM()
    smolvlm(paths[:1])
    print(f"SmolVLM-256M, a caption: {1000 * seconds(smolvlm, paths[:8]):.0f} ms a photo")


if __name__ == "__main__":
    main()
