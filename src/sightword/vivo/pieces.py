"""The captioner's word pieces: from tags to ids, and from ids to a sentence."""

import re
from collections.abc import Mapping, Sequence

from sightword.results import Tag

# A plural is written as its singular and [PLURAL], so that a copied tag can be made plural too.
SPECIAL = ("[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "[PLURAL]")
PAD, UNK, CLS, SEP, MASK, PLURAL = range(len(SPECIAL))

_VOWEL_SOUND = re.compile(
    r"(?!eu|ewe|one\b|u[bkrst][aeiou]|uni[^dmn])[aeiou]|hour|honest|heir|x-|suv|lcd"
)


class Pieces:
    def __init__(self, names: Sequence[str]) -> None:
        self.names = names
        self.ids = {name: i for i, name in enumerate(names)}

    def split(self, text: str) -> list[int]:
        return [piece for word in text.split() for piece in self._split_word(word)]

    def _split_word(self, word: str) -> list[int]:
        """BERT's rule: the longest piece that fits, again and again."""
        found: list[int] = []
        while word:
            mark = "##" if found else ""
            size = next((n for n in range(len(word), 0, -1) if mark + word[:n] in self.ids), 0)
            if not size:
                return [UNK]
            found.append(self.ids[mark + word[:size]])
            word = word[size:]
        return found

    def tag_row(self, tags: Sequence[Tag]) -> tuple[list[int], list[float]]:
        """The tags' pieces, each with its tag's score. [SEP] ends the row, so it is never empty."""
        row = [(piece, tag.score) for tag in tags for piece in self.split(tag.label)]
        return [piece for piece, _ in row] + [SEP], [score for _, score in row] + [0.0]


def words(pieces: Sequence[str], plurals: Mapping[str, str]) -> list[str]:
    joined: list[str] = []
    for piece in pieces:
        if piece == SPECIAL[PLURAL]:
            joined[-1] = plurals.get(joined[-1], joined[-1] + "s")
        elif piece.startswith("##"):
            joined[-1] += piece[2:]
        else:
            joined.append(piece)
    return joined


def sentence(words: Sequence[str]) -> str:
    """The model knows only "a", since it must choose the article before it copies the noun."""
    text = " ".join(
        "an" if word == "a" and _VOWEL_SOUND.match(following) else word
        for word, following in zip(words, [*words[1:], ""], strict=False)
    )
    text = re.sub(r" (,|'s\b)", r"\1", text)
    text = re.sub(r"\b(tv|suv|dvd|cd|lcd|atv)(?=s?\b)", lambda match: match[0].upper(), text)
    return f"{text[0].upper()}{text[1:]}." if text else ""
