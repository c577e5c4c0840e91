"""Labels to the decoder's tokens and back, without the language model's tokenizer."""

from collections.abc import Mapping, Sequence

import numpy as np

from sightword.search.step import Tokens
from sightword.text import lowered

DELIMITER = ","


class Spelling:
    def __init__(self, tokens: Sequence[str], labels: Mapping[str, Sequence[int]]) -> None:
        """`tokens` are the texts of the table's rows. `labels` are spelled as in training."""
        self.tokens = tokens
        self.labels = {label: tuple(ids) for label, ids in labels.items()}
        self.delimiter = tokens.index(DELIMITER)
        self._texts = {ids: label for label, ids in self.labels.items()}
        self._ids = {text: i for i, text in enumerate(tokens)}
        self.most_tokens = max([12, *map(len, self.labels.values())])  # that a label may take
        self._longest = max(map(len, tokens))
        # Bars the delimiter, special tokens and the later pieces of a word from opening a label.
        self.opens = np.array([text.startswith(" ") for text in tokens])

    def read(self, ids: Tokens) -> str:
        return self._texts.get(ids) or "".join(self.tokens[i] for i in ids).strip()

    def spell(self, label: str) -> Tokens:
        """A new label is spelled by the longest tokens that fit. Gives () if none do."""
        label = lowered(label)
        if label in self.labels:
            return self.labels[label]
        ids, rest = [], f" {label}"
        while rest:
            starts = (rest[:length] for length in range(self._longest, 0, -1))
            if not (piece := next((x for x in starts if x in self._ids), "")):
                return ()
            ids.append(self._ids[piece])
            rest = rest[len(piece) :]
        return tuple(ids)
