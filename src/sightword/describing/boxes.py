"""Give boxes to the tags that are things."""

from collections.abc import Sequence

import numpy as np

from sightword.describing.heads import Heads
from sightword.describing.sight import Sight
from sightword.locator.locator import with_boxes
from sightword.results import Tag
from sightword.words.lists import folded
from sightword.words.spotting import Spotted


def boxed(
    heads: Heads, sight: Sight, tags: Sequence[Tag], spotted: Sequence[Spotted], least: float
) -> list[Tag]:
    """`spotted` are the user's words among the tags."""
    own = {word.label: word for word in spotted}
    vectors = {tag.label: _vector(heads, tag.label, own.get(tag.label)) for tag in tags}
    things = {label: vector for label, vector in vectors.items() if vector is not None}
    places = heads.locator.locate(sight.features, np.array([*things.values()]), sight.threads)
    found, size = (
        dict(zip(things, places, strict=True)),
        (sight.picture.width, sight.picture.height),
    )
    return [with_boxes(tag, found.get(tag.label, ()), size, least) for tag in tags]


def _vector(heads: Heads, label: str, word: Spotted | None) -> np.ndarray | None:
    """None for what no box can hold."""
    if word and word.taught:
        return word.vector
    if (name := heads.vocabulary.singular(folded(label))) in heads.locator.unbounded:
        return None
    if word:
        return word.vector
    # Unlike a user's, the shipped decoder has no word for a thing that the vocabulary lacks.
    known = name in heads.vocabulary.index or heads.source == "decoder"
    return heads.embeddings([label])[0] if known else None
