"""Give each label its plural, kind, synonyms and broader term.

WordNet lists meanings without saying which is the one in photos, so the text embeddings choose
among them, and veto relations between labels that look nothing alike.
"""

from collections.abc import Sequence

import numpy as np
from nltk.corpus.reader.wordnet import Synset

from sightword.search.step import best_indices
from sightword.training.vocabulary.lexicon import plural
from sightword.training.vocabulary.senses import (
    is_a,
    lineage,
    meanings,
    noun_senses,
    visible_senses,
)
from sightword.training.wordlists import word_list
from sightword.vocabulary.entries import Entry, Kind

SYNONYM_COSINE = 0.82  # WordNet alone would turn a porcupine into a hedgehog
BROADER_COSINE = 0.2
RANK_COST = 0.06  # what each step down WordNet's order of senses costs, in cosine
VOTERS = 12


def relate(labels: Sequence[str], vectors: np.ndarray) -> list[Entry]:
    """`labels` come commonest first, and `vectors` are their centred text embeddings."""
    matrix = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    unit = dict(zip(labels, matrix, strict=True))
    first_is_animal = np.array([any(map(_is_animal, visible_senses(x)[:1])) for x in labels])

    def pictured_sense(label: str) -> Synset | None:
        if label in word_list("people"):
            return next((x for x in meanings(label) if is_a(x, "person.n.01")), None)
        senses = visible_senses(label)
        if any(map(_is_animal, senses)):  # a seal is one and a poster is not, say their neighbours
            votes = first_is_animal[best_indices(matrix @ unit[label], VOTERS + 1)[1:]]
            senses = [x for x in senses if _is_animal(x) == (votes.mean() >= 0.4)]
        return max(senses, key=lambda sense: _likeness(label, sense, unit), default=None)

    senses = {label: pictured_sense(label) for label in labels}
    members: dict[Synset, list[str]] = {}
    heads: dict[str, str] = {}
    for label, sense in senses.items():
        same = members.setdefault(sense, []) if sense in noun_senses(label) else []
        alike = (x for x in same if heads[x] == x and unit[x] @ unit[label] > SYNONYM_COSINE)
        heads[label] = next(alike, label)
        same.append(label)

    def entry(label: str) -> Entry:
        sense = senses[label]
        line = lineage(sense) if sense else []
        above = (members[x][0] for x in line if label not in members.get(x, [label]))
        broader = next((x for x in above if unit[x] @ unit[label] > BROADER_COSINE), "")
        return Entry(label, plural(label), _kind(label, sense), heads[label], broader)

    return [entry(label) for label in labels]


def _likeness(label: str, sense: Synset, unit: dict[str, np.ndarray]) -> float:
    """How much the sense's relatives look like the label."""
    relatives = [*lineage(sense)[:4], *sense.hyponyms()]
    names = {x.replace("_", " ") for relative in relatives for x in relative.lemma_names()}
    cosines = sorted(unit[x] @ unit[label] for x in names - {label} if x in unit)
    return float(sum(cosines[-2:]) / 2 - RANK_COST * meanings(label).index(sense))


def _kind(label: str, sense: Synset | None) -> Kind:
    if label in word_list("people"):
        return "person"
    if sense and is_a(sense, "primate.n.02"):
        return "primate"
    return "animal" if sense and _is_animal(sense) else "thing"


def _is_animal(sense: Synset) -> bool:
    return is_a(sense, "animal.n.01")
