"""A person is never tagged as an animal."""

from collections.abc import Sequence

from sightword.results import Tag
from sightword.vocabulary.vocabulary import Vocabulary

PERHAPS = 0.05  # a person's score from which someone may be in the picture
LIKELY = 0.2
SURE = 0.5


def without_doubtful_animals(tags: Sequence[Tag], vocabulary: Vocabulary) -> list[Tag]:
    """If someone may be there, an animal must be sure. If that is likely, no primate is named.

    A keeper's gorilla goes unnamed, which is the lesser mistake.
    """
    person = max((tag.score for tag in tags if vocabulary[tag.label].kind == "person"), default=0)

    def is_safe(tag: Tag) -> bool:
        entry = vocabulary[tag.label]
        if entry.kind == "primate" and person >= LIKELY:
            return False
        return not entry.is_animal or person < PERHAPS or tag.score >= SURE

    return list(filter(is_safe, tags))
