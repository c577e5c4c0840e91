"""Lessons from what people said of the recipe's photos: their boxes, tags and captions."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import torch

from sightword.training.batches import padded
from sightword.training.data.balance import tag_weights
from sightword.training.data.label_sets import BOXED, label_sets, plain_name
from sightword.training.data.nouns import known_labels
from sightword.training.data.photos import Photo, read_texts
from sightword.training.locator.labels import broader_labels
from sightword.training.locator.lessons import Lessons
from sightword.training.locator.names import label_names
from sightword.training.locator.things import is_thing
from sightword.vocabulary.vocabulary import Vocabulary

RENAMED = {"skis": "ski", "sports ball": "ball"}  # COCO's names that the vocabulary lacks
LABELS = 24  # with boxes, in a photo
BOXES = 14  # for a label
# People are in most photos, and a broader term lacks the boxes of things with no COCO class.
PERSON_TRUST = 0.5
BROADER_TRUST = 0.1


def coco_classes(photos: Sequence[Photo], vocabulary: Vocabulary) -> dict[str, int]:
    names = sorted({name for photo in photos if photo.is_coco for name, _ in photo.objects})
    return {x: int(vocabulary.heads[vocabulary.index[RENAMED.get(x, x)]]) for x in names}


def drawn_lessons(data: Path, photos: Sequence[Photo], vocabulary: Vocabulary) -> Lessons:
    classes = coco_classes(photos, vocabulary)
    ids = dict(zip(vocabulary.index, vocabulary.heads.tolist(), strict=True)) | classes
    coco, sets = set(classes.values()), label_sets(data / "vocab")
    boxable = {name for source in BOXED for name in sets[source]}
    things = [is_thing(entry, boxable) for entry in vocabulary.entries]

    boxes = np.zeros((len(photos), LABELS, BOXES, 4), np.float32)
    boxed, trust = np.full(boxes.shape[:2], -1), np.zeros(boxes.shape[:2], np.float32)
    likely = []
    for row, photo in enumerate(photos):
        drawn = _drawn(photo, ids, coco, vocabulary)
        for i, (label, (sure, found)) in enumerate(list(drawn.items())[:LABELS]):
            boxed[row, i], trust[row, i] = label, sure * things[label]
            boxes[row, i, : len(found)] = found[:BOXES]
        said = {ids[x] for x in known_labels(photo, vocabulary)}
        said |= {x for label in said for x in broader_labels(label, vocabulary)}
        likely.append(sorted(drawn.keys() | (said - coco if photo.is_coco else said)) or [-1])

    complete = np.array([photo.is_coco for photo in photos])
    visits = np.ones(len(photos))
    visits[complete] = tag_weights([x for x in photos if x.is_coco], read_texts(data))
    names, vectors, centre = label_names(vocabulary, classes)
    labels = padded(likely, -1)
    arrays = {
        "visits": visits,
        "complete": complete,
        "likely": labels,
        "chances": (labels >= 0).float(),
        "boxed": boxed,
        "boxes": boxes,
        "trust": trust,
        "vectors": vectors,
        "centre": centre,
        "names": names,
        "classes": sorted(coco),
        "things": things,
        "taught": vocabulary.heads == np.arange(len(names)),
    }
    return Lessons(**{name: torch.as_tensor(array) for name, array in arrays.items()})


def _drawn(
    photo: Photo, ids: Mapping[str, int], coco: set[int], vocabulary: Vocabulary
) -> dict[int, tuple[float, list[Sequence[float]]]]:
    """Each label's trust and boxes, largest first, and then the same under broader terms."""
    own, broader = defaultdict(list), defaultdict(list)
    for name, box in sorted(photo.objects, key=lambda x: (x[1][0] - x[1][2]) * (x[1][3] - x[1][1])):
        if (label := ids.get(plain_name(name))) is not None:
            own[label].append(box)
            for term in broader_labels(label, vocabulary):
                broader[term].append(box)
    return {
        **{x: (PERSON_TRUST if x == ids["person"] else 1, own[x]) for x in own},
        **{x: (BROADER_TRUST, broader[x]) for x in broader if x not in own and x not in coco},
    }
