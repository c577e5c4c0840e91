"""Teach 20 classes of Caltech 101 under made-up names, from five photos each, and try them.

    python benchmarks/teaching.py 101_ObjectCategories COCO_IMAGES

The classes are those that the recogniser was not fitted on. The first ten photos of each class are
among the other heads' training data, and are passed over.
"""

import os
import re
import sys
import tempfile
from pathlib import Path
from statistics import fmean

from parts.processes import command

import sightword
from sightword.training.recogniser import TRIALS

SHOTS, TRIED, TRIED_RELATIVES = 5, 12, 8
FOLDERS = {"leopard": "Leopards", "cougar": "cougar_body", "seahorse": "sea_horse"}
FOLDERS |= {"airplane": "airplanes"}


def main(caltech: Path, coco: Path) -> None:
    def photos(name: str) -> list[Path]:
        return sorted((caltech / FOLDERS.get(name, name.replace(" ", "_"))).glob("*.jpg"))[10:]

    starts, ends = ("zor", "quib", "vex", "plim", "dro"), ("blat", "nik", "ado", "fum")
    names = dict(zip(TRIALS, (a + b for a in starts for b in ends), strict=True))
    seconds = [command("teach", name, *photos(x)[:SHOTS]).seconds for x, name in names.items()]

    model, rows = sightword.load(), []
    others = [{x.label for x in result.tags} for result in model.describe_many(coco, caption=False)]
    for thing, name in names.items():
        own = list(model.describe_many(photos(thing)[SHOTS : SHOTS + TRIED], boxes=True))
        near = model.describe_many(photos(TRIALS[thing])[:TRIED_RELATIVES], caption=False)
        rows.append(
            (
                fmean(any(tag.label == name for tag in x.tags) for x in own),
                fmean(bool(re.search(rf"\b{name}s?\b", x.caption.lower())) for x in own),
                fmean(any(tag.label == name and tag.boxes for tag in x.tags) for x in own),
                fmean(any(tag.label == name for tag in x.tags) for x in near),
                fmean(name in tags for tags in others),
            )
        )
        print(f"{thing:12}", *(f"{x:6.1%}" for x in rows[-1]), own[0].caption)
    columns = ("a tag", "in the caption", "with a box", "on the relative", "on COCO")
    for title, values in zip(columns, zip(*rows, strict=True), strict=True):
        print(f"{title}: {fmean(values):.2%}")
    print(f"any of the names on COCO: {fmean(bool(x & {*names.values()}) for x in others):.2%}")
    print(f"the slowest `sightword teach`: {max(seconds):.1f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["SIGHTWORD_HOME"] = home
        main(*map(Path, sys.argv[1:]))
