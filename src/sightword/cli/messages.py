"""Progress and remarks, which go to standard error."""

import sys
from typing import TYPE_CHECKING, Any

from sightword.outputs.table import printable

if TYPE_CHECKING:
    from tqdm import tqdm


def say(message: str) -> None:
    print(printable(f"sightword: {message}"), file=sys.stderr)


def progress(total: int | None) -> "tqdm[Any]":
    """Not drawn on short runs, and seldom if it is going to a log."""
    from tqdm import tqdm

    pause = 0.1 if sys.stderr.isatty() else 10
    return tqdm(total=total, unit="photo", delay=2, mininterval=pause, leave=False)


def make_way(bar: "tqdm[Any]") -> None:
    """For a line of text. The bar comes back at its next update."""
    if sys.stderr.isatty():
        bar.clear()
