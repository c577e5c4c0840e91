"""From a sight to its result, under one set of options."""

from collections.abc import Sequence
from functools import cache, partial

from sightword.describing.boxes import boxed
from sightword.describing.caption import caption
from sightword.describing.heads import Heads
from sightword.describing.sight import Sight
from sightword.results import TOP_K, Options, Result, Tag, TagSource
from sightword.vivo.captioner import MIN_TAG_SCORE, TAGS
from sightword.words.blocking import Blocked
from sightword.words.lists import checked_words, folded
from sightword.words.spotting import Spotted, Taught, merged


class Description:
    def __init__(self, heads: Heads, options: Options, taught: Taught | None) -> None:
        """Loads and embeds all that it will need, so that a fault shows before any work."""
        self._heads, self._options, self._taught = heads, options, taught
        self._blocked = blocked = Blocked(checked_words(options.block or ()), heads.vocabulary)
        labels, added = (
            tuple(filter(blocked.allows, checked_words(words or ())))
            for words in (options.labels, options.add)
        )
        if barred := [x for x in options.mention if not blocked.allows(x)]:
            raise ValueError(f"cannot both mention and block {barred[0]!r}")
        if options.labels and not labels:
            raise ValueError("every one of the labels is blocked")
        self._most = options.top_k or (len(labels + added) if labels else TOP_K)
        self._added = heads.listed(added) if added else None
        # A taught name means nothing to the text tower.
        names = {folded(word.name) for word in taught.words} if taught else set()
        self._taught_labels = [x for x in labels if folded(x) in names]
        others = tuple(x for x in labels if folded(x) not in names)
        self._labels = heads.listed(others) if others else None
        _ = options.caption and heads.captioner, options.boxes and heads.locator

    def __call__(self, sight: Sight) -> Result:
        options, heads, blocked = self._options, self._heads, self._blocked
        prefix = cache(partial(heads.tagger.decoder.read, sight.regions, sight.picture))
        wanted = TOP_K if options.labels else self._most

        @cache
        def tagged(source: TagSource, all_nouns: bool) -> list[Tag]:
            return heads.tagger(sight.regions, prefix(), source, all_nouns, wanted, blocked.allows)

        own = self._own(sight)
        spotted = self._listed(sight, own) if options.labels else own
        ours = [] if options.labels else tagged(options.source or heads.source, options.all_nouns)
        tags = [x for x in merged(spotted, ours)[: self._most] if x.score >= options.min_score]
        if options.boxes:
            tags = boxed(heads, sight, tags, spotted, options.min_score)
        if not options.caption:
            return sight.result(tags)
        # From the default tags, so that it does not change with the options that choose them.
        usual = tagged(heads.source, False)
        return sight.result(tags, caption(heads, sight, usual, own, options, blocked))

    def _own(self, sight: Sight) -> list[Spotted]:
        """The taught and the added words, best first."""
        found = list(self._taught(sight.regions)) if self._taught else []
        found = [word for word in found if self._blocked.allows(word.label)]
        if self._added:
            least = min(self._options.min_score, MIN_TAG_SCORE)
            found += self._added(sight.features, sight.threads, least, max(self._most, TAGS))
        return sorted(found, key=lambda word: -word.score)

    def _listed(self, sight: Sight, own: Sequence[Spotted]) -> list[Spotted]:
        """The user's labels and added words. A taught word counts only if it is among them."""
        taught = {folded(x.label): x for x in own if x.taught}
        absent = Spotted("", 0.0, None, taught=True)
        found = [taught.get(folded(x), absent)._replace(label=x) for x in self._taught_labels]
        if self._labels:
            least = self._options.min_score
            found += self._labels(sight.features, sight.threads, least, self._most)
        return found + [word for word in own if not word.taught]
