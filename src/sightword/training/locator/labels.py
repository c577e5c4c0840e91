"""What else is likely in each photo, by the tagger, which puts every label on its scale."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import torch
from torch import Tensor

from sightword.training.batches import padded
from sightword.training.locator.lessons import Lessons
from sightword.training.wordlists import word_list
from sightword.vocabulary.vocabulary import Vocabulary

LIKELY = 48  # labels kept for a photo
ASKED = 16  # of the detector
LEAST_ASKED = 0.15
COMMON = 800
RELATED = 0.55  # the cosine from which a label would give a withheld class away


def broader_labels(label: int, vocabulary: Vocabulary) -> list[int]:
    entry = vocabulary.entries[label]
    terms = ["person"] * (entry.kind == "person")
    while entry.broader and entry.label not in word_list("misleading"):
        terms.append(entry.broader)
        entry = vocabulary[entry.broader]
    return [int(vocabulary.heads[vocabulary.index[term]]) for term in terms]


def likeliest(chances: Mapping[str, float], vocabulary: Vocabulary) -> dict[int, float]:
    """A broader term is at least as likely as a narrower one."""
    found: dict[int, float] = {}
    for name in sorted(chances.keys() & vocabulary.index, key=lambda x: (-chances[x], x)):
        label = int(vocabulary.heads[vocabulary.index[name]])
        for term in (label, *broader_labels(label, vocabulary)):
            if len(found) < LIKELY:
                found.setdefault(term, chances[name])
    return found


def with_tags(lessons: Lessons, tags: Sequence[Mapping[int, float]]) -> Lessons:
    labels, chances = padded([list(x) for x in tags], -1), padded([[*x.values()] for x in tags], 0)
    settled = lessons.complete[:, None] & torch.isin(labels, lessons.classes)
    return replace(
        lessons,
        likely=torch.cat([lessons.likely, labels.masked_fill(settled, -1)], dim=1),
        chances=torch.cat([lessons.chances, chances], dim=1),
    )


def worth_asking(lessons: Lessons) -> Tensor:
    """For each photo, the likeliest things that have no boxes yet."""
    asked = []
    for start in range(0, len(lessons.likely), 1024):
        photos = slice(start, start + 1024)
        chances = lessons.dense(photos)
        chances = chances.scatter(1, lessons.boxed[photos] % chances.shape[1], 0)[:, :-1]
        best, labels = (chances * lessons.things).topk(ASKED)
        asked.append(labels.masked_fill(best < LEAST_ASKED, -1))
    return torch.cat(asked)


def relatives(classes: Sequence[int], vocabulary: Vocabulary) -> list[int]:
    """Labels that are kinds of these classes, hold their names or look much like them."""
    names = {vocabulary.entries[label].label for label in classes}
    unit = torch.nn.functional.normalize(torch.from_numpy(vocabulary.vectors))
    alike = (unit @ unit[classes].T).amax(dim=1) >= RELATED
    return [
        i
        for label, i in vocabulary.index.items()
        if alike[i] or not names.isdisjoint([*label.split(), *vocabulary.broader(label)])
    ]


def common_things(lessons: Lessons) -> Tensor:
    """Those that the detector may find unasked. Among rarer labels it is too often wrong."""
    return (lessons.counts() * lessons.things).topk(COMMON).indices
