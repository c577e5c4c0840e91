"""Fit the classifier of media: descriptions of each, corrected a little by examples."""

import re
from collections.abc import Sequence

import numpy as np
import torch
from torch.nn import functional

from sightword.encoder.text import TextEncoder
from sightword.encoder.vision import ImageEncoder
from sightword.inputs.images import read_picture
from sightword.runtime.parallel import ordered_map
from sightword.tags.media import MEDIA, Media
from sightword.training.data.photos import Photo, by_source
from sightword.training.minimise import minimise
from sightword.training.store import VectorStore
from sightword.training.tags import synthetic

DESCRIPTIONS = {
    "photo": "a photo.|a snapshot of an everyday scene.|a photograph taken outdoors.|a real photo.",
    "drawing": "a drawing.|clip art.|a cartoon.|an illustration.|a pencil sketch.|vector art."
    "|an icon.|a flat graphic.",
    "screenshot": "a screenshot.|a screenshot of an app.|a screenshot of a website.|a dialog box."
    "|a software user interface.|a screenshot of a terminal.",
    "document": "a scanned document.|a page of text.|a printed letter.|a receipt.|a form."
    "|a page of a book.|a handwritten note.",
    "product shot": "a product photo isolated on a white background.|a studio shot of a product."
    "|a catalogue photo of an item for sale.",
    "blank": "a blank image.|a plain solid colour.|an empty gradient background.",
    "noise": "random noise.|tv static.|a noise texture.",
}
DRAWN = {
    "screenshot": synthetic.screenshot,
    "document": synthetic.document,
    "blank": synthetic.blank,
    "noise": synthetic.noise,
}
CAPTIONED = {
    "drawing": r"^an? ([\w ]+ )?(drawing|illustration|cartoon|sketch|painting) of",
    "product shot": r"on a white background",
}
EACH = 100  # drawn pictures of a medium
PHOTOS = 4000
DECAY = 5e-5
RARE = 3.0  # the weight of an example that is no photo: users have more of those than COCO does


def fit_media(photos: Sequence[Photo], store: VectorStore) -> Media:
    """`photos` have captions. Outside COCO, those tell drawings and product shots apart."""
    coco, others = by_source(photos)
    chosen = coco[:: len(coco) // PHOTOS + 1] + others
    images, media = [store[x.key][0] for x in chosen], [_medium(x) for x in chosen]
    encoder, sentences = ImageEncoder(), [x.captions[0] for x in coco]
    for medium, draw in DRAWN.items():
        pictures = (draw(np.random.default_rng(seed), sentences) for seed in range(EACH))
        images += ordered_map(lambda picture: encoder(read_picture(picture).pixels)[0], pictures)
        media += [medium] * EACH

    embed = TextEncoder().sentence
    texts = np.stack([np.mean([*map(embed, DESCRIPTIONS[x].split("|"))], axis=0) for x in MEDIA])
    described = functional.normalize(torch.tensor(texts))
    x = torch.tensor(np.stack(images, dtype=np.float32))
    y, centre = torch.tensor([MEDIA.index(medium) for medium in media]), x.mean(dim=0)
    scale = torch.ones((), requires_grad=True)  # in hundreds, as the encoder's own is 113
    change, bias = (torch.zeros(size, requires_grad=True) for size in (texts.shape, len(MEDIA)))

    weights = torch.tensor([1.0 if medium == "photo" else RARE for medium in MEDIA])

    def vectors() -> torch.Tensor:
        return 100 * scale * described + change

    def loss() -> torch.Tensor:
        logits = (x - centre) @ vectors().T + bias
        return functional.cross_entropy(logits, y, weights) + DECAY * change.square().sum()

    minimise([scale, change, bias], loss, 300)
    return Media(vectors().detach().numpy(), (bias - vectors() @ centre).detach().numpy())


def _medium(photo: Photo) -> str:
    found = (x for x, pattern in CAPTIONED.items() if re.search(pattern, photo.captions[0]))
    return "photo" if photo.is_coco else next(found, "photo")
