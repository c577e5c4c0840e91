"""A detector's regions and detections, in the tab-separated files that VIVO's baselines use."""

import base64
import re
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath

import numpy as np

from sightword.datasets.pairs import parsed
from sightword.errors import DataError
from sightword.results import File, Tag
from sightword.text import decoded, lowered
from sightword.vivo.constraints import Detection


class Detected:
    """Only an index is in memory, since a feature file may run to 100 GB."""

    def __init__(self, features: Path, detections: Path) -> None:
        self._features, self._detections = _Lines(features), _Lines(detections)

    def key(self, *names: str) -> str:
        """The id of a photo with these ids or file names, such as COCO_val2014_000000000042.jpg."""
        stems = [PureWindowsPath(name).stem for name in names]
        numbers = [x[1] for stem in stems if (x := re.search(r"(?:^|_)0*(\d+)$", stem))]
        for key in (*names, *stems, *numbers):
            if key in self._features.places:
                return key
        raise DataError(f"{self._features.path} has no regions for {names[-1]}")

    def regions(self, key: str) -> np.ndarray:
        """[regions, features], each ending in x1, y1, x2, y2, width and height in 0..1."""
        where, cells = self._features[key]
        try:
            if len(cells) == 1:  # Oscar's, with the boxes already in place
                record = parsed(cells[0], where)
                regions = _floats(record["features"], record["num_boxes"])
            else:  # UpDown's
                width, height, count, boxes, features = cells[:5]
                corners = _floats(boxes, count) / np.array([width, height] * 2, np.float32)
                sizes = corners[:, 2:] - corners[:, :2]
                regions = np.hstack([_floats(features, count), corners, sizes])
        except (ValueError, KeyError, TypeError) as error:
            raise DataError(
                f"{where}: not regions as UpDown or Oscar writes them: {error}"
            ) from error
        if not np.isfinite(regions).all():
            raise DataError(f"{where}: a feature is not a number")
        return regions

    def detections(self, key: str) -> list[Detection]:
        """Best first."""
        where, cells = self._detections[key]
        try:
            found = [
                Detection(lowered(x["class"]), float(x["conf"]), _box(*x["rect"]))
                for x in parsed("\t".join(cells), where)
            ]
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise DataError(f"{where}: expected objects with a class, a conf and a rect") from error
        return sorted((x for x in found if x.label and x.score > 0), key=lambda x: -x.score)

    def tags(self, key: str) -> list[Tag]:
        best: dict[str, float] = {}
        for detection in self.detections(key):
            best.setdefault(detection.label, detection.score)
        return [Tag(*pair) for pair in best.items()]


def detector_files(features: File | None, detections: File | None) -> Detected | None:
    if bool(features) != bool(detections):
        raise DataError("a detector's features and its detections go together: give both files")
    return Detected(Path(features), Path(detections)) if features and detections else None


class _Lines:
    def __init__(self, path: Path) -> None:
        self.path, self.places = path, dict(self._scan(path))

    def __getitem__(self, key: str) -> tuple[str, list[str]]:
        """Where the row is, for messages, and its cells after the id."""
        if key not in self.places:
            raise DataError(f"{self.path} has no row for photo {key}")
        number, offset = self.places[key]
        where = f"{self.path}, line {number}"
        with self.path.open("rb") as file:
            file.seek(offset)
            return where, decoded(file.readline(), where).strip().split("\t")[1:]

    @staticmethod
    def _scan(path: Path) -> Iterator[tuple[str, tuple[int, int]]]:
        offset = 0
        with path.open("rb") as file:
            for number, line in enumerate(file, 1):
                key, tab, _ = line.partition(b"\t")
                if tab:
                    yield decoded(key, f"{path}, line {number}").strip(), (number, offset)
                offset += len(line)
        if not offset:
            raise DataError(f"{path} is empty")


def _floats(text: str, rows: int | str) -> np.ndarray:
    return np.frombuffer(base64.b64decode(text), "<f4").reshape(int(rows), -1).copy()


def _box(x1: float, y1: float, x2: float, y2: float) -> tuple[float, float, float, float]:
    return float(x1), float(y1), float(x2), float(y2)
