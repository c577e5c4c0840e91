"""A blind comparison of Sightword's captions with SmolVLM-256M's.

    python benchmarks/side_by_side.py PICTURES OUT

The first run writes sheets to OUT, with each picture's two captions in a random order. Put a
verdict for each picture in OUT/verdicts.txt (A, B or =, separated by spaces), and run it again.
"""

import json
import random
import sys
import textwrap
from collections import Counter
from pathlib import Path

from parts.photos import found_in
from parts.smolvlm import SmolVLM
from PIL import Image, ImageDraw, ImageOps

import sightword
from sightword.inputs.images import read_picture

COLUMNS, ROWS = 4, 3
WIDTH, PICTURE, HEIGHT = 300, 210, 340


def write_sheets(paths: list[str], out: Path) -> None:
    out.mkdir(parents=True, exist_ok=True)
    if not (cached := out / "smolvlm.json").exists():  # it takes minutes
        smolvlm = SmolVLM()
        cached.write_text(json.dumps({path: smolvlm([path])[0] for path in paths}))
    theirs, pairs = json.loads(cached.read_text()), []
    for result in sightword.load().describe_many(paths):
        pair = [("sightword", result.caption), ("smolvlm", theirs[result.path])]
        pairs.append(random.sample(pair, 2))
    (out / "key.json").write_text(json.dumps(dict(zip(paths, pairs, strict=True))))
    for first in range(0, len(paths), COLUMNS * ROWS):
        sheet = Image.new("RGB", (COLUMNS * WIDTH, ROWS * HEIGHT), "white")
        for i in range(first, min(first + COLUMNS * ROWS, len(paths))):
            row, column = divmod(i - first, COLUMNS)
            x, y = column * WIDTH, row * HEIGHT
            picture = read_picture(paths[i]).upright
            sheet.paste(ImageOps.contain(picture, (WIDTH - 10, PICTURE)), (x, y))
            texts = (
                f"{i + 1}{name}: {text}" for name, (_, text) in zip("AB", pairs[i], strict=True)
            )
            lines = "\n".join(textwrap.fill(text, 42) for text in texts)
            ImageDraw.Draw(sheet).text((x, y + PICTURE), lines, "black", font_size=14, spacing=2)
        sheet.save(out / f"sheet-{first + 1:03}.png")


def count_verdicts(out: Path) -> Counter[str]:
    pairs = json.loads((out / "key.json").read_text()).values()
    verdicts = (out / "verdicts.txt").read_text().split()
    return Counter(
        "tie" if verdict == "=" else pair["AB".index(verdict)][0]
        for verdict, pair in zip(verdicts, pairs, strict=True)
    )


if __name__ == "__main__":
    pictures, out = sys.argv[1], Path(sys.argv[2])
    if (out / "verdicts.txt").exists():
        print(dict(count_verdicts(out)))
    else:
        write_sheets([*map(str, found_in(pictures))], out)
