"""NXTP's ablations as Markdown tables, each at top-5 and top-10."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple, get_args

import numpy as np
from tqdm import tqdm

from sightword.describing.sight import Sight
from sightword.drawings import check_drawing
from sightword.errors import DataError, ImageError
from sightword.evaluation.curves import draw_curves
from sightword.evaluation.embedder import LabelEmbedder
from sightword.evaluation.semantic import Labels, mean_scores
from sightword.evaluation.suite import Suite
from sightword.experiments.markdown import table
from sightword.pipeline import Model
from sightword.results import File, Ranking, Sampling, TagSource
from sightword.runtime.parallel import ordered_map
from sightword.training.train import selects_recipe, train

COUNTS = (5, 10)
DEPTHS = (1, 2, 3)
EPOCHS = (1, 2, 3)

System = Callable[[Sight, int], list[str]]  # a photo's best k labels


class Table(NamedTuple):
    title: str
    systems: Mapping[str, System]


def tables(
    data: Sequence[File], photos: File, output: File, model: File | None = None, **training: Any
) -> str:
    """Small decoders, trained on `data` into `output`, give all but the table of sources.

    That one is `model`'s. `photos` holds images/ and nouns.json. `training` is for `train`.
    """
    suite, folder = Suite.read(Path(photos)), Path(output)
    if not suite.nouns:
        raise DataError(f"the tables need reference labels, and {photos} has no nouns.json")
    if selects_recipe(data):
        raise DataError(
            f"{data[0]} would run the whole recipe five times: name files in its train/"
        )
    paths, whole, embed = suite.photos(), Model(model), LabelEmbedder()
    check_drawing(folder / "sampling.png")
    # Depth and epochs each vary around the other's setting. The labels are the paper's.
    depth, epochs = training.pop("depth", DEPTHS[0]), training.pop("epochs", EPOCHS[-1])

    @cache
    def small(depth: int, epochs: int) -> Model:
        run = folder / f"depth-{depth}-epochs-{epochs}"
        train(data, run, **{"compounds": False, **training, "depth": depth, "epochs": epochs})
        return Model(run)

    base = small(depth, epochs)
    kinds = {"all nouns": True, "keywords": False}
    sampling = {x: partial(_labels, base, sampling=x, rank="none") for x in get_args(Sampling)}
    every = [
        Table(
            "Source",
            {
                f"{source}, {kind}": partial(_tags, whole, source=source, all_nouns=all_nouns)
                for kind, all_nouns in kinds.items()
                for source in reversed(get_args(TagSource))
            },
        ),
        Table("Sampling", sampling),
        Table("Ranking", {x: partial(_labels, base, rank=x) for x in get_args(Ranking)}),
        Table("Depth", {str(x): partial(_labels, small(x, epochs)) for x in DEPTHS}),
        Table("Epochs", {str(x): partial(_labels, small(depth, x)) for x in EPOCHS}),
    ]
    systems = {(x.title, name): system for x in every for name, system in x.systems.items()}
    said = _run(systems, whole, {photo: paths[photo] for photo in suite.nouns})
    lists = chain.from_iterable(labels.values() for labels in (suite.nouns, *said.values()))
    vectors = embed(chain.from_iterable(lists))
    curves = {name: said["Sampling", name, COUNTS[-1]] for name in sampling}
    draw_curves(curves, suite.nouns, vectors, COUNTS[-1], folder / "sampling.png")

    def row(title: str, name: str) -> list[str]:
        scores = (mean_scores(said[title, name, k], suite.nouns, vectors, k) for k in COUNTS)
        count = np.mean([len(labels) for labels in said[title, name, COUNTS[-1]].values()])
        return [name, *(f"{x:.3f}" for x in chain(*scores)), f"{count:.1f}"]

    heads = [*(f"{x}@{k}" for k in COUNTS for x in ("R", "P", "F1")), "Labels"]
    return "\n\n".join(
        table([x.title, *heads], [row(x.title, name) for name in x.systems]) for x in every
    )


def _run(
    systems: Mapping[tuple[str, str], System], model: Model, paths: Mapping[str, Path]
) -> dict[tuple[str, str, int], Labels]:
    """Each photo is encoded once, for all the systems."""

    def answers(path: Path) -> dict[tuple[str, str, int], list[str]]:
        try:
            sight = model.see(path, threads=1)
        except ImageError as error:
            raise DataError(f"{path}: {error}") from error
        return {(*key, k): system(sight, k) for key, system in systems.items() for k in COUNTS}

    rows = list(tqdm(ordered_map(answers, paths.values()), "Labelling", len(paths)))
    return {key: {photo: x[key] for photo, x in zip(paths, rows, strict=True)} for key in rows[0]}


def _labels(model: Model, sight: Sight, k: int, **options: Any) -> list[str]:
    return [tag.label for tag in model.labels(sight, top_k=k, **options).tags]


def _tags(model: Model, sight: Sight, k: int, **options: Any) -> list[str]:
    result = model.describe(sight, top_k=k, min_score=0, caption=False, taught=False, **options)
    return [tag.label for tag in result.tags]
