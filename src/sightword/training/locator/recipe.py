"""The shipped locator, from the recipe's photos. Every costly stage is kept, so a run resumes."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from sightword.encoder.vision import ImageEncoder
from sightword.errors import DataError
from sightword.inputs.images import read_picture
from sightword.runtime.parallel import ordered_map
from sightword.settings import LocatorSettings
from sightword.tags.tagger import Tagger
from sightword.training.data.photos import FILES, MORE, Photo, photo_rows, read_photos
from sightword.training.locator import labels, teacher
from sightword.training.locator.corpus import coco_classes, drawn_lessons
from sightword.training.locator.lessons import Lessons, with_found, without
from sightword.training.locator.train import save_locator, train_locator
from sightword.training.loop import processes
from sightword.training.store import VectorStore
from sightword.vocabulary.vocabulary import Vocabulary


def make_locator(
    data: Path, images: Path | None, model: Path, settings: LocatorSettings, folder: Path
) -> None:
    """`model` supplies the tagger. With `images`, the photos of coco-more are used too."""
    files, tagger = (*FILES, MORE) if images else FILES, Tagger.load(model, model)
    every, regions = read_photos(data, files, images)
    rows = zip(every, photo_rows(data, files, images or Path()), strict=True)
    sources = {photo: source for photo, (_, source, _) in rows if not photo.held_out}
    photos, vocabulary = list(sources), tagger.vocabulary
    withheld = _withheld(settings.withheld, coco_classes(photos, vocabulary))
    pixels = np.empty((len(photos), *read_picture(sources[photos[0]]).pixels.shape), np.uint8)
    for row, picture in enumerate(ordered_map(read_picture, sources.values())):
        pixels[row] = picture.pixels

    def tags(photo: Photo) -> dict[int, float]:
        seen = regions[photo.key].astype(np.float32)
        return labels.likeliest(tagger.chances(seen, tagger.decoder.read(seen)), vocabulary)

    with processes().local_main_process_first():
        encoder, patches = ImageEncoder(), VectorStore("patches")
        keyed = zip((photo.key for photo in photos), pixels, strict=True)
        patches.fill(keyed, lambda x: encoder.features(x).patches, len(photos))
        lessons = drawn_lessons(data, photos, vocabulary)
        lessons = labels.with_tags(lessons, list(ordered_map(tags, photos)))
        lessons = with_found(lessons, _found(lessons, pixels, settings.detected, vocabulary))
    if withheld:
        lessons = without(lessons, withheld, labels.relatives(withheld, vocabulary))

    def features(rows: Sequence[int]) -> list[torch.Tensor]:
        stacks = (np.stack([x[photos[row].key] for row in rows]) for x in (regions, patches))
        return [torch.as_tensor(stack).float() for stack in stacks]

    network = train_locator(lessons, features, settings, folder / "runs" / "locator")
    if processes().is_main_process:
        things = lessons.things.tolist()
        unbounded = [label for label, i in vocabulary.index.items() if not things[i]]
        save_locator(network, unbounded, folder / "locator")


def _withheld(names: str, classes: dict[str, int]) -> list[int]:
    listed = [name.strip().lower() for name in names.split(",") if name.strip()]
    if unknown := [name for name in listed if name not in classes]:
        raise DataError(f"cannot withhold {unknown[0]!r}: it is not one of COCO's classes")
    return [classes[name] for name in listed]


def _found(
    lessons: Lessons, pixels: np.ndarray, count: int, vocabulary: Vocabulary
) -> teacher.Found:
    """The detector's boxes in `count` photos. Those from outside COCO lack boxes the most."""
    lots = np.random.default_rng(0).random(len(pixels)) * np.where(lessons.complete, 4, 1)
    chosen = torch.from_numpy(lots.argsort()[:count])
    asked, common = labels.worth_asking(lessons)[chosen], labels.common_things(lessons)
    found = teacher.detect(list(vocabulary.index), pixels[chosen], asked, common)
    blanks = (x.new_full((len(pixels), *x.shape[1:]), -(x is found.labels)) for x in found)
    return teacher.Found(*(x.index_copy(0, chosen, y) for x, y in zip(blanks, found, strict=True)))
