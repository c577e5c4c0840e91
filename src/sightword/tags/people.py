"""A person is never tagged as an animal."""

from collections.abc import Sequence

import numpy as np

from sightword.results import Tag
from sightword.vocabulary.vocabulary import Vocabulary

PERSON_SCORE = 0.1  # from here on, someone may be in the picture
SURE = 0.5


def without_doubtful_animals(
    tags: Sequence[Tag], regions: np.ndarray, vocabulary: Vocabulary
) -> list[Tag]:
    """Where someone may be in the picture, an animal must be sure and a primate is left out."""
    people = [tag for tag in tags if vocabulary[tag.label].kind == "person"]
    if not people or people[0].score < PERSON_SCORE:
        return list(tags)
    return [
        tag
        for tag in tags
        if not (entry := vocabulary[tag.label]).is_animal
        or (entry.kind == "animal" and tag.score >= SURE)
    ]
