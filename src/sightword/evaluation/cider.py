"""CIDEr-D (Vedantam and others, 2015), as the COCO caption toolkit computes it."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from statistics import fmean

ORDERS = (1, 2, 3, 4)
SIGMA = 6.0

Words = Sequence[str]


def tokenise(caption: str) -> list[str]:
    return re.findall(r"[^\W_]+", caption.lower())


def cider(candidates: Sequence[Words], references: Sequence[Sequence[Words]]) -> float:
    """The corpus score, which papers print times 100.

    N-grams are weighted by their rarity among these references, so one image alone scores 0.
    """
    frequency = Counter(
        gram
        for captions in references
        for gram in {g for words in captions for n in ORDERS for g in _grams(words, n)}
    )

    def weights(words: Words, n: int) -> dict[tuple[str, ...], float]:
        return {
            gram: count * math.log(len(references) / max(1, frequency[gram]))
            for gram, count in _grams(words, n).items()
        }

    def similarity(candidate: Words, reference: Words, n: int) -> float:
        ours, theirs = weights(candidate, n), weights(reference, n)
        norm = math.hypot(*ours.values()) * math.hypot(*theirs.values())
        overlap = sum(min(ours[gram], theirs[gram]) * theirs[gram] for gram in ours.keys() & theirs)
        penalty = math.exp(-((len(candidate) - len(reference)) ** 2) / (2 * SIGMA**2))
        return penalty * overlap / norm if norm else 0.0

    return 10 * fmean(
        fmean(similarity(candidate, reference, n) for reference in captions for n in ORDERS)
        for candidate, captions in zip(candidates, references, strict=True)
    )


def _grams(words: Words, n: int) -> Counter[tuple[str, ...]]:
    return Counter(tuple(words[i : i + n]) for i in range(len(words) - n + 1))
