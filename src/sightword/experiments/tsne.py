"""The visual vocabulary in two dimensions (VIVO's Figure 5): tags and their regions, by t-SNE."""

import os
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure
from sklearn.manifold import TSNE

from sightword.checkpoint import SHIPPED, home
from sightword.drawings import MARK, check_drawing, drawing
from sightword.errors import DataError
from sightword.experiments.seen import see_all
from sightword.inputs.files import Unreadable, find
from sightword.layers import on_arrays
from sightword.results import MIN_SCORE, File
from sightword.settings import CaptionerSettings
from sightword.training.vivo.corpus import Corpus, Row
from sightword.training.vivo.start import untrained
from sightword.vivo.alignment import Aligner
from sightword.vivo.saved import Reading
from sightword.vocabulary.vocabulary import Vocabulary

USUAL = ("random", "bert", "shipped")
LABELS = 20
EACH = 25  # photos of a label


def tsne(photos: Sequence[File], output: File, models: Sequence[File] = ()) -> dict[str, float]:
    """Draws a panel for each of `models`: a folder, "shipped", or the untrained "random" or "bert".

    Returns, for each, the share of regions that lie nearer their own tag than any other.
    """
    check_drawing(Path(output))
    names = [os.fspath(model) for model in models or USUAL]
    saved = {x: Aligner.load(home(x, "captioner") / "captioner") for x in names if x not in USUAL}
    paths = list(find(photos))
    if bad := next((x for x in paths if isinstance(x, Unreadable)), None):
        raise DataError(f"{bad.path}: {bad.cause}")
    vocabulary = Vocabulary.load(SHIPPED / "vocabulary")
    seen = see_all([Path(str(x)) for x in paths])
    tags = [
        [x for x in found if x.score >= MIN_SCORE and x.label in vocabulary.index]
        for _, found in seen
    ]
    labels = [x for x, _ in Counter(x.label for row in tags for x in row).most_common(LABELS)]
    if len(labels) < 2:
        raise DataError("these photos have fewer than two tags between them: give more photos")
    every = [(i, j, x.label) for i, row in enumerate(tags) for j, x in enumerate(row)]
    chosen = [y for label in labels for y in islice((x for x in every if x[2] == label), EACH)]
    owners = np.array([labels.index(label) for _, _, label in chosen])

    def aligner(name: str) -> Aligner:
        if name not in USUAL[:2]:
            return saved.get(name) or Aligner.load(SHIPPED / "captioner")
        settings = CaptionerSettings(random_start=name == "random", matches=False)
        rows = [Row(str(i), [], row, []) for i, row in enumerate(tags)]
        network, pieces = untrained(
            Corpus(rows, [], lambda x: seen[int(x)][0], vocabulary), settings
        )
        reading = Reading(settings.regions, network.shape.features)
        return Aligner(on_arrays(network.eval().states), pieces, reading)

    def points(model: Aligner) -> np.ndarray:
        """[2, chosen, width]. A tag's region is the one that the encoder matches with it best."""
        pairs = []
        for i, j, label in chosen:
            of_tags, of_regions = model.states(seen[i][0], tags[i])
            vector = vocabulary.vectors[vocabulary.index[label]]
            best = (seen[i][0][: len(of_regions), : len(vector)] @ vector).argmax()
            pairs.append((of_tags[j], of_regions[best]))
        return np.array(pairs).swapaxes(0, 1)

    figure, shares = Figure(figsize=(6 * len(names), 6), layout="constrained"), {}
    for name, axes in zip(names, figure.subplots(1, len(names), squeeze=False)[0], strict=True):
        both = points(aligner(name))
        centres = np.array([both[0, owners == i].mean(axis=0) for i in range(len(labels))])
        nearest = (both[1] @ centres.T / np.linalg.norm(centres, axis=1)).argmax(axis=1)
        shares[name] = float((nearest == owners).mean())
        method = TSNE(perplexity=min(30, len(chosen) - 1), metric="cosine", random_state=0)
        flat = method.fit_transform(np.vstack(list(both))).reshape(2, -1, 2)
        for part, marker, kind in zip(flat, "xo", ("tag", "region"), strict=True):
            axes.scatter(*part.T, 14, colormaps["tab20"](owners), marker=marker, label=kind)
        for i, label in enumerate(labels):
            axes.annotate(label, np.median(flat[0, owners == i], axis=0), parse_math=False)
        axes.set(xticks=[], yticks=[])
        axes.set_title(f"{name}: {shares[name]:.0%} of regions nearest their tag", parse_math=False)
        axes.legend()
    with drawing(Path(output)) as draft:
        figure.savefig(draft, format="png", metadata=MARK, dpi=80)
    return shares
