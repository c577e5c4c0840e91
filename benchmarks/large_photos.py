"""Throughput on three kinds of 24-megapixel JPEG, against small photos.

python benchmarks/large_photos.py FOLDER [--photos 24]
"""

import argparse
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from parts.photos import MOSAICS, found_in, mosaic
from parts.processes import seconds

import sightword

KINDS = {
    "baseline 4:2:2, as cameras write": {"subsampling": "4:2:2"},
    "progressive 4:2:0": {"subsampling": "4:2:0", "progressive": True},
    "progressive 4:4:4": {"subsampling": "4:4:4", "progressive": True},
}


def main(small: list[Path], count: int, scratch: Path) -> None:
    sets: dict[str, list[Path]] = {"small": small[:count], **{kind: [] for kind in KINDS}}
    for seed in range(MOSAICS):
        large = mosaic(small, seed)
        for number, (kind, options) in enumerate(KINDS.items()):
            sets[kind].append(scratch / f"{seed}-{number}.jpg")
            large.save(sets[kind][-1], quality=92, **options)
    model = sightword.load()

    def job(paths: list[Path]) -> None:
        assert not any(x.error for x in model.describe_many(islice(cycle(paths), count)))

    job(small)
    # Taking turns spreads a machine's slow moments over all the kinds.
    times = np.mean([[seconds(job, x) for x in sets.values()] for _ in range(3)], axis=0) / count
    for (kind, paths), each in zip(sets.items(), times, strict=True):
        size = np.mean([path.stat().st_size for path in paths]) / 1e6
        print(f"{kind}: {size:.2f} MB, {1000 * each:.0f} ms a photo, {times[0] / each:.0%}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--photos", type=int, default=24, help="in each round")
    call = parser.parse_args()
    with TemporaryDirectory() as folder:
        main(found_in(call.folder), call.photos, Path(folder))
