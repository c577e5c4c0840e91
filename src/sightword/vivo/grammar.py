"""What a caption may say next: whole words, no thing twice, and a proper ending."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import takewhile

import numpy as np

from sightword.search.step import Tokens
from sightword.vivo.pieces import PLURAL, SEP

LIMIT = 38  # pieces in a caption

# Words that may recur, but cannot end a sentence.
LINKS = frozenset(
    "a the some and or of in on at to with by for from near next is are be its his her their "
    "that as into onto while against under over beside behind through across along among "
    "around above below beneath between during about toward towards atop underneath inside "
    "without upon , 's".split()
)


@dataclass(frozen=True)
class Grammar:
    """The arrays are masks of pieces."""

    free: np.ndarray  # words that may be written without copying
    tails: np.ndarray  # pieces that may be added to any word
    links: np.ndarray
    nouns: np.ndarray  # words that can take a plural
    colours: Collection[int] = ()  # those that would guess at a person's skin
    people: Sequence[int] = ()
    copies: Collection[Tokens] = ()  # the tags' words, and whole mentions
    countable: Collection[Tokens] = ()  # those of them that can take a plural
    rivals: Mapping[int, Sequence[int]] = field(default_factory=dict)  # what each piece rules out

    def __call__(self, said: Tokens) -> np.ndarray:
        """A mask of the pieces that may follow `said`."""
        mask = np.zeros_like(self.free)
        unsaid = [word for word in self.copies if not contains(said, word)]
        for word in unsaid:
            mask[[word[n] for n in range(1, len(word)) if said[-n:] == word[:n]]] = True
        copied = [word for word in self.copies if said[-len(word) :] == word]
        last = said[-1] if said else None
        if last is not None and not (copied or self._ends_word(said)):
            return mask  # in the middle of a word

        # Near the limit, only what can still be finished is begun.
        room = LIMIT - len(said) - 1
        if room > 0:
            fresh = self.free.copy() if room > 1 else self.free & ~self.links
            fresh[[piece for piece in said if not self.links[piece]] + list(said[-1:])] = False
            mask |= fresh
            mask[[word[0] for word in unsaid if len(word) <= room]] = True
            mask[[rival for piece in said for rival in self.rivals.get(piece, ())]] = False
            if any(x in self.colours for x in takewhile(lambda x: not self.links[x], said[:-3:-1])):
                mask[self.people] = False
        if last is not None:
            mask[SEP] = not self.links[last]
            if room > 0 and last != PLURAL:
                mask |= self.tails & mask[SEP]
                mask[PLURAL] = self.nouns[last] or any(word in self.countable for word in copied)
        return mask

    def _ends_word(self, said: Tokens) -> bool:
        """A free word that comes a second time can only be the start of a longer copy."""
        last = said[-1]
        first = self.free[last] and last not in said[:-1]
        return bool(
            first or last == PLURAL or self.tails[last] or self.links[last] & self.free[last]
        )


def finished(words: Sequence[str]) -> list[str]:
    """Less the links that dangle at its end once something has been cut out."""
    kept = list(words)
    while kept and kept[-1] in LINKS:
        kept.pop()
    return kept


def kin(ids: Mapping[str, int]) -> dict[int, list[int]]:
    """Words that are too alike for one caption: "a leafy leaf", "a colored color"."""
    found: dict[int, list[int]] = {}
    for word, i in ids.items():
        for j in (ids[word + x] for x in ("s", "y", "d", "ed", "en", "ing") if word + x in ids):
            if len(word) >= 4 and word.isalpha() and word not in LINKS:
                found.setdefault(i, []).append(j)
                found.setdefault(j, []).append(i)
    return found


def contains(said: Tokens, word: Tokens) -> bool:
    return word[0] in said and any(said[i : i + len(word)] == word for i in range(len(said)))
