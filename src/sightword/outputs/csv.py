"""Results for spreadsheets."""

import json
import re
import zlib
from collections.abc import Iterable, Iterator
from typing import BinaryIO

from sightword.outputs.text import valid
from sightword.results import Result

SUFFIX = ".csv"
BINARY = False
COLUMNS = ("path", "width", "height", "caption", "tags", "scores", "boxes", "error", "checksum")
# Without the byte order mark, Excel reads the file in the system's code page.
HEADER = (",".join(f'"{name}"' for name in COLUMNS) + "\r\n").encode("utf-8-sig")

# What starts a formula, in ASCII or at full width. The apostrophe is guarded too, so that taking
# one off always gives the text back.
_FORMULA = re.compile(r"['\t\r\n]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20]")
_AWKWARD = re.compile(r'[,"\r\n]|^ |^$')


def render(results: Iterable[Result]) -> Iterator[bytes]:
    yield HEADER
    for result in results:
        cells = (f"'{cell}" if _FORMULA.match(cell) else cell for cell in _texts(result))
        path, caption, tags, error = map(valid, cells)
        size = (str(result.width or ""), str(result.height or ""))
        scores = ", ".join(str(tag.score) for tag in result.tags)
        row = (path, *size, caption, tags, scores, _boxes(result), error)
        yield _sealed(",".join(map(_quoted, row)).encode())


def wrote(file: BinaryIO) -> bool:
    """People correct these files, so each row must still match its checksum."""
    if file.read(len(HEADER)) != HEADER:
        return False
    lines, quotes = [], 0
    for line in file:
        lines.append(line)
        quotes += line.count(b'"')
        if quotes % 2 == 0:  # else the line break is inside a cell
            row, lines = b"".join(lines), []
            if row != _sealed(row.rpartition(b",")[0]):
                return False
    return not lines


def _texts(result: Result) -> tuple[str, ...]:
    """The labels are a CSV row of their own, so that one may hold a comma."""
    labels = (_quoted(x.label) if _AWKWARD.search(x.label) else x.label for x in result.tags)
    return result.path or "", result.caption or "", ", ".join(labels), result.error or ""


def _boxes(result: Result) -> str:
    if all(tag.boxes is None for tag in result.tags):
        return ""
    return json.dumps([[[*x.box, x.score] for x in tag.boxes or ()] for tag in result.tags])


def _quoted(cell: str) -> str:
    return '"' + cell.replace('"', '""') + '"'


def _sealed(row: bytes) -> bytes:
    return b'%b,"%d"\r\n' % (row, zlib.crc32(row))
