"""What a decoder learns from: each photo's labels, for a user's data and for the shipped model."""

import sys
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sightword.checkpoint import SHIPPED
from sightword.datasets.reader import read_pairs
from sightword.encoder.patches import PatchEncoder
from sightword.errors import DataError
from sightword.nxtp.nouns import nouns
from sightword.nxtp.spelling import DELIMITER
from sightword.settings import Settings
from sightword.text import lowered
from sightword.training.data.encoding import encode_pairs
from sightword.training.data.nouns import caption_labels, keywords
from sightword.training.data.photos import Photo, Text, by_source, split_held_out
from sightword.training.nxtp.completion import Said, completed, indicators, smoothed
from sightword.training.store import VectorStore
from sightword.training.wordlists import is_blocked, word_list
from sightword.vocabulary.vocabulary import Vocabulary

OTHERS = 3  # extra visits to photos from outside COCO, which are few and more like users' own


class Example(NamedTuple):
    key: str  # of its regions, or of its pixels, in the store
    labels: np.ndarray  # indices into `Lessons.labels`
    weights: np.ndarray  # for each: 1 if it is known to be named
    visits: float = 1.0  # in an epoch


@dataclass(frozen=True)
class Lessons:
    labels: Sequence[str]
    filler: Collection[str]  # those that are no keywords
    compounds: Collection[str]  # those whose words are labels of the same photos
    examples: Sequence[Example]
    held_out: Sequence[Example]
    store: VectorStore


class Labeller:
    """A caption's nouns by the paper's rule, and its keywords: "living room" as well as "room"."""

    def __init__(self, vocabulary: Vocabulary, compounds: bool) -> None:
        self._vocabulary, self._compounds = vocabulary, compounds

    def __call__(self, captions: Iterable[str]) -> set[str]:
        found = caption_labels(captions, self._vocabulary) if self._compounds else []
        return {*nouns(captions), *keywords(found, self._vocabulary)}


def user_lessons(
    data: Sequence[Path], images: Path | None, settings: Settings, encoder: PatchEncoder | None
) -> Lessons:
    """A photo's labels are the nouns of its captions or, if it has none, its tags."""
    pairs = partial(read_pairs, data, images)
    labeller = Labeller(Vocabulary.load(SHIPPED / "vocabulary"), settings.compounds)
    rows, tagged = [], set()
    for pair in pairs():
        listed = () if pair.captions else pair.tags
        tags = {lowered(tag.replace(DELIMITER, " ")) for tag in listed} - {""}
        rows.append(labeller(pair.captions) | tags)
        tagged |= tags
    index = _common(rows, settings.rarest)
    if not index:
        raise DataError(f"{data[0]} has no noun or tag that {settings.rarest} or more photos have")
    keys, store = encode_pairs(pairs, encoder)
    examples = [
        Example(key, np.array(ids), np.ones(len(ids), np.float32))
        for key, row in zip(keys, rows, strict=True)
        if (ids := sorted(index[label] for label in row if label in index))
    ]
    if skipped := len(rows) - len(examples):
        print(f"{skipped} of {len(rows)} photos have no label, and are left out", file=sys.stderr)
    filler = {x for x in index if x in word_list("filler") or is_blocked(x)} - tagged
    trained, checked = split_held_out(examples)
    return Lessons(list(index), filler, _compounds(index) - tagged, trained, checked, store)


def recipe_lessons(
    photos: Sequence[Photo],
    held_out: Sequence[Photo],
    texts: Sequence[Text],
    store: VectorStore,
    vocabulary: Vocabulary,
    settings: Settings,
    runs: Path,
) -> Lessons:
    coco, others = by_source(photos)
    sources: list[Photo | Text] = [*coco, *others, *held_out, *texts]
    labeller, seen = Labeller(vocabulary, settings.compounds), len(photos)
    captions = [[labeller([caption]) for caption in x.captions] for x in sources]
    counted = (set().union(*x) for x in captions[:seen] + captions[seen + len(held_out) :])
    index = _common([set(filter(_is_harmless, row)) for row in counted], settings.rarest)
    tags = {tag: len(index) + i for i, tag in enumerate(sorted({t for x in texts for t in x.tags}))}
    said = [
        Said(
            [sorted(index[label] for label in labels if label in index) for labels in row],
            sorted(tags[tag] for tag in source.tags if tag in tags),
        )
        for source, row in zip(sources, captions, strict=True)
    ]
    of_coco, of_texts = said[: len(coco)], said[len(said) - len(texts) :]
    weights = completed(of_coco, of_texts, len(index), len(tags), runs / "completer")
    rest = indicators([x.named for x in said[len(coco) : seen + len(held_out)]], len(index))
    weights, every = smoothed(np.vstack([weights, rest]), list(index)), np.arange(len(index))
    # More captions give a surer list of labels, which is worth more visits.
    examples = [
        Example(x.key, every, row, x.weight * len(x.captions) ** 0.5 * (1 if x.is_coco else OTHERS))
        for x, row in zip([*coco, *others, *held_out], weights, strict=True)
    ]
    trained, checked = (
        [x for x in xs if x.weights.any()] for xs in (examples[:seen], examples[seen:])
    )
    filler = index.keys() - vocabulary.index.keys()
    return Lessons(list(index), filler, _compounds(index), trained, checked, store)


def _compounds(labels: Iterable[str]) -> set[str]:
    return {label for label in labels if " " in label}


def _common(rows: Iterable[set[str]], rarest: int) -> dict[str, int]:
    counts = Counter(label for row in rows for label in row)
    return {label: i for i, label in enumerate(sorted(x for x in counts if counts[x] >= rarest))}


def _is_harmless(label: str) -> bool:
    return not is_blocked(label) and label not in word_list("guesses")
