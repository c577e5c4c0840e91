"""A contact sheet: one file that opens from disk, with thumbnails and a filter by tag."""

import base64
import hashlib
import json
from collections.abc import Iterable, Iterator
from html import escape
from pathlib import Path
from typing import BinaryIO

from sightword.errors import ImageError
from sightword.outputs.text import valid
from sightword.results import Result, Tag

SUFFIX = ".html"
BINARY = False
START = '<!doctype html>\n<!-- A contact sheet by Sightword -->\n<html lang="en">\n'
SIDE = 240

HEAD = """\
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; \
style-src 'unsafe-inline'; script-src 'sha256-{hash}'">
<title>Sightword contact sheet</title>
<style>{style}</style>
<header>
<h1>Sightword</h1>
<input id="filter" type="search" list="labels" placeholder="Filter by tag"
  aria-label="Filter by tag">
<datalist id="labels"></datalist>
<label><input id="failed" type="checkbox"> Only failures</label>
<output id="count">Loading…</output>
</header>
<main>
"""


def render(results: Iterable[Result]) -> Iterator[bytes]:
    from sightword.runtime.parallel import ordered_map

    here = Path(__file__).parent
    style, script = ((here / f"sheet.{kind}").read_text("utf-8") for kind in ("css", "js"))
    allowed = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    yield (START + HEAD.format(style=style, hash=allowed)).encode()
    yield from ordered_map(lambda result: valid(_figure(result)).encode(), results)
    yield f"</main>\n<script>{script}</script>\n</html>\n".encode()


def wrote(file: BinaryIO) -> bool:
    return file.read(len(START)) == START.encode()


def _figure(result: Result) -> str:
    name = f"<small>{escape(result.path or '')}</small>"
    if result.error is not None:
        return f'<figure class="failed"><p>{escape(result.error)}</p>{name}</figure>\n'
    tags = "".join(_tag(tag, result) for tag in result.tags)
    words = f"<p>{escape(result.caption or '')}</p>{tags}{name}"
    return f"<figure><div>{_thumbnail(result)}</div><figcaption>{words}</figcaption></figure>\n"


def _tag(tag: Tag, result: Result) -> str:
    sides = (result.width or 1, result.height or 1) * 2
    boxes = [
        [round(100 * a / b) for a, b in zip(x.box, sides, strict=True)] for x in tag.boxes or ()
    ]
    where = f' data-boxes="{json.dumps(boxes)}"' if boxes else ""
    return f'<button title="{tag.score:.2f}"{where}>{escape(tag.label)}</button>'


def _thumbnail(result: Result) -> str:
    from sightword.outputs import picture

    try:
        url = picture.data_url(picture.reread(result), SIDE, quality=70)
    except ImageError:
        return "No thumbnail"
    return f'<span><img loading="lazy" alt="" src="{url}"></span>'
