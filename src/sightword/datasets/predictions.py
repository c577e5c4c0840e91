"""What any system, or a list of references, says of each photo."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

from sightword.datasets.pairs import CAPTIONS, FILE, TAGS, field_name, id_text, json_lines, parsed
from sightword.errors import DataError
from sightword.extras import needs
from sightword.text import decoded, lowered

NAMES = (*FILE, "image", "image_id")


class Prediction(NamedTuple):
    listed: tuple[str, ...] | None  # best first
    sentence: str | None = None

    @property
    def labels(self) -> list[str]:
        """The list if there is one, and else the sentence's nouns (A.6)."""
        if self.listed is not None:
            return list(self.listed)
        with needs("train", "turning sentences into labels"):
            from sightword.nxtp.nouns import nouns
        return nouns(self.sentence or "")


def read_predictions(path: Path, files: Mapping[str, str] | None = None) -> dict[str, Prediction]:
    """By photo, as the file names it. `files` gives the names of COCO's image ids.

    Takes a JSON object from names to lists or sentences, a JSON list of records, or JSON lines.
    """
    predictions = {}
    for where, name, listed, sentence in _entries(path):
        name = (files or {}).get(name, name)
        if name in predictions:
            raise DataError(f"{where}: {name} is listed twice")
        if not isinstance(sentence, str | None):
            raise DataError(f"{where}: a sentence must be text, not {sentence!r:.60}")
        predictions[name] = Prediction(None if listed is None else _labels(listed, where), sentence)
    return predictions


class Matcher:
    """Finds a photo under the longest ending that its path shares with just one listed name."""

    def __init__(self, predictions: Mapping[str, Prediction]) -> None:
        self._exact = {_endings(name)[0]: x for name, x in predictions.items() if _endings(name)}
        self._endings: dict[tuple[str, ...], list[Prediction]] = {}
        for name, prediction in predictions.items():
            for ending in _endings(name):
                self._endings.setdefault(ending, []).append(prediction)

    def __call__(self, photo: str) -> Prediction | None:
        """None if the photo is not listed, or could be any of several."""
        endings = _endings(photo)
        if len(longer := self._endings.get(endings[0], [])) == 1:
            return longer[0]
        return next((self._exact[ending] for ending in endings if ending in self._exact), None)


def _endings(name: str) -> list[tuple[str, ...]]:
    parts = PureWindowsPath(name).parts  # which splits at either kind of slash
    return [parts[i:] for i in range(len(parts))]


def _entries(path: Path) -> Iterator[tuple[str, str, Any, Any]]:
    advice = f"{path}: predictions are JSON or JSON lines, as `describe -o FILE.jsonl` writes them"
    if path.suffix.lower() in (".csv", ".parquet", ".html"):
        raise DataError(advice)
    text = decoded(path.read_bytes(), str(path))
    try:
        whole = json.loads(text)
    except (ValueError, RecursionError):
        whole = None
    if isinstance(whole, dict) and {"images", "annotations"} <= whole.keys():
        raise DataError(f"{advice}, and this is a COCO data set")
    if isinstance(whole, dict) and not set(map(field_name, whole)) & set(NAMES):
        for name, said in whole.items():
            listed, sentence = (None, said) if isinstance(said, str) else (said, None)
            yield f"{path}, {name}", name, listed or ([] if sentence is None else None), sentence
    elif isinstance(whole, dict | list):
        for i, record in enumerate(whole if isinstance(whole, list) else [whole]):
            yield _record(record, f"{path}, record {i + 1}")
    elif path.suffix.lower() != ".jsonl" and not text.split("\n")[0].rstrip().endswith("}"):
        parsed(text, str(path))
    else:
        yield from (_record(*line) for line in json_lines(text, path))


def _record(record: Any, where: str) -> tuple[str, str, Any, Any]:
    fields = {field_name(k): x for k, x in record.items()} if isinstance(record, dict) else {}
    name, listed, sentence = (
        next((fields[key] for key in keys if fields.get(key) is not None), None)
        for keys in (NAMES, TAGS, CAPTIONS)
    )
    if name is None or (listed is None and sentence is None):
        raise DataError(f"{where}: expected a path or an image_id, with tags or a caption")
    return where, id_text(name), listed, sentence


def _labels(listed: Any, where: str) -> tuple[str, ...]:
    """Strings, or objects with a "label". Case and repeats make no difference."""
    if isinstance(listed, list):
        texts: list[Any] = [x.get("label") if isinstance(x, dict) else x for x in listed]
        if all(isinstance(text, str) for text in texts):
            return tuple(dict.fromkeys(lowered(x) for x in texts if x.strip()))
    raise DataError(f"{where}: expected a list of labels, not {listed!r:.60}")
