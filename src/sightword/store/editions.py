"""Names for all that an answer depends on, so that a stale one is never found."""

import hashlib
import zlib
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from sightword.checkpoint import SHIPPED
from sightword.encoder.prepare import IDENTITY
from sightword.results import Options
from sightword.runtime.cache import signature
from sightword.words.taught import Word

PACKAGE = SHIPPED.parent
# Code that changes no result. The version would not do: it stays the same between releases.
ASIDE = {"cli", "cluster", "evaluation", "experiments", "outputs", "sidecars", "training"}


@cache
def embedding_edition() -> str:
    code = (path for part in ("encoder", "inputs") for path in (PACKAGE / part).rglob("*.py"))
    return _digest(IDENTITY, *map(_content, sorted(code)))


def model_edition(parts: Iterable[Path]) -> str:
    """A user's own weights may be too large to read for this. Ours are reinstalled unchanged."""
    code = (x for x in PACKAGE.rglob("*.py") if x.relative_to(PACKAGE).parts[0] not in ASIDE)
    weights = (x for part in (*parts, SHIPPED / "encoder") for x in part.rglob("*") if x.is_file())
    return _digest(
        IDENTITY,
        *(
            _content(x) if x.is_relative_to(PACKAGE) else (x.resolve(), signature(x))
            for x in sorted([*code, *weights], key=lambda path: path.parts[::-1])
        ),
    )


def recipe(model: str, options: Options, taught: Iterable[Word]) -> str:
    return _digest(model, options, *((x.name, zlib.crc32(x.images.tobytes())) for x in taught))


def _content(path: Path) -> int:
    return zlib.crc32(path.read_bytes())


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:20]
