"""Time each format on made-up results, and measure how its memory grows with their number.

python benchmarks/outputs.py [--results 10000]
"""

import argparse
import random
import tempfile
import time
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path

from parts.processes import in_new_process

from sightword import Box, Result, Tag
from sightword.outputs.files import save
from sightword.outputs.formats import FORMATS


def made_up(count: int, boxes: bool) -> Iterator[Result]:
    """Ten tags each, with one box for each tag if there are any."""
    draw = random.Random(0)

    def tag() -> Tag:
        found = (Box((12, 34, 567, 890), round(draw.random(), 4)),) if boxes else None
        return Tag(f"label {draw.randrange(5000)}", round(draw.random(), 4), found)

    caption, lists = "A man playing an accordion.", [[tag() for _ in range(10)] for _ in range(997)]
    for i, tags in enumerate(islice(cycle(lists), count)):
        yield Result(f"photos/2024/IMG_{i:06}.jpg", 6000, 4000, caption, tuple(tags))


def trial(name: str, count: int, boxes: bool) -> list[float]:
    """Seconds for a new file, imports included, and to replace it."""
    seconds = []
    with tempfile.TemporaryDirectory() as folder:
        for _ in range(2):
            start = time.perf_counter()
            save(made_up(count, boxes), Path(folder, "results"), name)
            seconds.append(time.perf_counter() - start)
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--results", type=int, default=10_000)
    count = parser.parse_args().results
    print("| Format | Boxes | New file, s | Replacing it, s | Peak MB | With a tenth as many |")
    print("|---|---|---|---|---|---|")
    for name in FORMATS:
        for boxes in (False, True):
            (new, again), peak = in_new_process(trial, name, count, boxes)
            _, few = in_new_process(trial, name, count // 10, boxes)
            figures = f"{new:.2f} | {again:.2f} | {peak:.0f} | {few:.0f}"
            print(f"| {name} | {'yes' if boxes else 'no'} | {figures} |")


if __name__ == "__main__":
    main()
