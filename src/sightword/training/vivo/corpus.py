"""What a captioner learns from: each photo's regions, tags and captions."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sightword.results import Tag
from sightword.tags.tagger import Tagger
from sightword.training.data.label_sets import plain_name
from sightword.training.data.nouns import caption_words, noun_spans
from sightword.training.data.photos import Text
from sightword.training.loop import processes
from sightword.training.store import VectorStore, content_key
from sightword.training.wordlists import is_blocked, word_list
from sightword.vivo.captioner import TAGS
from sightword.vivo.pieces import PLURAL, SPECIAL
from sightword.vocabulary.vocabulary import Vocabulary

PHRASES = range(3, 31)  # in a caption that is learned
RECORD = 1024  # bytes for a photo's tags in the store


@dataclass(frozen=True)
class Row:
    key: str | None  # of its regions; None for captions whose photo we do not have
    tags: list[str]  # true ones
    predicted: list[Tag]
    captions: list[list[str]]  # phrases: a label stays whole, and a plural is a phrase of its own
    visits: float = 1.0  # in an epoch of fine-tuning
    swaps: float = 1.0  # times the usual chance
    self_critical: bool = True  # whether its captions are fit to be SCST's references


@dataclass(frozen=True)
class Corpus:
    rows: Sequence[Row]
    held_out: Sequence[Row]
    regions: Callable[[str], np.ndarray]  # by key: [regions, features], each ending in its box
    vocabulary: Vocabulary
    from_detector: bool = False
    second: Sequence[Row] = ()  # for a second round of fine-tuning, which adds no words


class Phraser:
    """Makes rows of what people wrote."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary

    def row(
        self, key: str | None, tags: Iterable[str], predicted: list[Tag], captions: Iterable[str]
    ) -> Row:
        names = [name for name in dict.fromkeys(map(plain_name, tags)) if name]
        kept = [x for x in map(self.phrases, captions) if len(x) in PHRASES]
        return Row(key, names, predicted, kept)

    def unseen(self, text: Text, random: np.random.Generator) -> Row:
        """With tags like a tagger's: what several captions name, and some of what one does."""
        captions = self.row(None, (), [], text.captions).captions
        named = Counter(y for x in captions for y in sorted(set(x)) if y in self._vocabulary.index)
        scores = {x: n / (len(captions) + 1) + random.uniform(-0.1, 0.35) for x, n in named.items()}
        tags = [Tag(x, min(scores[x], 1)) for x in sorted(scores, key=lambda x: -scores[x])]
        return Row(None, [], tags, captions, self_critical=False)

    def phrases(self, caption: str) -> list[str]:
        """Empty for a caption that cannot be made safe."""
        words = ["a" if word == "an" else word for word in caption_words(caption)]
        if is_blocked(" ".join(words)):
            return []
        for label, start, end, plural in reversed(list(noun_spans(words, self._vocabulary))):
            if self._vocabulary[label].kind != "person":
                words[start:end] = [label, SPECIAL[PLURAL]] if plural else [label]
                continue
            first = start
            while first and words[first - 1] in word_list("guesses"):
                first -= 1
            words[first:start] = [""] * (start - first)
        return " | ".join(filter(None, words)).strip(" |,").split(" | ") if any(words) else []


def predicted_tags(
    keys: Sequence[str], photos: Callable[[str], np.ndarray], model: Path
) -> list[list[Tag]]:
    """What the tagger in `model` says of each photo. Cached under that tagger's weights."""
    tagger = Tagger.load(model, model)
    parts = (model / x / "weights.safetensors" for x in ("decoder", "mixture", "media"))

    def record(key: str) -> np.ndarray:
        regions = photos(key).astype(np.float32)
        tags = tagger(regions, tagger.decoder.read(regions), wanted=1)[:TAGS]
        text = json.dumps([(tag.label, tag.score) for tag in tags])
        return np.frombuffer(text.encode().ljust(RECORD), np.uint8)

    with processes().local_main_process_first():
        store = VectorStore(f"tags-{content_key(b''.join(x.read_bytes() for x in parts))}")
        store.fill(((key, key) for key in keys), record, len(keys))
    return [[Tag(*pair) for pair in json.loads(store[key].tobytes())] for key in keys]
