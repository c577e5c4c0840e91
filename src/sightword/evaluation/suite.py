"""A folder of photos with references, and the figures that those references allow."""

import json
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from statistics import fmean
from typing import Any

from tqdm import tqdm

from sightword.errors import DataError
from sightword.evaluation.cider import cider, tokenise
from sightword.evaluation.names import hit, named
from sightword.evaluation.semantic import LabelEmbedder, semantic_scores
from sightword.pipeline import Model

References = dict[str, list[str]]  # by the photo's file name


@dataclass(frozen=True)
class Suite:
    folder: Path
    nouns: References
    captions: References
    names: References

    @classmethod
    def read(cls, folder: Path) -> "Suite":
        suite = cls(
            folder,
            _read(folder / "nouns.json", dict),
            _read(folder / "captions.json", _coco_captions),
            _read(folder / "labels.json", dict),
        )
        if not suite.files:
            raise DataError(
                f"{folder} has no references in nouns.json, captions.json or labels.json"
            )
        if missing := [name for name in suite.files if not (folder / "images" / name).is_file()]:
            raise DataError(
                f"{folder / 'images'} lacks {len(missing)} photos, such as {missing[0]}"
            )
        return suite

    @property
    def files(self) -> list[str]:
        return sorted({*self.nouns, *self.captions, *self.names})

    def run(self, model: Model) -> dict[str, float]:
        embed = LabelEmbedder() if self.nouns else None  # first, so that its absence wastes no time
        files, tags, captions = self.files, {}, {}
        results = model.describe_many(
            [self.folder / "images" / name for name in files], top_k=10, min_score=0
        )
        for name, result in zip(files, tqdm(results, total=len(files), leave=False), strict=True):
            if result.error:  # leaving it out would change the figures without a word
                raise DataError(f"{result.path}: {result.error}")
            tags[name], captions[name] = [tag.label for tag in result.tags], result.caption or ""

        figures: dict[str, float] = {"photos": len(files)}
        if embed:
            vectors = embed(chain(*tags.values(), *self.nouns.values()))
            scores = [semantic_scores(tags[x], nouns, vectors) for x, nouns in self.nouns.items()]
            means = map(fmean, zip(*scores, strict=True))
            figures |= zip(("tag_recall", "tag_precision", "tag_f1"), means, strict=True)
        if self.captions:
            references = [[tokenise(x) for x in texts] for texts in self.captions.values()]
            figures["cider"] = 100 * cider(
                [tokenise(captions[x]) for x in self.captions], references
            )
        if self.names:
            for k in (1, 3, 10):
                figures[f"hit@{k}"] = fmean(hit(tags[x][:k], y) for x, y in self.names.items())
            figures["named"] = fmean(named(captions[x], y) for x, y in self.names.items())
        return figures


def _read(path: Path, parse: Callable[[Any], References]) -> References:
    """Photos with no reference are left out, since no measure is defined for them."""
    if not path.exists():
        return {}
    try:
        references = parse(json.loads(path.read_bytes()))
    except KeyError as error:
        raise DataError(f"{path} has no {error} where one is needed") from error
    except (ValueError, TypeError) as error:
        raise DataError(f"{path} is not JSON of the expected form: {error}") from error
    for name, texts in references.items():
        if not isinstance(texts, list) or not all(isinstance(text, str) for text in texts):
            raise DataError(f"{path}: {name} should have a list of strings, not {texts!r:.80}")
    return {name: texts for name, texts in references.items() if texts}


def _coco_captions(coco: Any) -> References:
    files = {image["id"]: image["file_name"] for image in coco["images"]}
    captions = defaultdict(list)
    for annotation in coco["annotations"]:
        captions[files[annotation["image_id"]]].append(annotation["caption"])
    return captions
