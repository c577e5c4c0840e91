"""Words that must appear in no tag and no caption."""

import re
from collections.abc import Iterable, Iterator, Sequence

from sightword.vivo.mentions import plain
from sightword.vocabulary.vocabulary import Vocabulary

Phrase = tuple[str, ...]


class Blocked:
    """Whatever their capitals, accents or number, and inside longer labels too."""

    def __init__(self, words: Iterable[str], vocabulary: Vocabulary) -> None:
        self.phrases: set[Phrase] = {
            (*phrase[:-1], form)
            for phrase in filter(None, map(_phrase, words))
            for form in vocabulary.forms(phrase[-1])
        }
        self._longest = max(map(len, self.phrases), default=0)

    def allows(self, text: str) -> bool:
        return not self.phrases or not any(self._spans(_phrase(text)))

    def removed(self, words: Sequence[str]) -> list[str]:
        """`words` less each one that is part of a blocked phrase."""
        parts = [(i, part) for i, word in enumerate(words) for part in _phrase(word)]
        spans = self._spans(tuple(part for _, part in parts))
        barred = {parts[place][0] for span in spans for place in span}
        kept = [word for i, word in enumerate(words) if i not in barred]
        return self.removed(kept) if barred else kept  # the gap may have joined another

    def _spans(self, words: Phrase) -> Iterator[range]:
        for start in range(len(words)):
            for end in range(start + 1, min(start + self._longest, len(words)) + 1):
                if words[start:end] in self.phrases:
                    yield range(start, end)


def _phrase(text: str) -> Phrase:
    return tuple(re.findall(r"[^\W_]+", plain(text)))
