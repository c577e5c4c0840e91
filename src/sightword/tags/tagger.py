"""Regions, and the decoder's reading of them, to tags."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sightword.nxtp.decoder import Decoder
from sightword.nxtp.prefix import Prefix
from sightword.results import TOP_K, Tag, TagSource
from sightword.search.step import best_indices
from sightword.tags.candidates import candidates
from sightword.tags.decoded import is_single_noun, keyword_shares, single_nouns
from sightword.tags.keywords import with_broader, without_synonyms
from sightword.tags.media import EMPTY, NAMED, Media
from sightword.tags.mixture import Mixture
from sightword.tags.people import without_doubtful_animals
from sightword.vocabulary.vocabulary import Vocabulary

BRANCHES = 32  # the decoder's first tokens, and as many of the vocabulary's labels
WIDER = 8  # times as many, for a caller who wants more tags than those give


@dataclass(frozen=True)
class Proposer:
    """The labels that each source offers."""

    decoder: Decoder
    vocabulary: Vocabulary

    def decoded(self, prefix: Prefix, all_nouns: bool, count: int) -> dict[str, float]:
        labels = prefix.one_shot(count)
        if all_nouns:
            return single_nouns(labels, self.decoder)
        return keyword_shares(labels, self.decoder, self.vocabulary)

    def evidence(
        self, regions: np.ndarray, prefix: Prefix, all_nouns: bool, count: int = BRANCHES
    ) -> tuple[list[str], np.ndarray]:
        decoded = self.decoded(prefix, all_nouns, count)
        labels, evidence = candidates(regions, decoded, self.vocabulary, count)
        rows = [i for i, label in enumerate(labels) if not all_nouns or is_single_noun(label)]
        return [labels[i] for i in rows], evidence[rows]


@dataclass(frozen=True)
class Tagger(Proposer):
    mixture: Mixture
    media: Media

    @classmethod
    def load(cls, decoder: Path, rest: Path) -> "Tagger":
        """Both are model folders."""
        return cls(
            Decoder.load(decoder / "decoder"),
            Vocabulary.load(rest / "vocabulary"),
            Mixture.load(rest / "mixture"),
            Media.load(rest / "media"),
        )

    def __call__(
        self,
        regions: np.ndarray,
        prefix: Prefix,
        source: TagSource = "mixture",
        all_nouns: bool = False,
        wanted: int = TOP_K,
        allows: Callable[[str], bool] | None = None,
    ) -> list[Tag]:
        """Best first, and `wanted` or more if that many can be found. The caller cuts the list."""
        named = self._mentions(regions, prefix, source, all_nouns, BRANCHES)
        tags = self._tags(regions, named, source, all_nouns, allows)
        if len(tags) < wanted:  # the rest follow, so that asking for more changes none of these
            floor = min(named.values(), default=1)
            wider = self._mentions(regions, prefix, source, all_nouns, WIDER * BRANCHES)
            more = {label: min(chance, floor) for label, chance in wider.items()}
            tags = self._tags(regions, named, source, all_nouns, allows, more)
        return tags

    def chances(self, regions: np.ndarray, prefix: Prefix) -> dict[str, float]:
        """That each candidate is present, before any is dropped for the sake of the list."""
        return self._present(self._mentions(regions, prefix, "mixture", False, BRANCHES))

    def _present(self, named: dict[str, float]) -> dict[str, float]:
        present = self.mixture.presence(np.array(list(named.values())))
        return dict(zip(named, present.tolist(), strict=True))

    def _mentions(
        self, regions: np.ndarray, prefix: Prefix, source: TagSource, all_nouns: bool, count: int
    ) -> dict[str, float]:
        """The chance that people would name each label."""
        if source == "decoder":
            shares = self.decoded(prefix, all_nouns, count)
            return {x: _chance(self.decoder.labels_per_photo * p) for x, p in shares.items()}
        if source == "vocabulary":
            matched = self.vocabulary.probabilities(regions[0])
            best = {
                self.vocabulary.entries[i].label: matched[i] for i in best_indices(matched, count)
            }
            return {x: p for x, p in best.items() if not all_nouns or is_single_noun(x)}
        labels, evidence = self.evidence(regions, prefix, all_nouns, count)
        weigher = self.mixture.nouns if all_nouns else self.mixture.keywords
        named = dict(zip(labels, weigher(evidence).tolist(), strict=True))
        everyday = self.decoder.spelling.labels
        return named if all_nouns else with_broader(named, self.vocabulary, everyday)

    def _tags(
        self,
        regions: np.ndarray,
        named: dict[str, float],
        source: TagSource,
        all_nouns: bool,
        allows: Callable[[str], bool] | None,
        more: dict[str, float] | None = None,
    ) -> list[Tag]:
        named = named | {x: chance for x, chance in (more or {}).items() if x not in named}
        scores = self._present(without_doubtful_animals(named, self.vocabulary))
        if source == "mixture":  # a user's own decoder may be for pictures that look like noise
            media = self.media(regions[0])
            something = max(1 - sum(media[medium] for medium in EMPTY), 0)
            scores = {label: something * score for label, score in scores.items()}
            for medium in filter(is_single_noun if all_nouns else None, NAMED):
                scores[medium] = max(scores.get(medium, 0), media[medium])
        labels = sorted(filter(allows, scores), key=lambda x: -scores[x])
        tags = [Tag(label, round(scores[label], 4)) for label in labels]
        everyday = self.decoder.spelling.labels
        return tags if all_nouns else without_synonyms(tags, self.vocabulary, everyday)


def _chance(expected: float) -> float:
    """A label's expected count, which may pass 1, squeezed below 1 without changing the order."""
    return float(np.tanh(expected))
