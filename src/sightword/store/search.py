"""Find pictures by what they show."""

import os
import re
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from sightword.describing.sight import Sight
from sightword.inputs.files import Found, find, unpack
from sightword.inputs.images import Source
from sightword.inputs.many import Sources, each_picture, path_of, several
from sightword.results import Match, Matches, Result
from sightword.runtime.cache import signature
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
    query: np.ndarray,
    images: Sources,
    top_k: int,
    store: Store,
    see: Callable[[Source, int], Sight],
    exclude: list[str],
) -> Matches:
    from tqdm import tqdm

    seen: list[tuple[str | None, bytes]] = []

    def look(image: Source, threads: int) -> Result:
        seen.append((path_of(image), store.embedding(image, partial(see, image, threads))))
        return Result(None)

    new = [x for source in several(images) for x in _unknown(source, store, exclude, seen)]
    results = each_picture(unpack(new, exclude), look)
    failed = [x for x in tqdm(results, "New photos", unit="photo", delay=2, leave=False) if x.error]
    cosines = matches([embedding for _, embedding in seen], query)
    least = np.sort(cosines)[-top_k:].min(initial=np.inf)
    best = {(-float(cosines[i]), seen[i][0] or "") for i in np.flatnonzero(cosines >= least)}
    found = (Match(path or None, _score(-cosine)) for cosine, path in sorted(best)[:top_k])
    return Matches(tuple(found), tuple(failed))


def _unknown(
    source: Found, store: Store, exclude: list[str], seen: list[tuple[str | None, bytes]]
) -> Iterator[Found]:
    """Adds to `seen` what the store has of a folder, in one query and not one for each photo."""
    if not (isinstance(source, str | os.PathLike) and os.path.isdir(source)):
        yield from find([source], exclude)
        return
    stored, start = store.under(folder := os.fspath(source)), len(os.path.join(folder, ""))
    for found in find([folder], exclude):
        row = stored.get(found[start:]) if isinstance(found, str) else None
        if isinstance(found, str) and row and row[0] == signature(found):
            seen.append((found, row[1]))
        else:
            yield found


def _score(cosine: float) -> float:
    return float(f"{1 / (1 + np.exp(-SCALE * cosine - BIAS)):.3g}")
