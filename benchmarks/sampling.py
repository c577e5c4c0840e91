"""Time top-10 one-shot sampling beside greedy decoding, on one cached step, without the prefix.

python benchmarks/sampling.py FOLDER [--photos 96] [--model FOLDER]
"""

import argparse
import statistics
import timeit
from functools import partial
from pathlib import Path

from parts.photos import found_in

from sightword.checkpoint import SHIPPED
from sightword.encoder.vision import ImageEncoder
from sightword.inputs.images import read_picture
from sightword.nxtp.decoder import Decoder
from sightword.nxtp.prefix import Prefix
from sightword.results import PENALTY

JOBS = {
    "greedy, ten labels": partial(Prefix.sequence, length=128, width=1, penalty=PENALTY, count=10),
    "greedy, 128 tokens": partial(Prefix.sequence, length=128, width=1, penalty=PENALTY),
    "one-shot, top-10": partial(Prefix.one_shot, k=10, fork=False),
    "one-shot, top-10, forking": partial(Prefix.one_shot, k=10),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--photos", type=int, default=96)
    parser.add_argument("--model", type=Path, default=SHIPPED)
    call = parser.parse_args()
    paths = found_in(call.folder)[: call.photos]
    encoder, decoder = ImageEncoder(), Decoder.load(call.model / "decoder")
    prefixes = [decoder.read(encoder(x.pixels), x) for x in map(read_picture, paths)]
    rounds = [
        [min(timeit.repeat(partial(job, prefix), number=1, repeat=3)) for job in JOBS.values()]
        for prefix in prefixes
    ]
    means = [statistics.fmean(column) for column in zip(*rounds, strict=True)]
    for name, mean in zip(JOBS, means, strict=True):
        print(f"{name}: {1000 * mean:.2f} ms, {means[0] / mean:.2f}x")


if __name__ == "__main__":
    main()
