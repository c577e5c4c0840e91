"""Captions to the vocabulary's labels, with compounds whole and each mention's place."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from textblob.en import lexicon

from sightword.nxtp.nouns import MODIFIERS, is_verb_with_object
from sightword.training.data.label_sets import plain_name
from sightword.training.data.photos import Photo
from sightword.training.wordlists import word_list
from sightword.vocabulary.entries import Entry
from sightword.vocabulary.vocabulary import Vocabulary

LOOSE_COMPOUND = 0.7


class Mention(NamedTuple):
    label: str
    start: int
    end: int
    plural: bool


def caption_words(caption: str) -> list[str]:
    return re.findall(r"[a-z]+(?:-[a-z]+)*|'s\b|,|\d+", caption.lower())


class NounFinder:
    def __init__(self, entries: Sequence[Entry]) -> None:
        self._forms = {entry.plural: (entry.label, True) for entry in reversed(entries)}
        self._forms |= {entry.label: (entry.label, False) for entry in entries}

    def __call__(self, words: Sequence[str]) -> Iterator[Mention]:
        parts = [lexicon.get(word, "NN") for word in words]
        start = 0
        while start < len(words):
            ends = range(min(start + 3, len(words)), start, -1)
            end = next((end for end in ends if " ".join(words[start:end]) in self._forms), None)
            amount = list(words[start : start + 2]) == ["couple", "of"]
            if end and not amount and (end > start + 1 or _is_noun(parts, start)):
                label, plural = self._forms[" ".join(words[start:end])]
                yield Mention(label, start, end, plural)
            start = end or start + 1


def caption_labels(captions: Iterable[str], finder: NounFinder) -> list[str]:
    return sorted({x.label for caption in captions for x in finder(caption_words(caption))})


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


def known_labels(photo: Photo, finder: NounFinder) -> set[str]:
    """What its captions name or its tags list."""
    tags = {x.label for tag in photo.tags for x in finder(["a", *plain_name(tag).split()])}
    return tags.union(caption_labels(photo.captions, finder))


def _is_noun(parts: list[str], i: int) -> bool:
    """Readier than the paper's rule, since the vocabulary has the word as a noun already."""
    before, after = (["."] + parts)[i], (parts + ["."])[i + 1]
    if parts[i].startswith("NN"):
        return not is_verb_with_object(before, parts[i], after)
    if parts[i] == "JJ":  # "an orange on a plate", but "an orange cat" and "orange and white"
        return before in MODIFIERS and not after.startswith(("NN", "JJ", "CC", "VB"))
    return before in MODIFIERS or (parts[i] in ("VB", "VBP") and before in ("NN", "CC", ","))
