"""Boxes for labels that nobody has drawn, from an open-vocabulary detector 50 times the size."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor
from torch.nn import functional
from tqdm import tqdm
from transformers import AutoTokenizer, OwlViTForObjectDetection
from transformers.image_utils import OPENAI_CLIP_MEAN, OPENAI_CLIP_STD

from sightword.encoder.text import TEMPLATE
from sightword.pretrained import DETECTOR, REVISIONS, pretrained
from sightword.runtime.cache import atomic, cache_folder
from sightword.training.locator.geometry import overlap
from sightword.training.loop import processes
from sightword.training.store import content_key

UNASKED = 12  # labels for a photo that the detector picks itself
BOXES = 6  # for a label
SAME = 0.4
BATCH = 8
SIDE = 576  # it was trained at 768, which costs twice as much and shows no more of our photos


class Found(NamedTuple):
    labels: Tensor  # [photos, labels]; -1 is padding
    boxes: Tensor  # [photos, labels, BOXES, 4], best first
    scores: Tensor  # [photos, labels, BOXES]


def detect(names: Sequence[str], pixels: np.ndarray, asked: Tensor, common: Tensor) -> Found:
    """The boxes of each photo's `asked` labels, and of the likeliest other `common` ones.

    Both are places in `names`. Each batch is cached.
    """
    detector, folder = cache(lambda: Detector(names, asked, common)), cache_folder() / "detected"
    listing = repr((REVISIONS[DETECTOR], SIDE, [names[i] for i in common])).encode()

    def batch(start: int) -> Found:
        some, labels = pixels[start : start + BATCH], asked[start : start + BATCH]
        path = folder / content_key(listing + some.tobytes() + labels.numpy().tobytes())
        if not path.exists():
            with atomic(path) as draft:
                save_file(detector()(torch.tensor(some), labels)._asdict(), draft)
        return Found(**load_file(path))

    found = map(batch, tqdm(range(0, len(pixels), BATCH), "Finding boxes", delay=2))
    return Found(*map(torch.cat, zip(*found, strict=True)))


class Detector:
    @torch.no_grad()
    def __init__(self, names: Sequence[str], asked: Tensor, common: Tensor) -> None:
        self._model = model = pretrained(OwlViTForObjectDetection, DETECTOR).eval()
        used, owl = torch.cat([asked.flatten(), common]).unique(), model.owlvit
        texts = [TEMPLATE.format(names[i]) for i in used]
        ids = pretrained(AutoTokenizer, DETECTOR)(
            texts, padding=True, return_tensors="pt"
        ).input_ids
        queries = torch.zeros(len(names), owl.projection_dim)
        states = torch.cat([owl.text_model(part).pooler_output for part in ids.split(256)])
        queries[used] = owl.text_projection(states)
        self._queries, self._common, _ = (
            x.to(processes().device) for x in (queries, common, model)
        )

    @torch.no_grad()
    def __call__(self, pixels: Tensor, asked: Tensor) -> Found:
        model, queries, common = self._model, self._queries, self._common
        pixels, asked = pixels.to(queries.device), asked.to(queries.device)
        mean, spread = (queries.new_tensor(x) for x in (OPENAI_CLIP_MEAN, OPENAI_CLIP_STD))
        images = ((pixels / 255 - mean) / spread).permute(0, 3, 1, 2)
        images = functional.interpolate(images, SIDE, mode="bicubic")
        grid = model.image_embedder(images, interpolate_pos_encoding=True)[0]
        tokens = grid.flatten(1, 2)
        centres, sizes = model.box_predictor(tokens, grid, True).chunk(2, dim=-1)
        boxes = torch.cat([centres - sizes / 2, centres + sizes / 2], dim=-1).clamp(0, 1)

        best = model.class_predictor(tokens, queries[common][None])[0].amax(dim=1)
        best[(common[:, None] == asked[:, None]).any(dim=-1)] = -torch.inf
        labels = torch.cat([asked, common[best.topk(UNASKED).indices]], dim=1)
        scores = model.class_predictor(tokens, queries[labels])[0].sigmoid().transpose(1, 2)
        kept = []
        for _ in range(BOXES):  # non-maximum suppression, for all labels at once
            score, place = scores.max(dim=-1)
            box = boxes.take_along_dim(place[..., None], dim=1)
            scores = scores * (overlap(box[:, :, None], boxes[:, None]) < SAME)
            kept.append((box, score))
        return Found(labels.cpu(), *(torch.stack(x, dim=2).cpu() for x in zip(*kept, strict=True)))
