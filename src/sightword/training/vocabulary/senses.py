"""What a name can mean, by WordNet, and which of its meanings can be seen."""

from functools import cache

from nltk.corpus import wordnet
from nltk.corpus.reader.wordnet import Synset

CONCRETE = {f"noun.{x}" for x in ("animal", "artifact", "food", "object", "plant")}
# Most of these are chemicals and anatomy, so they need the word of more than one label set.
SOMETIMES_CONCRETE = {"noun.substance", "noun.body"}


@cache
def noun_senses(name: str) -> list[Synset]:
    """Commonest first, without particular people and places."""
    lemmas = wordnet.lemmas(name.replace(" ", "_"), "n")
    return [lemma.synset() for lemma in lemmas if not lemma.synset().instance_hypernyms()]


def meanings(name: str) -> list[Synset]:
    """A compound that WordNet lacks has its last word's."""
    return noun_senses(name) or noun_senses(name.split()[-1])


@cache
def visible_senses(name: str) -> list[Synset]:
    return list(filter(_is_visible, meanings(name)))


def visible_sense(name: str) -> Synset | None:
    """The commonest meaning that can be seen."""
    return next(iter(visible_senses(name)), None)


@cache
def lineage(sense: Synset) -> list[Synset]:
    """The sense itself, then ever broader ones."""
    paths = sorted(sense.hypernym_paths())  # NLTK's own order changes from run to run
    return list(reversed(max(paths, key=len)))


def is_a(sense: Synset, *kinds: str) -> bool:
    return any(x.name() in kinds for x in lineage(sense))


def _is_visible(sense: Synset) -> bool:
    return (
        sense.lexname() in CONCRETE | SOMETIMES_CONCRETE
        or sense.name() in ("animal.n.01", "food.n.01")
        or is_a(sense, "sport.n.01")
    )
