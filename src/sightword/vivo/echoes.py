"""Drop a phrase that only names the subject again: "a silver tiara (on a white crown)".

The captioner cannot know what a copied word means, so it takes a near-synonym for a setting.
Barring that word from the search only makes it invent another.
"""

from collections.abc import Container, Sequence
from dataclasses import dataclass

import numpy as np

from sightword.vivo.grammar import LINKS, finished
from sightword.vocabulary.vocabulary import Vocabulary

# Two labels name one thing from this cosine, and this correlation of their matches over regions.
RELATED = {False: 0.4, True: 0.55}  # by whether the captioner knows both
TOGETHER = 0.7
PLACES = frozenset("on in at with against beside near next under over inside from".split())


@dataclass(frozen=True)
class Echoes:
    vocabulary: Vocabulary
    familiar: Container[str]  # words that captions have taught it

    def removed(self, words: Sequence[str], regions: np.ndarray) -> list[str]:
        starts = [
            i for i, word in enumerate(words) if i and word in PLACES and words[i - 1] not in LINKS
        ]
        kept, *phrases = (
            list(words[a:b]) for a, b in zip([0, *starts], [*starts, None], strict=True)
        )
        subject = self._thing(kept)
        if not subject:
            return list(words)
        for i, phrase in enumerate(phrases, 1):
            if not self._is_echo(subject, self._thing(phrase), regions):
                kept += phrase
            elif i == len(phrases) and self._is_verb(kept):  # "lying" needs somewhere to lie
                kept.pop()
        return finished(kept)

    def _thing(self, phrase: list[str]) -> str | None:
        """The last label in it."""
        spans = list(self.vocabulary.spans(phrase[: len(phrase) - self._is_verb(phrase)]))
        return spans[-1].label if spans else None

    def _is_verb(self, phrase: list[str]) -> bool:
        """Of its last word: a participle that follows a noun."""
        noun = len(phrase) > 1 and self.vocabulary.find(phrase[-2]) is not None
        last = phrase[-1]
        return noun and last.endswith(("ing", "ed")) and last not in self.vocabulary.index

    def _is_echo(self, subject: str, other: str | None, regions: np.ndarray) -> bool:
        if not other:
            return False
        familiar = all(word in self.familiar for word in f"{subject} {other}".split())
        ids = np.array([self.vocabulary.index[label] for label in (subject, other)])
        together = np.corrcoef(self.vocabulary.matches(regions, ids).T)[0, 1]
        related = self.vocabulary.likeness([subject, other])[0, 1] >= RELATED[familiar]
        return bool(related and together >= TOGETHER)
