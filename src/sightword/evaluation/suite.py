"""A folder of photos with references, and the figures that those references allow."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import Any

from sightword.datasets.coco import coco_captions, coco_domains, coco_files, coco_instances
from sightword.datasets.pairs import parsed
from sightword.datasets.predictions import Matcher, Prediction, read_predictions
from sightword.errors import DataError
from sightword.evaluation.captions import CaptionScorer
from sightword.evaluation.names import hit, named
from sightword.evaluation.semantic import Labels, Vectors, mean_scores
from sightword.evaluation.style import style

Predictions = Mapping[str, Prediction]  # by the photo's file name


@dataclass(frozen=True)
class Suite:
    folder: Path
    nouns: Labels = field(default_factory=dict)
    names: Labels = field(default_factory=dict)
    captions: CaptionScorer = field(default_factory=lambda: CaptionScorer({}))
    ids: Mapping[str, str] = field(default_factory=dict)  # file names by COCO's image id

    @classmethod
    def read(cls, folder: Path, references: Path | None = None, **scoring: Any) -> "Suite":
        """`references` take the place of all that the folder holds. `scoring` is for captions."""
        given = _annotations(references) if references else None
        path = references if references and given else folder / "captions.json"
        coco = given or (parsed(path.read_bytes(), str(path)) if path.exists() else None)
        ids = coco_files(coco, path) if coco is not None else {}
        if references and not given:
            suite = cls(folder, _references(references, ids), ids=ids)
        else:
            paths = (folder / "nouns.json", folder / "labels.json")
            nouns, names = (_references(x, ids) if x.exists() and not given else {} for x in paths)
            captions = coco_captions(coco, path) if coco and "annotations" in coco else {}
            if (boxes := path.with_name("instances.json")).exists():
                scoring["instances"], scoring["classes"] = coco_instances(boxes)
            scorer = CaptionScorer(captions, coco_domains(coco) if ids else {}, **scoring)
            suite = cls(folder, nouns, names, scorer, ids)
        if not suite.files:
            places = references or f"nouns.json, captions.json or labels.json in {folder}"
            raise DataError(f"there are no references in {places}")
        return suite

    @property
    def files(self) -> list[str]:
        """Those with references or, in a test set that has none, all that it lists."""
        return sorted({*self.nouns, *self.captions.references, *self.names} or {*self.ids.values()})

    def photos(self) -> dict[str, Path]:
        """Each is in images/, or where a path in Sightword's own output says."""
        homes = (self.folder / "images", Path(), self.folder)
        found = {x: [home / x for home in homes if (home / x).is_file()] for x in self.files}
        if missing := [name for name, paths in found.items() if not paths]:
            raise DataError(f"{homes[0]} lacks {len(missing)} photos, such as {missing[0]}")
        return {name: paths[0] for name, paths in found.items()}

    def read_predictions(self, path: Path) -> Predictions:
        find = Matcher(read_predictions(path, self.ids))
        found = {name: x for name in self.files if (x := find(name))}
        if missing := [name for name in self.files if name not in found]:
            raise DataError(
                f"{path} has no one prediction for {len(missing)} photos, such as {missing[0]}. "
                "To score fewer photos, give references for those alone."
            )
        return found

    def write_results(self, predictions: Predictions, path: Path) -> None:
        """As the COCO and nocaps servers take them. A photo with no id goes by its name."""
        ids = {name: int(x) if x.isdecimal() else x for x, name in self.ids.items()}
        rows = [{"image_id": ids.get(x, x), "caption": y.sentence} for x, y in predictions.items()]
        with path.open("x", encoding="utf-8") as file:
            json.dump(rows, file, indent=0)

    def score(
        self, predictions: Predictions, tags: Labels, vectors: Vectors, k: int
    ) -> dict[str, float]:
        """`tags` are the predictions' labels. Without sentences there are no caption figures."""
        figures: dict[str, float] = {"photos": len(self.files)}
        said = {name: x.sentence or "" for name, x in predictions.items()}
        if self.nouns:
            scores = mean_scores(tags, self.nouns, vectors, k)
            figures |= {f"tag_{name}": value for name, value in scores._asdict().items()}
        for n in sorted({k, *(n for n in (1, 3, 10) if n < k)}) if self.names else ():
            figures[f"hit@{n}"] = fmean(hit(tags[x][:n], y) for x, y in self.names.items())
        if any(said.values()):
            if self.names:
                figures["named"] = fmean(named(said[x], y) for x, y in self.names.items())
            figures |= self.captions(said) | style(list(said.values()))
        return figures


def _annotations(path: Path) -> Any:
    """The file's content if it is in COCO's format, as nocaps' are, and else None."""
    with suppress(DataError):
        content = parsed(path.read_bytes(), str(path))
        if isinstance(content, dict) and isinstance(content.get("images"), list):
            return content
    return None


def _references(path: Path, ids: Mapping[str, str]) -> Labels:
    """Photos with no reference are left out, since no measure is defined for them."""
    listed = {name: x.labels for name, x in read_predictions(path, ids).items()}
    return {name: labels for name, labels in listed.items() if labels}
