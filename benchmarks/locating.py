"""Scores and boxes for COCO's 80 names, as `--labels` and `--boxes` give them.

    python benchmarks/locating.py FOLDER [--fast] [--model FOLDER]...  # images/, instances.json

Each figure comes for all classes, and for the 15 that zero-shot detection usually withholds.
"""

import argparse
import io
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from sklearn.metrics import average_precision_score

import sightword
from sightword.describing.heads import Heads
from sightword.describing.sight import Sight
from sightword.locator.instances import overlap
from sightword.results import Result
from sightword.runtime.parallel import ordered_map

# Rahman, Khan and Barnes's split of COCO into 65 and 15.
WITHHELD = (
    "airplane,train,parking meter,cat,bear,suitcase,frisbee,snowboard,fork,sandwich,hot dog,"
    "toilet,mouse,toaster,hair drier"
).split(",")


class Truth:
    def __init__(self, folder: Path) -> None:
        with redirect_stdout(io.StringIO()):
            self.coco = coco = COCO(str(folder / "instances.json"))
        self.paths = [folder / "images" / image["file_name"] for image in coco.imgs.values()]
        self.classes = {x["name"]: i for i, x in coco.cats.items()}
        self.names = list(self.classes)
        self.present = np.array(
            [[i in coco.catToImgs[c] for c in self.classes.values()] for i in coco.imgs]
        )

    def both(self, values: np.ndarray) -> str:
        """The mean of a figure [..., classes], over all classes and over the withheld ones."""
        withheld = values[..., np.isin(self.names, WITHHELD)]
        return f"{np.nanmean(values):.3f}, {np.nanmean(withheld):.3f}"

    def precisions(self, scores: np.ndarray) -> np.ndarray:
        pairs = zip(self.present.T, scores.T, strict=True)
        return np.array([average_precision_score(y, x) if y.any() else np.nan for y, x in pairs])

    def calibration_error(self, scores: np.ndarray) -> float:
        chosen = scores > 0.1
        bins = np.minimum(scores[chosen] * 10, 9).astype(int)
        gaps = np.bincount(bins, scores[chosen] - self.present[chosen])
        return float(np.abs(gaps).sum() / chosen.sum())

    def located(self, results: list[Result]) -> np.ndarray:
        """Of each class with an instance that covers 1% of its photo."""
        hits = np.full(self.present.shape, np.nan)
        for row, (image, result) in enumerate(zip(self.coco.imgs, results, strict=True)):
            for tag in result.tags:
                theirs = self.coco.imgToAnns[image]
                boxes = [x["bbox"] for x in theirs if x["category_id"] == self.classes[tag.label]]
                if any(w * h >= result.width * result.height / 100 for _, _, w, h in boxes):
                    corners = np.array([(x, y, x + w, y + h) for x, y, w, h in boxes])
                    best = (overlap(np.array(x.box), corners).max() for x in tag.boxes[:1])
                    hits[row, self.names.index(tag.label)] = max(best, default=0) >= 0.5
        return hits

    def ap50(self, results: list[Result]) -> np.ndarray:
        found = [
            {"image_id": image, "category_id": self.classes[tag.label], "score": box.score}
            | {"bbox": [*box.box[:2], box.box[2] - box.box[0], box.box[3] - box.box[1]]}
            for image, result in zip(self.coco.imgs, results, strict=True)
            for tag in result.tags
            for box in tag.boxes
        ]
        self.coco.dataset.setdefault("info", {})
        with redirect_stdout(io.StringIO()):
            scorer = COCOeval(self.coco, self.coco.loadRes(found), "bbox")
            scorer.params.iouThrs, scorer.params.areaRng = np.array([0.5]), [[0, 1e10]]
            scorer.params.areaRngLbl = ["all"]
            scorer.evaluate()
            scorer.accumulate()
        by_id = dict(zip(scorer.params.catIds, scorer.eval["precision"][0, :, :, 0, -1].T))  # noqa: B905
        means = np.array([by_id[i].mean() for i in self.classes.values()])
        return np.where(means < 0, np.nan, means)

    def table(self, results: list[Result], value: object) -> np.ndarray:
        rows = ({tag.label: value(tag) for tag in result.tags} for result in results)
        return np.array([[row.get(name, 0) for name in self.names] for row in rows], float)


def report(truth: Truth, sights: list[Sight], folder: str | None) -> None:
    model = sightword.load(folder)

    def results(**options: object) -> list[Result]:
        how = {"labels": truth.names, "boxes": True, "caption": False, "taught": False, **options}
        return list(ordered_map(lambda sight: model.describe(sight, **how), sights))

    every, usual = results(min_score=0), results()
    scores = truth.table(every, lambda tag: tag.score)
    boxed = np.where(truth.present, np.nan, truth.table(usual, lambda tag: bool(tag.boxes)))
    print(f"{folder or 'shipped'}:")
    print(f"  mAP {truth.both(truth.precisions(scores))}")
    print(f"  calibration error {truth.calibration_error(scores):.3f}")
    print(f"  Located {truth.both(truth.located(every))}")
    print(f"  AP50 {truth.both(truth.ap50(every))}")
    print(f"  absent classes with a box {truth.both(100 * boxed)} %")


def zero_shot(truth: Truth, sights: list[Sight]) -> None:
    heads = Heads()
    texts = heads.embeddings(truth.names) + heads.locator.centre
    cosines = np.stack([sight.regions for sight in sights]) @ texts.T
    whole, best = cosines[:, 0], cosines[:, 1:].max(axis=1)
    for name, scores in (("whole", whole), ("best window", best), ("their sum", whole + best)):
        print(f"zero-shot, {name}: mAP {truth.both(truth.precisions(scores))}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", action="append", default=[None])
    parser.add_argument("--fast", action="store_true")
    call = parser.parse_args()
    truth, model = Truth(call.folder), sightword.load(fast=call.fast)
    sights = list(ordered_map(lambda path: model.see(path, 1), truth.paths))
    zero_shot(truth, sights)
    for folder in call.model:
        report(truth, sights, folder)


if __name__ == "__main__":
    main()
