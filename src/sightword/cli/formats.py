"""Results as text."""

import json
import shutil
import textwrap
from pathlib import Path

from sightword.results import Result

COLUMN = 28
HEADER = f"{'FILE':{COLUMN}}CAPTION AND TAGS"


def json_line(result: Result) -> str:
    return json.dumps(result.to_dict())


def table_row(result: Result) -> str:
    # A no-break space keeps each label with its score when the line wraps.
    tags = ", ".join(f"{tag.label} {tag.score:.2f}".replace(" ", "\xa0") for tag in result.tags)
    cells = [f"error: {result.error}"] if result.error else [result.caption, tags or "(no tags)"]
    width = max(40, shutil.get_terminal_size((120, 0)).columns - COLUMN)
    lines = [
        line.replace("\xa0", " ")
        for cell in filter(None, cells)
        for line in textwrap.wrap(cell, width, break_on_hyphens=False)
    ]
    name = _printable(str(result.path))
    lines = [name, *lines] if len(name) > COLUMN - 2 else [f"{name:{COLUMN}}{lines[0]}", *lines[1:]]
    return ("\n" + " " * COLUMN).join(lines)


def is_replaceable(path: Path) -> bool:
    """True unless the file holds something other than earlier results, such as a photo."""
    if not path.is_file():
        return True
    with path.open("rb") as file:
        start = file.readline(1 << 16)
    if start.startswith(b'{"path": '):
        try:
            return bool(json.loads(start).keys() == Result(None).to_dict().keys())
        except ValueError:
            return False
    return not start or start.rstrip() == HEADER.encode()


def _printable(name: str) -> str:
    """A file's name may hold line breaks, terminal codes or bytes that are not text."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in name)
