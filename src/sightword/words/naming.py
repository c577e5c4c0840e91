"""Put a user's word in a caption, in the place of what the captioner called that thing.

The captioner could copy a new word, but would not know how to build a sentence around it.
"""

from collections.abc import Callable, Container, Sequence

import numpy as np

from sightword.search.step import best_indices
from sightword.vocabulary.vocabulary import Vocabulary
from sightword.words.spotting import Spotted

# The cosine from which a label in the caption names the same thing, by whether the word is
# taught. Such a word's vector is only a guess at its kind.
SAME = {False: 0.6, True: 0.45}
NEAREST = 50


def stand_in(word: Spotted, vocabulary: Vocabulary, allows: Callable[[str], bool]) -> str | None:
    """The label that is nearest in meaning."""
    nearest = best_indices(vocabulary.nearness(word.vector), NEAREST)
    return next(filter(allows, (vocabulary.entries[i].label for i in nearest)), None)


def renamed(
    words: Sequence[str], word: Spotted, kind: str, vocabulary: Vocabulary, kept: Container[str]
) -> list[str] | None:
    """None if the caption does not name it. `kind` is its stand-in, and no word in `kept` goes."""
    spans = [x for x in vocabulary.spans(words) if not any(y in kept for y in words[x[1] : x[2]])]
    ids = np.array([vocabulary.index[span.label] for span in spans], int)
    above = {kind, *(vocabulary.broader(kind) if word.taught else ())}
    nearness = vocabulary.nearness(word.vector, ids) + [span.label in above for span in spans]
    if nearness.max(initial=0) < SAME[word.taught]:
        return None
    _, start, end, plural = spans[nearness.argmax()]
    own = word.label.lower().split()
    while start and words[start - 1] in own:  # not "a red red car"
        start -= 1
    return [*words[:start], _plural(word.label) if plural else word.label, *words[end:]]


def _plural(name: str) -> str:
    """A name with any other ending is safer left alone."""
    return f"{name}s" if name[-1] in "abcdefgijklmnopqrtuvw" else name
