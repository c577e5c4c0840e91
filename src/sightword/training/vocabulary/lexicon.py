"""Choose the vocabulary's labels: the commonest concrete, harmless names in the label sets."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import inflect
from nltk.corpus import wordnet
from wordfreq import zipf_frequency

from sightword.training.data.label_sets import BOXED, label_sets
from sightword.training.vocabulary.senses import (
    SOMETIMES_CONCRETE,
    is_a,
    meanings,
    noun_senses,
    visible_sense,
)
from sightword.training.wordlists import is_blocked, word_list

SIZE = 16_000

# These say how common a word is, but are no second opinion on whether it is concrete.
WEAK = {"captions", "imagenet-first-name"}
OFFENSIVE = {"ethnic_slur.n.01", "disparagement.n.01", "obscenity.n.02"}
UNSEEN = {"drug.n.01", "microorganism.n.01", "cell.n.02", "taxonomic_group.n.01", "particle.n.02"}


def choose_labels(folder: Path, captions: Iterable[str]) -> dict[str, float]:
    """Each label with its commonness, commonest first."""
    sources = defaultdict(set)
    for source, names in label_sets(folder).items():
        for name in names:
            sources[name].add(source)
    for caption in captions:
        words = re.findall("[a-z]+", caption.lower())
        for phrase in (" ".join(words[i : i + n]) for n in (1, 2, 3) for i in range(len(words))):
            if phrase in sources:
                sources[phrase].add("captions")

    listed = word_list("kept") | word_list("people")
    names = {name for name in sources if _is_label(name, sources[name])} | listed
    names -= {plural(x) for x in names | word_list("filler") if plural(x) != x} - listed
    commonness = {x: _commonness(x, len(sources[x]) + 3 * (x in listed)) for x in names}
    spellings: dict[str, str] = {}  # "stop sign", "stop-sign" and "stopsign" are one label
    for name in sorted(names, key=lambda x: (x not in listed, -commonness[x], x)):
        spellings.setdefault(re.sub("[ -]", "", name), name)
    labels = sorted(spellings.values(), key=lambda x: (-commonness[x], x))[:SIZE]
    return {label: round(commonness[label], 2) for label in labels}


def _is_label(name: str, sources: set[str]) -> bool:
    if is_blocked(name) or name in word_list("filler") or len(name) < 3:
        return False
    senses, sense = noun_senses(name), visible_sense(name)
    if any(domain.name() in OFFENSIVE for x in senses for domain in x.usage_domains()):
        return False
    if sources & BOXED:
        return sense is not None or not senses or senses[0].lexname() != "noun.person"
    if sense is None or is_a(sense, *UNSEEN):
        return False
    if not senses:  # a compound that WordNet lacks is as concrete as its last word
        ordinary = all(_is_common_word(word) for word in name.split())
        return ordinary and (len(sources) >= 2 or sense == meanings(name)[0])
    if sense.lexname() in SOMETIMES_CONCRETE or sense != senses[0] or not _mostly_noun(name):
        return len(sources - WEAK) >= 2 and senses.index(sense) < 3
    return True


def _mostly_noun(name: str) -> bool:
    lemmas = wordnet.lemmas(name.replace(" ", "_"))
    as_noun = sum(x.count() for x in lemmas if x.synset().pos() == "n")
    return bool(2 * as_noun >= sum(x.count() for x in lemmas))


@cache
def _is_common_word(word: str) -> bool:
    """False for brands and place names, which WordNet lacks or capitalises."""
    return any(lemma.name().islower() for lemma in wordnet.lemmas(word))


def _commonness(name: str, sources: int) -> float:
    """Label sets that hold the name, plus its Zipf frequency. A phrase counts as a rare word."""
    words = re.split("[ -]", name)
    zipf = min(4.5, *(zipf_frequency(word, "en") for word in words))
    return float(sources + zipf * (0.8 if len(words) == 1 else 0.35))


_INFLECT = inflect.engine()


@cache
def plural(name: str) -> str:
    already = name.endswith("s") and not name.endswith(("ss", "us", "is", "as", "lens"))
    return name if already or name == "people" else _INFLECT.plural_noun(name)
