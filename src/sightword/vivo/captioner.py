"""Regions and tags to a sentence."""

from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np

from sightword.errors import MentionError
from sightword.results import MIN_SCORE, Options, Tag
from sightword.search.beam import beam_search
from sightword.search.constraints import Constraints
from sightword.search.step import CachedStep, Step
from sightword.vivo import grammar
from sightword.vivo.constraints import Detection, constraint_labels
from sightword.vivo.doubt import doubts
from sightword.vivo.echoes import Echoes
from sightword.vivo.mentions import as_typed, plain
from sightword.vivo.pieces import CLS, SEP, sentence, words
from sightword.vivo.saved import BOX, CAPTIONS, load_captioner
from sightword.vivo.wording import Wording
from sightword.vocabulary.vocabulary import Vocabulary

TAGS = 8
MIN_TAG_SCORE = 0.3
MENTION_SCORE = 0.9  # as a tag


def caption_tags(tags: Sequence[Tag]) -> list[Tag]:
    """What the captioner is shown: the best tag, and the next few unless they are unlikely."""
    return [*tags[:1], *(tag for tag in tags[1:TAGS] if tag.score >= MIN_TAG_SCORE)]


class Captioner:
    def __init__(self, folder: Path, vocabulary: Vocabulary) -> None:
        saved, self._pieces, self._reading = load_captioner(folder, CAPTIONS)
        self._context, self._step = saved.graph("context"), saved.graph("step")
        self._vocabulary, self._own = vocabulary, saved.settings["shape"]["words"]
        self._copying, self._doubting = (saved.settings["shape"][x] for x in ("pointer", "matches"))
        self._wording = Wording(self._pieces, self._own, vocabulary)
        familiar = set(self._pieces.names[: self._own])
        self._echoes = Echoes(vocabulary, familiar)

    def __call__(
        self,
        features: np.ndarray,
        tags: Sequence[Tag],
        options: Options,
        detections: Sequence[Detection] = (),
    ) -> str:
        return sentence(self.words(features, tags, options, detections))

    def words(
        self,
        features: np.ndarray,
        tags: Sequence[Tag],
        options: Options,
        detections: Sequence[Detection] = (),
        blocked: Collection[Sequence[str]] = (),
    ) -> list[str]:
        """`features` are regions with their boxes, and `tags` come best first.

        Constrained search picks among the `detections` or, without any, among the likely tags.
        """
        wording = self._wording
        asked = [Tag(wording.singular(plain(x)), MENTION_SCORE) for x in options.mention]
        shown = [x for x in caption_tags(tags) if x.label not in {tag.label for tag in asked}]
        row = self._pieces.tag_row(sorted(asked + shown, key=lambda tag: -tag.score))
        past, keys, views = self._context(*self._reading.inputs(row, features))
        costs = doubts(views[0], wording.content, row.pieces) if self._doubting else np.zeros(1)
        step = self._merged(CachedStep(self._step, past, 0, keys, views), row.pieces, costs)

        required = [wording.forms(plain(mention)) for mention in options.mention]
        wanted = []
        if options.search == "constrained":
            likely = detections or [
                Detection(x.label, x.score) for x in shown if x.score >= MIN_SCORE
            ]
            wanted = [wording.forms(x) for x in constraint_labels(likely, self._vocabulary)]
        width = 1 if options.search == "greedy" else options.beam
        rules = wording.rules(shown, [*required, *wanted], asked, blocked)
        machine = Constraints(required, wanted, wording.tails)
        said = beam_search(step, CLS, SEP, rules, width, grammar.LIMIT, machine)

        caption = words([self._pieces.names[i] for i in said], wording.plurals)
        if self._doubting and not required and not wanted:
            caption = self._echoes.removed(caption, features[:, :-BOX])
        if not required:
            caption = wording.agreeing(caption, shown)
        for mention in options.mention:
            last = plain(mention).split()[-1]
            if not (typed := as_typed(caption, mention, wording.plurals.get(last, last))):
                raise MentionError(f"found no caption that mentions {mention!r}: try fewer words")
            caption = typed
        return caption

    def _merged(self, cached: Step, tags: Sequence[int], costs: np.ndarray) -> Step:
        """Writing a piece and copying it are the same choice, so their chances add."""

        def step(parents: Sequence[int], tokens: Sequence[int]) -> np.ndarray:
            log_probs = cached(parents, tokens)
            merged = np.full((len(tokens), len(self._pieces.names)), -np.inf, np.float32)
            merged[:, : self._own] = log_probs[:, : self._own]
            if self._copying:
                np.logaddexp.at(merged.T, tags, log_probs[:, self._own :].T)
            return merged - costs

        return step
