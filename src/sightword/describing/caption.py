"""A caption with the user's own words in it, and without the blocked ones."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from sightword.describing.heads import Heads
from sightword.describing.sight import Sight
from sightword.errors import MentionError
from sightword.results import MIN_SCORE, Options, Tag
from sightword.vivo.grammar import finished
from sightword.vivo.mentions import plain
from sightword.vivo.pieces import sentence
from sightword.vivo.saved import with_boxes
from sightword.words.blocking import Blocked
from sightword.words.naming import renamed, stand_in
from sightword.words.spotting import Spotted, merged

NAMED = 3  # of the user's words


def caption(
    heads: Heads,
    sight: Sight,
    tags: Sequence[Tag],
    own: Sequence[Spotted],
    options: Options,
    blocked: Blocked,
) -> str:
    fixed = None if options.mention else heads.tagger.media.plain_caption(sight.regions[0])
    if fixed and blocked.allows(fixed):
        return fixed
    vocabulary, features = heads.vocabulary, with_boxes(sight.regions)
    known = {x.label: x for x in own if not x.taught and x.label in vocabulary.index}
    shown = merged(known.values(), tags)

    def written(*more: str) -> list[str]:
        how = replace(options, mention=(*options.mention, *more)) if more else options
        return heads.captioner.words(features, shown, how, blocked=blocked.phrases)

    words, kept = written(), {word for x in options.mention for word in plain(x).split()}
    new = [x for x in own if x.score >= MIN_SCORE and x.label not in known]
    for i, word in enumerate(new[:NAMED]):
        if kind := stand_in(word, vocabulary, blocked.allows):
            changed = renamed(words, word, kind, vocabulary, kept)
            if not changed and word.taught and i == 0:  # so write it again, with that thing in it
                with suppress(MentionError, ValueError):  # no room for one more mention
                    changed = renamed(written(kind), word, kind, vocabulary, kept)
            words = changed or words
            kept.add(word.label)

    # The search cannot see a blocked word that is a plural, or is spelled in pieces.
    if (allowed := blocked.removed(words)) != words:
        words = finished(allowed)
    return sentence(words)
