"""Throughput on 24-megapixel JPEGs against small ones, and peak memory at N and 10 N photos.

    python benchmarks/large_photos.py FOLDER [--photos 24] [--memory 1000] [--decode-only]

FOLDER holds any photos. Each large one is a mosaic of them at their own resolution, with sensor
noise, so it has detail in every pixel: an enlargement would decode far too quickly.
Run it on an idle Linux machine.
"""

import argparse
import itertools
import multiprocessing
import re
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image

import sightword
from sightword.inputs.files import expand
from sightword.inputs.images import read_picture
from sightword.inputs.many import each_picture
from sightword.results import Result
from sightword.runtime.parallel import cores

LARGE, CELL, DISTINCT = (6000, 4000), (500, 400), 4
KINDS = {
    "baseline 4:2:2, as cameras write": {"subsampling": "4:2:2"},
    "progressive 4:2:0": {"subsampling": "4:2:0", "progressive": True},
    "progressive 4:4:4": {"subsampling": "4:4:4", "progressive": True},
}
Job = Callable[[list[Path]], Iterable[Result]]


def mosaic(photos: list[Path], seed: int) -> Image.Image:
    random, large = np.random.default_rng(seed), Image.new("RGB", LARGE)
    for corner in itertools.product(*map(range, (0, 0), LARGE, CELL)):
        cell = read_picture(photos[random.integers(len(photos))]).upright.resize(CELL)
        noisy = np.asarray(cell) + random.normal(0, 2, (CELL[1], CELL[0], 1))
        large.paste(Image.fromarray(noisy.clip(0, 255).astype(np.uint8)), corner)
    return large


def load(decode_only: bool) -> Job:
    if decode_only:
        return lambda paths: each_picture(paths, lambda x, _: Result(None, read_picture(x).width))
    return sightword.load().describe_many


def seconds(job: Job, paths: list[Path]) -> float:
    start = time.perf_counter()
    if failed := next((result for result in job(paths) if result.error), None):
        raise SystemExit(f"{failed.path}: {failed.error}")
    return time.perf_counter() - start


def throughput(job: Job, small: list[Path], count: int, scratch: Path) -> None:
    sets: dict[str, list[Path]] = {"small": small[:count], **{kind: [] for kind in KINDS}}
    for seed in range(DISTINCT):
        large = mosaic(small, seed)
        for number, (kind, options) in enumerate(KINDS.items()):
            sets[kind].append(scratch / f"{seed}-{number}.jpg")
            large.save(sets[kind][-1], quality=92, **options)
    seconds(job, small[:2])
    # Taking turns spreads a machine's slow moments over all the kinds.
    rounds = [
        [seconds(job, list(itertools.islice(itertools.cycle(x), count))) for x in sets.values()]
        for _ in range(3)
    ]
    times = np.mean(rounds, axis=0) / count
    for (kind, paths), each in zip(sets.items(), times, strict=True):
        size = np.mean([path.stat().st_size for path in paths]) / 1e6
        print(f"{kind}: {size:.2f} MB, {1000 * each:.0f} ms a photo, {times[0] / each:.0%}")


def peak(folder: Path, decode_only: bool) -> float:
    """In megabytes. Unlike `ru_maxrss`, this figure does not start from the parent's."""
    seconds(load(decode_only), [folder])
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) * 1.024e-3


def memory(photos: list[Path], count: int, decode_only: bool, scratch: Path) -> None:
    peaks = []
    for total in (count, 10 * count):
        (folder := scratch / str(total)).mkdir()
        for number, photo in zip(range(total), itertools.cycle(photos)):
            (folder / f"{number}{photo.suffix}").symlink_to(photo.resolve())
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
            peaks.append(fresh.submit(peak, folder, decode_only).result())
        print(f"{total} photos: {peaks[-1]:.0f} MB at most, {peaks[-1] / peaks[0]:.1%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--photos", type=int, default=24, help="in each round; 0 skips the timing")
    parser.add_argument("--memory", type=int, default=1000, metavar="N", help="0 skips it")
    parser.add_argument("--decode-only", action="store_true", help="leave the model out")
    call = parser.parse_args()
    photos = [Path(path) for path in expand([call.folder]) if isinstance(path, str)]
    print(f"{len(photos)} photos, {cores()} cores")
    with TemporaryDirectory() as scratch:
        if call.photos:
            throughput(load(call.decode_only), photos, call.photos, Path(scratch))
        if call.memory:
            memory(photos, call.memory, call.decode_only, Path(scratch))


if __name__ == "__main__":
    main()
