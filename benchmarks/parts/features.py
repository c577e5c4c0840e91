"""Each feature through each interface that offers it, on one folder of photos.

The command's time includes its start. Python's and the server's are with the model loaded.
"""

import json
import os
import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import pairwise, product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest import mock

import sightword
from parts.processes import Cost, command, in_new_process, peak_at_exit, seconds, server
from sightword.encoder.prepare import IDENTITY
from sightword.runtime.cache import cache_folder
from sightword.words.taught import MOST_PHOTOS

COLOURS = "red orange yellow green blue purple pink brown grey striped".split()
THINGS = "van kayak backpack kettle armchair scarf lorry tent ladder bucket".split()
LABELS = [f"{colour} {thing}" for colour, thing in product(COLOURS, THINGS)]
OPTIONS: dict[str, dict[str, Any]] = {
    "tags": {"caption": False},
    "fast": {"caption": False},
    "caption": {},
    "boxes": {"boxes": True},
    "labels": {"caption": False, "labels": LABELS},
}
INTERFACES = ("command", "python", "http")
OFFERED = {
    **dict.fromkeys((*OPTIONS, "teach"), INTERFACES),
    **dict.fromkeys(("write", "search", "evaluate", "train"), INTERFACES[:2]),
    "step": ("python",),  # the command runs the same loop
}
EPOCHS, CLIENTS = 5, 8
UPLOADS = 5  # photos in a request that teaches a word


def measure(feature: str, interface: str, photos: Sequence[Path]) -> Cost:
    with _scratch(feature, photos) as home:
        if interface == "python":
            return Cost(*in_new_process(_python, feature, photos, home))
        if interface == "http":  # the client's uploads would count in every later child's memory
            return in_new_process(_http, feature, photos)[0]
        return _command(feature, photos, home)


def prepare() -> None:
    """Downloads, and the labels' embeddings, are costs that a user pays once."""
    sightword.load().describe_many([], labels=LABELS)


@contextmanager
def _scratch(feature: str, photos: Sequence[Path]) -> Iterator[Path]:
    """A new home, the files that features read, and for training a cache of only the encoder."""
    folder, named = (
        photos[0].parent,
        {x.name: LABELS[i % len(LABELS)] for i, x in enumerate(photos)},
    )
    with TemporaryDirectory() as home, mock.patch.dict(os.environ):
        Path(home, "labels.txt").write_text("\n".join(LABELS))
        if feature in ("train", "step"):
            Path(home, IDENTITY).mkdir()
            Path(home, IDENTITY, "vision.safetensors").symlink_to(
                cache_folder() / IDENTITY / "vision.safetensors"
            )
            os.environ["SIGHTWORD_CACHE"] = home
            for name, label in named.items():
                (folder / name).with_suffix(".txt").write_text(f"A {label} on a street.")
        if feature == "evaluate":
            (folder / "labels.json").write_text(json.dumps({x: [y] for x, y in named.items()}))
        os.environ |= {"SIGHTWORD_HOME": home, "SIGHTWORD_STORE": "off"}
        yield Path(home)
    for path in set(folder.iterdir()) - set(photos):
        path.unlink()


def _command(feature: str, photos: Sequence[Path], home: Path) -> Cost:
    folder = photos[0].parent
    if feature == "teach":
        costs = [command("teach", name, *some) for name, some in _words(photos, MOST_PHOTOS)]
        return Cost(sum(x.seconds for x in costs), max(x.megabytes for x in costs))
    words = {
        "tags": ("describe", "--no-caption"),
        "fast": ("describe", "--no-caption", "--fast"),
        "caption": ("describe",),
        "boxes": ("describe", "--boxes"),
        "labels": ("describe", "--no-caption", "--labels", home / "labels.txt"),
        "write": ("write", "--to", "digikam"),
        "search": ("search", _new_text()),
        "evaluate": ("evaluate",),
        "train": ("train", "--epochs", EPOCHS, "-o", home / "model"),
    }
    return command(*words[feature], folder)


def _python(feature: str, photos: Sequence[Path], home: Path) -> float:
    folder, options = photos[0].parent, OPTIONS.get(feature, {})
    if feature == "evaluate":  # these three load their own models
        return seconds(sightword.evaluate, folder)
    if feature == "train":
        return seconds(lambda: sightword.train(folder, home / "model", epochs=EPOCHS))
    if feature == "step":
        return _step(folder, home)
    model = sightword.load(fast=feature == "fast")
    jobs: dict[str, Callable[[Sequence[Path]], object]] = {
        "teach": lambda x: [model.teach(*word) for word in _words(x, MOST_PHOTOS)],
        "write": lambda x: sightword.write(x, "digikam", model, dry_run=x is not photos),
        "search": lambda x: model.search(_new_text(), x),
    }
    job = jobs.get(feature, lambda x: _checked(model.describe_many(x, **options)))
    job(list(photos[:2]))
    return seconds(job, photos)


def _step(folder: Path, home: Path) -> float:
    """The decoder's median step, from the moments at which each asks for its learning rate."""
    from sightword.training.loop import Schedule

    moments, rate = {}, Schedule.__call__

    def noted(schedule: Schedule, step: int, steps: int) -> float:
        moments[step] = time.perf_counter()
        return rate(schedule, step, steps)

    with mock.patch.object(Schedule, "__call__", noted):
        sightword.train(folder, home / "model", epochs=EPOCHS)
    return statistics.median(b - a for a, b in pairwise(moments.values()))


def _http(feature: str, photos: Sequence[Path]) -> Cost:
    with server(*["--fast"] * (feature == "fast")) as (client, process):

        def describe(photo: Path) -> None:
            files = {"image": (photo.name, photo.read_bytes())}
            client.post("describe", data=OPTIONS[feature], files=files).raise_for_status()

        def teach(word: tuple[str, Sequence[Path]]) -> None:
            files = [("images", (x.name, x.read_bytes())) for x in word[1]]
            client.post("words", data={"name": word[0]}, files=files).raise_for_status()

        if feature == "teach":
            spent = seconds(lambda: [*map(teach, _words(photos, UPLOADS))])
        else:
            describe(photos[0])
            with ThreadPoolExecutor(CLIENTS) as pool:
                spent = seconds(lambda: [*pool.map(describe, photos)])
        process.terminate()
        return Cost(spent, peak_at_exit(process))


def _words(photos: Sequence[Path], most: int) -> list[tuple[str, Sequence[Path]]]:
    return [(f"thing {i}", photos[i : i + most]) for i in range(0, len(photos), most)]


def _new_text() -> str:
    return f"kite on a beach {time.time()}"


def _checked(results: Iterator[sightword.Result]) -> None:
    if failed := next((x for x in results if x.error), None):
        raise RuntimeError(f"{failed.path}: {failed.error}")
