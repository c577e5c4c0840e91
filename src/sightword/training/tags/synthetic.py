"""Pictures of kinds that the photo sets lack, drawn at random."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw

Random = np.random.Generator


def blank(random: Random, _: Sequence[str]) -> Image.Image:
    """One colour or a gradient, often grey, and sometimes with a sensor's faint grain."""
    ends = random.uniform(-120, 375, (2, random.choice([1, 3]))).clip(0, 255) * np.ones(3)
    width, height = random.integers(64, 640, 2)
    ramp = np.linspace(0, random.choice([0, 0, 0.1, 1]), height)[:, None, None]
    grain = random.normal(0, random.choice([0, 0, 1, 3]), (height, width, 1))
    pixels = ends[0] + ramp * (ends[1] - ends[0]) + grain
    return _image(pixels if random.random() < 0.5 else pixels.swapaxes(0, 1))


def noise(random: Random, _: Sequence[str]) -> Image.Image:
    width, height = (2 ** random.uniform(5, 10.5) * random.uniform(0.8, 1.2, 2)).astype(int)
    shape = (height, width, random.choice([1, 3]))
    uniform, normal = random.uniform(0, 255, shape), random.normal(0, 1, shape)
    kinds = (
        uniform,
        255 * (uniform > 128),
        random.uniform(40, 215) + random.uniform(15, 80) * normal,
    )
    return _image(kinds[random.choice([0, 0, 1, 2])] * np.ones(3))


def document(random: Random, sentences: Sequence[str]) -> Image.Image:
    paper = tuple(random.integers(225, 256) - random.integers(0, 10, 3))
    page = Image.new("RGB", (640, 860), paper)
    draw = ImageDraw.Draw(page)
    margin, size = int(random.integers(30, 90)), int(random.integers(10, 18))
    draw.text((margin, 40), _text(random, sentences, 30).title(), "black", font_size=2 * size)
    for top in range(100, random.integers(450, 820), size * 3 // 2):
        if random.random() > 0.15:
            line = _text(random, sentences, int(2.05 * (640 - 2 * margin) / size))
            draw.text((margin, top), line, "black", font_size=size)
    return page


def screenshot(random: Random, sentences: Sequence[str]) -> Image.Image:
    """A title bar, a side bar, and rows of icons, text and buttons."""
    size = [(900, 560), (420, 860), (560, 480)][random.integers(3)]
    back, panel, ink = (("white", "#e8e8e8", "black"), ("#202124", "#383838", "white"))[
        int(random.random() < 0.3)
    ]
    screen, accent = Image.new("RGB", size, back), tuple(random.integers(30, 220, 3))
    draw, side = ImageDraw.Draw(screen), random.choice([0, size[0] // 5])
    draw.rectangle((0, 0, side, size[1]), panel)
    draw.rectangle((0, 0, size[0], 36), accent if random.random() < 0.5 else panel)
    draw.text((12, 10), "File   Edit   View   Tools   Help", ink, font_size=15)
    for top in range(56, size[1] - 30, random.integers(32, 64)):
        draw.text((10, top), _text(random, sentences, side // 9), ink, font_size=14)
        draw.ellipse((side + 14, top, side + 34, top + 20), tuple(random.integers(0, 255, 3)))
        draw.text((side + 44, top), _text(random, sentences, 26), ink, font_size=15)
        if random.random() < 0.5:
            draw.rounded_rectangle((size[0] - 90, top, size[0] - 14, top + 24), 5, panel, accent)
            draw.text((size[0] - 78, top + 4), random.choice(["Open", "Save", "Cancel"]), ink)
    return screen


def _text(random: Random, sentences: Sequence[str], length: int) -> str:
    return " ".join(sentences[i].strip() for i in random.integers(len(sentences), size=4))[:length]


def _image(pixels: np.ndarray) -> Image.Image:
    return Image.fromarray(pixels.clip(0, 255).round().astype(np.uint8))
