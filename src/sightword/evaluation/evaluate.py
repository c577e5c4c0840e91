"""Score Sightword, or any other systems' predictions, on one folder of references."""

import os
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

from sightword.datasets.features import detector_files
from sightword.drawings import check_drawing
from sightword.errors import DataError
from sightword.evaluation.embedder import LabelEmbedder
from sightword.evaluation.predict import from_detector, from_photos
from sightword.evaluation.suite import Suite
from sightword.evaluation.toolkit import toolkit_metric
from sightword.extras import needs
from sightword.pipeline import Model
from sightword.pretrained import MINILM
from sightword.results import BEAM, TOP_K, Device, File, Options, Search, TagSource
from sightword.text import lowered


def evaluate(
    folder: File = ".",
    *,
    model: File | None = None,
    predictions: File | Sequence[File] = (),
    references: File | None = None,
    top_k: int = TOP_K,
    all_nouns: bool = False,
    source: TagSource | None = None,
    embedder: str = MINILM,
    curves: File | None = None,
    search: Search = "beam",
    beam: int = BEAM,
    objects: str | Sequence[str] = (),
    meteor: bool = False,
    spice: bool = False,
    results: File | None = None,
    features: File | None = None,
    detections: File | None = None,
    fast: bool = False,
    device: Device = "cpu",
) -> dict[str, dict[str, float]]:
    """Figures for each file of `predictions`, or without any for "sightword"."""
    # Whatever can be refused comes before the slow part.
    metrics = {x: toolkit_metric(x) for x, asked in (("meteor", meteor), ("spice", spice)) if asked}
    novel = [lowered(x) for x in ([objects] if isinstance(objects, str) else objects)]
    suite = Suite.read(
        Path(folder), Path(references) if references else None, novel=novel, metrics=metrics
    )
    caption = bool(suite.captions.references or suite.names or results or not suite.nouns)
    options = Options(top_k, 0, caption, all_nouns, source, (), search, beam)
    if curves:
        with needs("train", "drawing curves"):
            from sightword.evaluation.curves import draw_curves
        check_drawing(Path(curves))
        if not suite.nouns:
            raise DataError(f"curves need reference labels, and {folder} has no nouns.json")
    files = [predictions] if isinstance(predictions, str | os.PathLike) else predictions
    if results and (Path(results).exists() or not Path(results).parent.is_dir() or len(files) > 1):
        raise DataError(f"{results} must be a new file in a folder that exists, for one system")
    systems = {os.fspath(file): suite.read_predictions(Path(file)) for file in files}
    embed = LabelEmbedder(embedder) if suite.nouns else None
    if detected := detector_files(features, detections):
        systems["sightword"] = from_detector(suite, model, options, detected)
    elif not systems:
        systems["sightword"] = from_photos(suite, Model(model, fast=fast, device=device), options)
    if results:
        suite.write_results([*systems.values()][-1], Path(results))

    labelled = {*suite.nouns, *suite.names}
    tags = {
        system: {photo: x.labels[:top_k] for photo, x in said.items() if photo in labelled}
        for system, said in systems.items()
    }
    lists = chain.from_iterable(labels.values() for labels in (suite.nouns, *tags.values()))
    vectors = embed(chain.from_iterable(lists)) if embed else {}
    if curves:
        draw_curves(tags, suite.nouns, vectors, top_k, Path(curves))
    return {name: suite.score(said, tags[name], vectors, top_k) for name, said in systems.items()}
