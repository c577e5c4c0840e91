"""Sightword and two other systems on the same photos: how long each takes, and how good it is."""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import torch
from PIL import Image
from transformers import AutoImageProcessor, AutoModel

import sightword
from parts.processes import seconds
from parts.smolvlm import SmolVLM
from sightword.checkpoint import SHIPPED
from sightword.datasets.predictions import Prediction
from sightword.encoder.hub import REPOSITORY, REVISION
from sightword.evaluation.captions import CaptionScorer
from sightword.evaluation.embedder import LabelEmbedder
from sightword.evaluation.suite import Suite
from sightword.pretrained import MINILM
from sightword.results import TOP_K
from sightword.vocabulary.vocabulary import Vocabulary

System = Callable[[Sequence[Path]], list[Prediction]]
SHARE = 32  # photos in a turn


def compare(folders: Sequence[Path], count: int) -> Iterator[dict[str, Any]]:
    """A row for each system, from `count` photos of each evaluation folder."""
    suites = [_sample(Suite.read(folder), count) for folder in folders]
    paths = [path for suite in suites for path in suite.photos().values()]
    systems = dict([_zero_shot(paths[:16]), _smolvlm(paths[:8]), *_ours(paths[:2])])
    spent, said = Counter[str](), {name: {} for name in systems}
    # Taking turns spreads a machine's slow moments over all the systems.
    for share in (paths[i : i + SHARE] for i in range(0, len(paths), SHARE)):
        for name, system in systems.items():
            start = time.perf_counter()
            said[name].update(zip(share, system(share), strict=True))
            spent[name] += time.perf_counter() - start
    embed = LabelEmbedder(MINILM)
    for name in systems:
        row = {"system": name, "photos": len(paths), "seconds": spent[name]}
        for suite in suites:
            answers = {x: said[name][path] for x, path in suite.photos().items()}
            tags = {x: answer.labels[:TOP_K] for x, answer in answers.items()}
            vectors = embed(chain(*tags.values(), *suite.nouns.values()))
            row = suite.score(answers, tags, vectors, TOP_K) | row
        yield row


def _sample(suite: Suite, count: int) -> Suite:
    files = suite.files[:: max(len(suite.files) // count, 1)][:count]
    tables = (suite.nouns, suite.names, suite.captions.references)
    nouns, names, captions = ({x: table[x] for x in files if x in table} for table in tables)
    return Suite(suite.folder, nouns, names, CaptionScorer(captions))


def _ours(trial: Sequence[Path]) -> Iterator[tuple[str, System]]:
    def system(model: Any, caption: bool, paths: Sequence[Path]) -> list[Prediction]:
        results = model.describe_many(paths, caption=caption, min_score=0)
        return [Prediction(tuple(tag.label for tag in x.tags), x.caption) for x in results]

    for name, fast in (("Sightword", False), ("Sightword --fast", True)):
        model = sightword.load(fast=fast)
        system(model, True, trial)
        yield f"{name}, tags", partial(system, model, False)
        yield f"{name}, tags and caption", partial(system, model, True)


def _zero_shot(trial: Sequence[Path]) -> tuple[str, System]:
    """In float32, with our vocabulary's labels, embedded beforehand."""
    processor = AutoImageProcessor.from_pretrained(REPOSITORY, revision=REVISION)
    tower = AutoModel.from_pretrained(REPOSITORY, revision=REVISION).vision_model
    vocabulary = Vocabulary.load(SHIPPED / "vocabulary")
    labels, vectors = list(vocabulary.index), torch.tensor(vocabulary.vectors)

    @torch.inference_mode()
    def batch(paths: Sequence[Path]) -> list[Prediction]:
        images = [Image.open(path).convert("RGB") for path in paths]
        pooled = tower(**processor(images, return_tensors="pt")).pooler_output
        best = (pooled @ vectors.T).topk(TOP_K).indices.tolist()
        return [Prediction(tuple(labels[i] for i in row)) for row in best]

    return _at_its_best("SigLIP 2 zero-shot in transformers", batch, (1, 2, 4, 8, 16), trial)


def _smolvlm(trial: Sequence[Path]) -> tuple[str, System]:
    """Its tags are its caption's nouns."""
    model = SmolVLM()

    def batch(paths: Sequence[Path]) -> list[Prediction]:
        return [Prediction(None, caption) for caption in model(paths)]

    return _at_its_best("SmolVLM-256M", batch, (1, 4, 8), trial)


def _at_its_best(
    name: str, batch: System, sizes: Sequence[int], trial: Sequence[Path]
) -> tuple[str, System]:
    def system(size: int, paths: Sequence[Path]) -> list[Prediction]:
        return [x for i in range(0, len(paths), size) for x in batch(paths[i : i + size])]

    batch(trial[:1])
    best = min(sizes, key=lambda size: seconds(system, size, trial))
    return f"{name}, batch {best}", partial(system, best)
