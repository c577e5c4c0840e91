"""Photos and texts as the encoder sees them. Each is encoded once, and kept in a store."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
from tqdm import tqdm

from sightword.datasets.pairs import Pair
from sightword.encoder.patches import PatchEncoder
from sightword.encoder.text import TEMPLATE, TextEncoder
from sightword.encoder.vision import ImageEncoder
from sightword.errors import DataError, ImageError
from sightword.inputs.images import Picture, read_picture
from sightword.runtime.parallel import ordered_map
from sightword.training.loop import processes
from sightword.training.store import VectorStore, content_key


def encode_pairs(
    pairs: Callable[[], Iterable[Pair]], encoder: PatchEncoder | None = None
) -> tuple[list[str], VectorStore]:
    """Each photo's key to its regions or, for an `encoder` that may be trained, to its pixels.

    `pairs` is read twice, so that a bad last row is found before hours of encoding, not after.
    """
    with processes().local_main_process_first():  # the others then find it done
        recipe = encoder.processor.to_json_string() if encoder else ""
        store = VectorStore(f"pixels-{content_key(recipe.encode())}" if encoder else "photos")

        def checked(pair: Pair) -> str:
            if (key := content_key(pair.read_image())) not in store:
                _picture(pair)
            return key

        keys = list(tqdm(ordered_map(checked, pairs()), "Checking", unit="photo", delay=2))
        if not all(key in store for key in keys):
            encode = encoder.pixels if encoder else _regions(ImageEncoder())
            store.fill(zip(keys, pairs(), strict=True), lambda x: encode(_picture(x)), len(keys))
    return keys, store


def encode_texts(name: str, texts: Sequence[str], template: str = TEMPLATE) -> np.ndarray:
    """[texts, width], through the store of that `name`, which must keep to one `template`."""
    store = VectorStore(name)
    if not all(text in store for text in texts):
        store.fill(((x, template.format(x)) for x in texts), TextEncoder().sentence, len(texts))
    return np.array([store[text] for text in texts], np.float32)


def _regions(encoder: ImageEncoder) -> Callable[[Picture], np.ndarray]:
    return lambda picture: encoder(picture.pixels)


def _picture(pair: Pair) -> Picture:
    try:
        return read_picture(pair.read_image())
    except ImageError as error:
        raise DataError(f"{pair.where}: {error}") from error
