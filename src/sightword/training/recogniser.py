"""Fit the recogniser of taught things, by teaching it the tagged photos' classes in turn."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from sightword.search.step import best_indices
from sightword.training.data.photos import Photo, by_source
from sightword.training.store import VectorStore
from sightword.training.tags.mixture import fit_weigher
from sightword.vocabulary.vocabulary import Vocabulary
from sightword.words.recogniser import UNLIKE, Prototype, Recogniser, Sketch

# Caltech 101's classes that are kept for measuring, each with the one most easily taken for it.
TRIALS = {
    "flamingo": "ibis",
    "emu": "ibis",
    "pigeon": "rooster",
    "leopard": "cougar",
    "okapi": "gerenuk",
    "llama": "kangaroo",
    "beaver": "platypus",
    "lobster": "crab",
    "scorpion": "tick",
    "dragonfly": "mayfly",
    "seahorse": "starfish",
    "sunflower": "lotus",
    "stegosaurus": "brontosaurus",
    "mandolin": "electric guitar",
    "euphonium": "saxophone",
    "accordion": "grand piano",
    "pagoda": "minaret",
    "ewer": "cup",
    "stapler": "scissors",
    "helicopter": "airplane",
}
DIRECTIONS = 128
FLOOR = 4  # times the mean variance: directions with less than this are hardly damped
SHOTS = (1, 2, 3, 5, 5, 5, 8)
OTHERS = 1500  # COCO photos, for variety
NAMES = 40  # labels that are hidden from a class, so that it seems to have no English name
# Of the other photos that are at all like a class, so many count, and the nearest always.
RIVALS = 25
NEAREST = 10


def fit_recogniser(
    photos: Sequence[Photo], store: VectorStore, vocabulary: Vocabulary
) -> Recogniser:
    aside = {*TRIALS, *TRIALS.values()}
    coco, tagged = by_source(photos)
    coco, tagged = coco[:OTHERS], [x for x in tagged if aside.isdisjoint(x.tags)]
    images = np.stack([store[photo.key][0] for photo in (*tagged, *coco)], dtype=np.float32)
    variances, directions = np.linalg.eigh(np.cov(images.T))
    kept = (1 + variances.clip(0) / (FLOOR * variances.mean())) ** -0.5
    damping = (directions * np.sqrt(1 - kept)).T[-DIRECTIONS:].astype(np.float32)
    draft = Recogniser(images.mean(axis=0), damping, None)  # type: ignore[arg-type]

    classes = defaultdict(list)
    for row, photo in enumerate(tagged):
        if len(photo.tags) == 1 or photo.id.startswith("grocery"):
            classes[photo.tags].append(row)
    random, logits = np.random.default_rng(0), vocabulary.logits(images)
    looks, tags = draft.looks(images), [set(photo.tags) for photo in (*tagged, *coco)]

    def episodes(name: tuple[str, ...], rows: list[int]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        others = np.array([row for row, own in enumerate(tags) if own.isdisjoint(name)])
        for shots in (x for x in SHOTS if x < len(rows)):
            examples, same = np.split(random.permutation(rows), [shots])
            likeness = looks[others] @ looks[examples].mean(axis=0)
            alike = best_indices(likeness + 0.05 * random.standard_normal(len(others)), RIVALS)
            rivals = others[sorted({*best_indices(likeness, NEAREST), *alike})]
            chosen = np.concatenate([examples, same, rivals])
            seen = logits[chosen]
            if random.random() < 0.3:
                seen[:, best_indices(logits[examples].mean(axis=0), NAMES)] = -np.inf
            sketch = draft.sketch(images[chosen], seen)
            prototype = Prototype.of(Sketch(*(x[:shots] for x in sketch)))
            likenesses = sketch.likenesses(prototype.mean)[shots:]
            right, asked = np.arange(len(likenesses)) < len(same), likenesses[:, 0] >= UNLIKE
            yield prototype.evidence(likenesses[asked]), right[asked]

    found = (x for name, rows in classes.items() if len(rows) >= 4 for x in episodes(name, rows))
    evidence, right = map(np.concatenate, zip(*found, strict=True))
    return replace(draft, weigher=fit_weigher(evidence, right))
