"""The lists in `words/`, which are model-written. An underscore stands for a space."""

from functools import cache
from pathlib import Path


@cache
def word_list(name: str) -> frozenset[str]:
    lines = (Path(__file__).parent / "words" / f"{name}.txt").read_text("utf-8").splitlines()
    words = (word for line in lines if not line.startswith("#") for word in line.split())
    return frozenset(word.replace("_", " ") for word in words)


def is_blocked(text: str) -> bool:
    blocked = word_list("blocked")
    return text in blocked or not blocked.isdisjoint(text.replace("-", " ").split())
