"""A person is never tagged as an animal."""

from collections.abc import Sequence

from sightword.results import Tag
from sightword.vocabulary.vocabulary import Vocabulary

PERHAPS = 0.05  # a person's score from which someone may be in the picture
LIKELY = 0.2
SURE = 0.5


def without_doubtful_animals(tags: Sequence[Tag], vocabulary: Vocabulary) -> list[Tag]:
    """If someone may be there, animals are named only if one of them is sure, and primates only
    if each is. If someone is likely there, no primate is named.

    A keeper's gorilla goes unnamed, which is the lesser mistake.
    """

    def best(kind: str) -> float:
        return max((tag.score for tag in tags if vocabulary[tag.label].kind == kind), default=0)

    person, animal = best("person"), best("animal")

    def is_safe(tag: Tag) -> bool:
        kind = vocabulary[tag.label].kind
        if kind == "primate":
            return person < LIKELY and tag.score >= SURE
        return kind != "animal" or animal >= SURE

    return [tag for tag in tags if person < PERHAPS or is_safe(tag)]
