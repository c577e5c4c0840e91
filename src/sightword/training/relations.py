"""Give each label its plural, kind, synonyms and broader term, from WordNet."""

from collections.abc import Sequence

import numpy as np
from nltk.corpus.reader.wordnet import Synset

from sightword.training.lexicon import is_visible, lineage, noun_senses, plural
from sightword.training.wordlists import word_list
from sightword.vocabulary.entries import Entry, Kind

SYNONYM_COSINE = 0.6  # WordNet's synonyms must also look alike: a walrus is no seahorse
RANK_COST = 0.04  # how much likelier WordNet's order makes each earlier sense


def relate(labels: Sequence[str], vectors: np.ndarray) -> list[Entry]:
    """`labels` come commonest first, and `vectors` are their centred text embeddings."""
    unit = dict(zip(labels, vectors / np.linalg.norm(vectors, axis=1, keepdims=True), strict=True))
    senses = {label: _pictured_sense(label, unit) for label in labels}
    members: dict[Synset, list[str]] = {}
    for label, sense in senses.items():
        if sense and sense in noun_senses(label):
            members.setdefault(sense, []).append(label)

    heads: dict[str, str] = {}
    for label, sense in senses.items():
        same = members[sense] if sense in noun_senses(label) else []
        alike = (x for x in same if heads.get(x) == x and unit[x] @ unit[label] > SYNONYM_COSINE)
        heads[label] = next(alike, label)

    def entry(label: str) -> Entry:
        line = lineage(sense) if (sense := senses[label]) else []
        above = (members[x][0] for x in line if label not in members.get(x, [label]))
        broader = next((x for x in above if heads[x] != heads[label]), "")
        return Entry(label, plural(label), _kind(label, line), heads[label], broader)

    return [entry(label) for label in labels]


def _pictured_sense(label: str, unit: dict[str, np.ndarray]) -> Synset | None:
    """The sense whose relatives look most like the label: a turtle is a reptile, not a sweater."""
    senses = noun_senses(label) or noun_senses(label.split()[-1])
    if label in word_list("people"):
        return next((x for x in senses if "person.n.01" in _names(lineage(x))), None)

    def likeness(sense: Synset) -> float:
        relatives = [sense, *lineage(sense)[1:4], *sense.hyponyms()]
        names = {x.replace("_", " ") for relative in relatives for x in relative.lemma_names()}
        cosines = sorted(unit[x] @ unit[label] for x in names - {label} if x in unit)
        return float(sum(cosines[-2:]) / 2 - RANK_COST * senses.index(sense))

    return max(filter(is_visible, senses), key=likeness, default=None)


def _kind(label: str, line: list[Synset]) -> Kind:
    if label in word_list("people"):
        return "person"
    if "primate.n.02" in _names(line):
        return "primate"
    return "animal" if "animal.n.01" in _names(line) else "thing"


def _names(senses: list[Synset]) -> set[str]:
    return {sense.name() for sense in senses}
