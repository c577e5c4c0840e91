"""From the vocabulary and one picture's tags to the grammar and constraints for its caption."""

from collections import ChainMap, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import permutations, takewhile

import numpy as np

from sightword.results import Tag
from sightword.search.constraints import Forms
from sightword.search.step import Tokens
from sightword.vivo import grammar
from sightword.vivo.pieces import PLURAL, SPECIAL, UNK, Pieces
from sightword.vocabulary.vocabulary import Vocabulary

# Cosines from which two tags name one thing, if one is the other's broader term and if not.
NESTED = 0.4
ALIKE = 0.7
SKIN = ("black", "white", "brown")
# Beside the vocabulary's words for people, and less those in "a white passenger train" and so on.
PEOPLE = "guy guys lady ladies gentleman gentlemen dude dudes male males female females".split()
THINGS = "passenger portrait selfie police cowboy shepherd butcher".split()
AMOUNTS = ("couple", "few", "dozen")


class Wording:
    def __init__(self, pieces: Pieces, words: int, vocabulary: Vocabulary) -> None:
        """The first `words` pieces are those that the network can write without copying."""
        self._pieces, self._vocabulary = pieces, vocabulary
        self.plurals = vocabulary.plurals
        names = np.array(pieces.names)
        self.tails = np.strings.startswith(names, "##")
        own = np.isin(np.arange(len(names)), np.arange(len(SPECIAL), words))
        own &= ~np.strings.startswith(names, "[")  # BERT's unused pieces
        # An animal is named only by copying a tag, so that what guards tags guards captions too.
        animals = {y for x in vocabulary.entries if x.is_animal for y in (x.label, x.plural)}
        links, nouns, barred = (
            np.array([name in group for name in pieces.names])
            for group in (grammar.LINKS, self.plurals, animals)
        )
        self.content = own & ~links
        persons = {y for x in vocabulary.entries if x.kind == "person" for y in (x.label, x.plural)}
        persons = persons.union(PEOPLE).difference(THINGS)
        colours, people = ([pieces.ids[x] for x in y if x in pieces.ids] for y in (SKIN, persons))
        free = own & ~self.tails & ~barred
        self._grammar = grammar.Grammar(free, own & self.tails, links, nouns, colours, people)
        self._kin = grammar.kin(pieces.ids)

    def rules(
        self,
        tags: Sequence[Tag],
        constraints: Sequence[Forms],
        asked: Sequence[Tag],
        blocked: Collection[Sequence[str]] = (),
    ) -> grammar.Grammar:
        """`blocked` are phrases, as words."""
        names = {word for tag in tags for word in tag.label.split()}
        copies = {x for x in map(self._split, names) if UNK not in x}
        nouns = (x for x in names | {tag.label.split()[-1] for tag in asked} if x in self.plurals)
        endings = {self._split(noun) for noun in nouns}
        copies.update(form for forms in constraints for form in forms)
        countable = {x for x in copies if any(x[-len(noun) :] == noun for noun in endings)}
        rivals = {} if constraints else ChainMap(self._rival_tags(tags), self._kin)
        rules = replace(self._grammar, copies=copies, countable=countable, rivals=rivals)
        if any(word in SKIN for tag in asked for word in tag.label.split()):  # the user's own words
            rules = replace(rules, colours=())
        return self._without(blocked, rules) if blocked else rules

    def _without(
        self, phrases: Collection[Sequence[str]], rules: grammar.Grammar
    ) -> grammar.Grammar:
        """A lone word is never written, and a phrase's last word not after the one before it."""
        ids, free, rivals = self._pieces.ids, rules.free.copy(), dict(rules.rivals)
        for *first, last in (x for x in phrases if all(word in ids for word in x)):
            if first:
                rivals[ids[first[-1]]] = [*rivals.get(ids[first[-1]], ()), ids[last]]
            else:
                free[ids[last]] = False
        return replace(rules, free=free, rivals=rivals)

    def _rival_tags(self, tags: Sequence[Tag]) -> dict[int, list[int]]:
        """Two names for one thing would be written as two things: "a revolver with a firearm"."""
        vocabulary, rivals = self._vocabulary, defaultdict(list)
        labels = [x.label for x in tags if x.label in vocabulary.index]
        labels = [x for x in labels if vocabulary[x].kind != "person"]
        for a, b in permutations(labels, 2):
            nested = a in vocabulary.broader(b) or b in vocabulary.broader(a)
            alike = vocabulary.likeness([a, b])[0, 1] >= (NESTED if nested else ALIKE)
            if alike and set(a.split()).isdisjoint(b.split()):
                rivals[self._split(a)[-1]].append(self._split(b.split()[-1])[0])
        return dict(rivals)

    def forms(self, text: str) -> list[Tokens]:
        """A singular may become a plural, since [PLURAL] follows it. A plural stays one."""
        singular = self.singular(text)
        form = self._split(singular) + (PLURAL,) * (singular != text)
        return [] if UNK in form else [form]

    def agreeing(self, words: list[str], tags: Sequence[Tag]) -> list[str]:
        """Less each "a" before a tag that is plural already: "a black goggles"."""
        vocabulary, lasts = self._vocabulary, (tag.label.split()[-1] for tag in tags)
        # Not "rhinoceros", "chassis" or "triceratops", which are their own plurals too.
        ends = (x for x in lasts if x.endswith("s") and not x.endswith(("os", "is", "ops", "gps")))
        plural = {x for x in ends if x in vocabulary.singulars or vocabulary[x].plural == x}

        def is_stray(rest: list[str]) -> bool:
            phrase = list(takewhile(lambda x: x not in grammar.LINKS and x[-3:] != "ing", rest))
            modifiers = all(x[-1] != "s" and x not in AMOUNTS for x in phrase[:-1])
            return bool(phrase) and phrase[-1] in plural and modifiers

        return [x for i, x in enumerate(words) if x != "a" or not is_stray(words[i + 1 :])]

    def singular(self, text: str) -> str:
        *first, last = text.split()
        return " ".join([*first, self._vocabulary.singular(last)])

    def _split(self, text: str) -> Tokens:
        return tuple(self._pieces.split(text))
