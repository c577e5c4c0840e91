"""Lists of labels, as people type and save them."""

import os
import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from sightword.errors import DataError
from sightword.text import decoded

MOST = 100_000
LONGEST = 200  # characters; the text tower reads no further
LARGEST_FILE = 32 << 20

Words = str | os.PathLike[str] | Iterable[str]  # a file, or the words themselves

_UNSEEN = dict.fromkeys(map(ord, "\ufeff\u200b\xad"))


def checked_words(words: Words) -> tuple[str, ...]:
    """Each once, as it was first typed. Raises `DataError` for a file, and else `ValueError`."""
    if not isinstance(words, str | os.PathLike):
        return _distinct(tuple(words))
    try:
        found = _distinct(_lines(Path(words)))
    except OSError as error:
        raise DataError(f"cannot read the labels in {words}: {error.strerror}") from error
    except ValueError as error:
        raise DataError(f"{words}: {error}") from error
    if not found:
        raise DataError(f"{words} holds no labels: write one on each line")
    return found


def tidy(label: str) -> str:
    if not isinstance(label, str):
        raise ValueError(f"a label must be text, not {label!r:.60}")
    label = " ".join(unicodedata.normalize("NFC", label.translate(_UNSEEN)).split())
    if len(label) > LONGEST:
        raise ValueError(f"a label can have {LONGEST} characters at most, not {label[:40]!r}...")
    if any(unicodedata.category(x) in ("Cc", "Cs") for x in label if not x.isprintable()):
        raise ValueError(f"{label!r} holds a character that is not text")
    return label


def folded(label: str) -> str:
    """What two spellings of one label have in common. The encoder reads no capitals either."""
    return label.lower()


@lru_cache(8)  # a program may pass one long list with every picture
def _distinct(labels: tuple[str, ...]) -> tuple[str, ...]:
    kept: dict[str, str] = {}
    for label in filter(None, map(tidy, labels)):
        kept.setdefault(folded(label), label)
    if len(kept) > MOST:
        raise ValueError(f"there can be {MOST:,} labels at most, not {len(kept):,}")
    return tuple(kept.values())


def _lines(path: Path) -> tuple[str, ...]:
    with path.open("rb") as file:
        content = file.read(LARGEST_FILE + 1)
    if len(content) > LARGEST_FILE:
        raise ValueError(f"a file of labels can have {LARGEST_FILE >> 20} MB at most")
    return typed_lines(decoded(content, str(path)))


def typed_lines(text: str) -> tuple[str, ...]:
    """A list's lines, less its comments and what a spreadsheet adds."""
    cells = (_cell(line.translate(_UNSEEN)) for line in text.splitlines())
    lines = tuple(x for x in cells if x and not re.match(r"#+(\s|$)", x))
    # "tench, Tinca tinca" is one of ImageNet's labels, so a comma alone is no sign.
    if any("\t" in x for x in lines) or (len(lines) == 1 and re.search("[,;]", lines[0])):
        raise ValueError("a line seems to hold several labels or columns: write one on each line")
    return lines


def _cell(line: str) -> str:
    """A spreadsheet adds separators for its empty columns, and quotes."""
    line = re.sub(r"^[\s,;]+|(?<![\s,;])[\s,;]+$", "", line)
    quoted = re.fullmatch(r'"((?:[^"]|"")*)"', line)
    return quoted[1].replace('""', '"') if quoted else line
