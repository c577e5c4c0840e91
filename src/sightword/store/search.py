"""Find pictures by what they show."""

import os
import re
from collections.abc import Callable
from functools import partial

import numpy as np
from tqdm import tqdm

from sightword.describing.sight import Sight
from sightword.inputs.files import Found, find, unpack
from sightword.inputs.images import Source
from sightword.inputs.many import Sources, each_picture, path_of, several
from sightword.results import Match, Matches, Result
from sightword.store.store import Store, matches
from sightword.words.lists import tidy

# SigLIP 2's own, from a cosine to a logit.
SCALE = 112.67
BIAS = -16.77


def subject(text: str, top_k: int) -> str:
    """The text as it can follow "a photo of a". Raises `ValueError` for a wrong call."""
    if top_k < 1:
        raise ValueError(f"the number of matches must be 1 or more, not {top_k}")
    if not (text := tidy(text)):
        raise ValueError("there is no text to search for")
    return re.sub(r"(?i)^((an? )?(photo|picture|image)s? of )?(an? |the )?", "", text)


def search(
    query: Callable[[], np.ndarray],
    images: Sources,
    top_k: int,
    store: Store,
    see: Callable[[Source, int], Sight],
    exclude: list[str],
    workers: int,
) -> Matches:
    paths: list[str] = []
    embeddings: list[bytes] = []
    new: list[Found] = []
    for source in several(images):
        name = os.fspath(source) if isinstance(source, str | os.PathLike) else ""
        stored = store.under(name) if os.path.isdir(name) else None
        for found in find([source], exclude):
            if stored and isinstance(found, str) and (embedding := stored(found)):
                paths.append(found)
                embeddings.append(embedding)
            else:
                new.append(found)

    vector = query()  # so that a fault shows before any new photo is looked at
    seen: list[tuple[str, bytes]] = []

    def look(image: Source, threads: int) -> Result:
        seen.append((path_of(image) or "", store.embedding(image, partial(see, image, threads))))
        return Result(None)

    looks = each_picture(unpack(new, exclude), look, workers)
    results = tqdm(looks, "New photos", delay=2, leave=False)
    failed = tuple(result for result in results if result.error)
    paths += (path for path, _ in seen)
    embeddings += (embedding for _, embedding in seen)
    cosines = matches(embeddings, vector)
    least = np.sort(cosines)[-top_k:].min(initial=np.inf)
    best = sorted({(-float(cosines[i]), paths[i]) for i in np.flatnonzero(cosines >= least)})
    return Matches(tuple(Match(path or None, _score(-x)) for x, path in best[:top_k]), failed)


def _score(cosine: float) -> float:
    return float(f"{1 / (1 + np.exp(-SCALE * cosine - BIAS)):.3g}")
