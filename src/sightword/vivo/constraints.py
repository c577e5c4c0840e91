"""Which tags constrained beam search should work into a caption."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sightword.locator.instances import overlap
from sightword.tags.media import NAMED
from sightword.vocabulary.vocabulary import Vocabulary

MOST = 3
SAME_BOX = 0.85

# With people, the classes that nocaps' baseline finds too common or too vague to insist on.
PLAIN = frozenset(
    "arm|beard|body|ear|eye|face|foot|hair|hand|head|leg|mouth|nose|skull|mammal|plant|tree|tire"
    "|building|clothing|footwear|fashion accessory|bathroom accessory|personal care|door handle"
    "|plumbing fixture|auto part|sports equipment|hiking equipment|land vehicle|wheel|seat belt"
    "|bicycle wheel|vehicle registration plate".split("|")
)

Box = tuple[float, float, float, float]


class Detection(NamedTuple):
    label: str
    score: float
    box: Box = (0, 0, 1, 1)  # a tag is about the whole picture


def constraint_labels(detections: Sequence[Detection], vocabulary: Vocabulary) -> list[str]:
    """The best few. One yields to a narrower term in the same place, as "animal" does to "dog"."""
    things = [
        x
        for x in detections
        if x.label.removeprefix("human ") not in {*PLAIN, *NAMED}
        and vocabulary[x.label].kind != "person"
    ]

    def yields(broad: Detection, narrow: Detection) -> bool:
        above = {vocabulary[term].head for term in vocabulary.broader(narrow.label)}
        itself = vocabulary[narrow.label].head
        return vocabulary[broad.label].head in above - {itself} and (
            overlap(np.array(broad.box), np.array(narrow.box)).item() > SAME_BOX
        )

    kept = [x for x in things if not any(yields(x, other) for other in things)]
    return list(dict.fromkeys(x.label for x in sorted(kept, key=lambda x: -x.score)[:MOST]))
