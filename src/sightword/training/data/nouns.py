"""Captions to the vocabulary's labels, with compounds whole and each mention's place."""

import re
from collections.abc import Iterable, Iterator, Sequence

from textblob.en import lexicon

from sightword.nxtp.nouns import MODIFIERS, is_verb_with_object
from sightword.training.data.label_sets import plain_name
from sightword.training.data.photos import Photo
from sightword.training.wordlists import word_list
from sightword.vocabulary.vocabulary import Span, Vocabulary

LOOSE_COMPOUND = 0.7


def caption_words(caption: str) -> list[str]:
    return re.findall(r"[a-z]+(?:-[a-z]+)*|'s\b|,|\d+", caption.lower())


def noun_spans(words: Sequence[str], vocabulary: Vocabulary) -> Iterator[Span]:
    """The labels in `words`, less those that stand as another part of speech or as an amount."""
    parts = [lexicon.get(word, "NN") for word in words]
    for span in vocabulary.spans(words):
        amount = list(words[span.start : span.start + 2]) == ["couple", "of"]
        if not amount and (span.end > span.start + 1 or _is_noun(parts, span.start)):
            yield span


def caption_labels(captions: Iterable[str], vocabulary: Vocabulary) -> list[str]:
    return sorted(
        {x.label for text in captions for x in noun_spans(caption_words(text), vocabulary)}
    )


def keywords(labels: Iterable[str], vocabulary: Vocabulary) -> list[str]:
    """What the decoder should say for these nouns.

    "Person" is one of the paper's noise words. A compound that looks just like its last word
    ("city street", "park bench") is no name of its own, and stands for its parts.
    """
    found: set[str] = set()
    for label in set(labels) - {"person"}:
        parts = label.split()
        loose = len(parts) > 1 and parts[-1] in vocabulary.index and label not in word_list("kept")
        if loose and vocabulary.likeness([label, parts[-1]])[0, 1] > LOOSE_COMPOUND:
            found.update(part for part in parts if part in vocabulary.index)
        else:
            found.add(label)
    return sorted(found)


def known_labels(photo: Photo, vocabulary: Vocabulary) -> set[str]:
    """What its captions name or its tags list."""
    phrases = (["a", *plain_name(tag).split()] for tag in photo.tags)
    tags = {x.label for words in phrases for x in noun_spans(words, vocabulary)}
    return tags.union(caption_labels(photo.captions, vocabulary))


def _is_noun(parts: list[str], i: int) -> bool:
    """Readier than the paper's rule, since the vocabulary has the word as a noun already."""
    before, after = (["."] + parts)[i], (parts + ["."])[i + 1]
    if parts[i].startswith("NN"):
        return not is_verb_with_object(before, parts[i], after)
    if parts[i] == "JJ":  # "an orange on a plate", but "an orange cat" and "orange and white"
        return before in MODIFIERS and not after.startswith(("NN", "JJ", "CC", "VB"))
    return before in MODIFIERS or (parts[i] in ("VB", "VBP") and before in ("NN", "CC", ","))
