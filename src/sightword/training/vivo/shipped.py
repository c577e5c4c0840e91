"""The shipped captioner's corpus. Its tags are those that the tagger really predicts."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from sightword.training.data.balance import balance
from sightword.training.data.photos import Photo, Text, by_source, read_written
from sightword.training.store import VectorStore
from sightword.training.vivo.corpus import Corpus, Phraser, Row, predicted_tags
from sightword.training.vivo.imagine import Imaginer
from sightword.vivo.saved import with_boxes
from sightword.vocabulary.vocabulary import Vocabulary

# Both are model-written: three captions for each photo that comes with tags alone, and captions
# of thousands of things that we have no photo of.
WRITTEN = Path(__file__).parent / "captions.tsv"
IMAGINED = Path(__file__).parent / "imagined.txt"

# Photos from outside COCO are few, and most of what users photograph.
OTHER_VISITS = 1.5
OTHER_SWAPS = 3.5
SECOND_VISITS = {"coco": 0.7, "other": 1.0, "imagined": 2.0}
SECOND_SWAPS = 0.3
PAIRS = 1000  # of each kind of photo, to fit the imagining on

# What a captioner falls back on when it is unsure, so the second round goes without.
PADDING = re.compile(
    r"^(an? )?(close[ -]?up|picture|image|photo|view)( picture| image| photo| shot| view)? of "
    r"| (on|against|with) an? (\w+ ){1,3}background\b"
)


def recipe_corpus(
    photos: Sequence[Photo], texts: Sequence[Text], store: VectorStore, model: Path
) -> Corpus:
    vocabulary, written = Vocabulary.load(model / "vocabulary"), read_written(WRITTEN)
    phraser, random = Phraser(vocabulary), np.random.default_rng(0)
    coco, _ = by_source([photo for photo in photos if not photo.held_out])
    borrowers = {photo.id for photo in coco if not photo.captions}
    every = balance(coco, texts, store, vocabulary) + [
        photo if photo.is_coco else replace(photo, captions=written.get(photo.id, ()))
        for photo in photos
        if photo.held_out or not photo.is_coco
    ]
    predicted = predicted_tags([photo.key for photo in every], store.__getitem__, model)
    first: list[Row] = []
    second: list[Row] = []
    held_out: list[Row] = []
    for photo, tags in zip(every, predicted, strict=True):
        row = replace(
            phraser.row(photo.key, photo.tags, tags, photo.captions),
            visits=photo.weight if photo.is_coco else OTHER_VISITS,
            swaps=1 if photo.is_coco else OTHER_SWAPS,
            self_critical=photo.id not in borrowers,
        )
        (held_out if photo.held_out else first).append(row)
        if not photo.held_out:
            # A third written caption is about a thing's parts, which the captioner would invent.
            said = photo.captions if photo.is_coco else photo.captions[:2]
            row = phraser.row(photo.key, (), tags, [PADDING.sub("", x.lower()) for x in said])
            visits = photo.weight * SECOND_VISITS["coco" if photo.is_coco else "other"]
            second.append(replace(row, visits=visits, swaps=SECOND_SWAPS))
    first += [phraser.unseen(text, random) for text in texts]

    real = [x for x in every if x.captions and not x.held_out and x.id not in borrowers]
    kinds = by_source(real)
    pairs = {x.key: x.captions[0] for kind in kinds for x in kind[:: len(kind) // PAIRS or 1]}
    imaginer, captions = Imaginer(pairs, store), IMAGINED.read_text("utf-8").splitlines()
    keys = imaginer.add(captions)
    for key, tags, x in zip(keys, predicted_tags(keys, imaginer, model), captions, strict=True):
        row = phraser.row(key, (), tags, [x])
        second.append(replace(row, visits=SECOND_VISITS["imagined"], swaps=SECOND_SWAPS))
    return Corpus(first, held_out, lambda x: with_boxes(imaginer(x)), vocabulary, second=second)
