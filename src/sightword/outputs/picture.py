"""A result as a picture with its boxes, and as a card for a notebook."""

import base64
import io
from contextlib import suppress
from html import escape
from itertools import cycle
from pathlib import Path

from PIL import Image, ImageDraw, ImageOps

from sightword.drawings import save_drawing
from sightword.errors import ImageError
from sightword.inputs.images import read_picture
from sightword.results import File, Result

SIDE = 1024
SMALL_SIDE = 512
# Okabe and Ito's, which colour-blind readers can tell apart. Black text reads on each.
COLOURS = ("#e69f00", "#56b4e9", "#2bc49a", "#f0e442", "#cc79a7", "#ff7f3f", "#dddddd")


def draw(result: Result, file: File | None = None, side: int = SIDE) -> Image.Image:
    return with_outlines(reread(result), result, file, side)


def reread(result: Result) -> Image.Image:
    source = result.preview or result.path
    if source is None or not result.width or not result.height:
        raise ImageError(result.error or "the result has no picture to draw on")
    return read_picture(source).upright


def with_outlines(
    upright: Image.Image, result: Result, file: File | None = None, side: int = SIDE
) -> Image.Image:
    image = _fitted(upright, side)
    pen, size = ImageDraw.Draw(image), max(side // 56, 12)
    scale = (image.width / (result.width or 1), image.height / (result.height or 1)) * 2
    titles: list[tuple[float, float, float, float]] = []
    marks = [
        (tag.label, colour, [x * by for x, by in zip(found.box, scale, strict=True)], found.score)
        for tag, colour in zip(result.tags, cycle(COLOURS))
        for found in tag.boxes or ()
    ]
    for _, colour, box, _ in reversed(marks):
        pen.rectangle(box, outline=colour, width=max(side // 340, 2))
    for label, colour, (x, y, *_), score in marks:
        text, height = f"{label} {score:.2f}", size + 6
        width = pen.textlength(text, font_size=size) + 8
        x, y = max(min(x, image.width - width), 0), min(y, image.height - height)
        while any(x < c and a < x + width and y < d and b < y + height for a, b, c, d in titles):
            y += height  # two names for one thing share a corner
        titles.append((x, y, x + width, y + height))
        pen.rectangle(titles[-1], fill=colour)
        pen.text((x + 4, y + 2), text, "black", font_size=size)
    if file is not None:
        save_drawing(image, Path(file))
    return image


def preview(upright: Image.Image, side: int = SIDE, quality: int = 85) -> bytes:
    small = upright if max(upright.size) <= side else _fitted(upright, side)
    plain = Image.new("RGB", small.size)  # without the original's comments or profile
    plain.paste(small)
    plain.save(buffer := io.BytesIO(), "JPEG", quality=quality)
    return buffer.getvalue()


def data_url(upright: Image.Image, side: int = SIDE, quality: int = 85) -> str:
    return f"data:image/jpeg;base64,{base64.b64encode(preview(upright, side, quality)).decode()}"


def card(result: Result) -> str:
    """HTML that loads nothing. The picture is left out if its file has gone."""
    caption, image = escape(result.error or result.caption or ""), ""
    with suppress(ImageError):
        image = f'<img src="{data_url(draw(result, side=SMALL_SIDE))}" alt="{caption}">'
    tags = ", ".join(f"{escape(tag.label)}&nbsp;{tag.score:.2f}" for tag in result.tags)
    words = f"<figcaption><p><b>{caption}</b></p><p>{tags}</p></figcaption>"
    return f'<figure style="max-width:{SMALL_SIDE}px;margin:0">{image}{words}</figure>'


def _fitted(image: Image.Image, side: int) -> Image.Image:
    if min(image.size) * side < max(image.size):  # so thin that it would have no pixels
        return image.resize((side, 1) if image.width > image.height else (1, side))
    return ImageOps.contain(image, (side, side))
