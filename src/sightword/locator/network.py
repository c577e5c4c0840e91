"""The locator in PyTorch. No weight belongs to a class: a label comes in as its text embedding.

The evidence is of two kinds. The encoder's own matches of a label with regions and patches hold
for any word. Learned matches are sharper, for words near those that training had.
"""

from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from sightword.encoder.convert import WIDTH
from sightword.encoder.windows import GRID, SCALES, window_mask, windows
from sightword.layers import Linear, RegionInput
from sightword.locator.blocks import Block, Dense, cell_centres, position_waves

PATCHES = GRID * GRID
AXES = 192  # of the labels' space, in which patches are matched: a quarter of the cost
QUERY = 128
TRAITS = 3
FAMILIAR = 768  # names that training had many examples of
# What learned matches count for with any other. They are surer than they should be of a label that
# only resembles a familiar one, as a bear does a teddy bear.
WARY = 0.4
GAIN = 50  # brings a region's match to about unit spread
BY_SCALE = list(pairwise(accumulate((count**2 for _, count in SCALES), initial=0)))


@dataclass(frozen=True)
class Shape:
    width: int = 192
    shared: int = 2  # blocks that presence and boxes both read
    deep: int = 2  # more that boxes read, once for a picture
    narrow: int = 64
    each: int = 2  # narrow blocks that run once for each label


class Asked(NamedTuple):
    """Labels [labels, ...] as the network reads them, which is the same for every picture."""

    vectors: Tensor
    axes: Tensor
    traits: Tensor
    queries: Tensor


class Seen(NamedTuple):
    """Pictures [batch, ...], likewise the same for every label."""

    regions: Tensor
    patches: Tensor  # along the labels' axes
    tokens: Tensor


class Locator(nn.Module):
    centre: Tensor
    spread: Tensor
    cells: Tensor

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        width, narrow = shape.width, shape.narrow
        self.register_buffer("centre", torch.zeros(WIDTH))  # that the vocabulary's vectors lack
        self.axes, self.view = Dense(WIDTH, AXES), Linear(WIDTH, AXES)  # not trained
        self.query = Dense(WIDTH, QUERY)
        self.patches, self.regions = (RegionInput(WIDTH, width, x) for x in (0, 0.1))
        places = [position_waves(width), 0.3 * torch.randn(len(windows()), width)]
        self.places = nn.Parameter(torch.cat(places))
        self.shared = nn.Sequential(*(Block(width, local=False) for _ in range(shape.shared)))

        self.keys = nn.Sequential(nn.LayerNorm(width), Linear(width, QUERY))
        self.gates = nn.Sequential(nn.LayerNorm(width), Dense(width, 4))
        self.prior = Dense(QUERY, 2)
        evidence = 2 * len(SCALES) + 5 + TRAITS + 2 + 2
        self.weigh = nn.Sequential(Dense(evidence, 48), nn.ReLU(), Dense(48, 1))

        self.deep = nn.Sequential(*(Block(width) for _ in range(shape.deep)), nn.LayerNorm(width))
        self.guide, self.box_keys = Linear(width, narrow), Linear(width, QUERY)
        self.from_learned = Linear(QUERY, narrow)
        self.from_matches = Dense(1 + len(SCALES), narrow)
        self.each = nn.Sequential(*(Block(narrow) for _ in range(shape.each)))
        self.draw = nn.Sequential(nn.LayerNorm(narrow), Dense(narrow, 5))
        self.familiar = Dense(WIDTH, FAMILIAR)  # not trained
        # [regions, patches * scales]: a patch gets the mean of each scale's windows over it.
        masks = torch.from_numpy(window_mask()).float()
        spread = torch.zeros(len(masks), PATCHES, len(SCALES))
        for scale, (start, end) in enumerate(BY_SCALE):
            spread[start:end, :, scale] = masks[start:end] / masks[start:end].sum(dim=0)
        self.register_buffer("spread", spread.flatten(1), persistent=False)
        self.register_buffer("cells", cell_centres().repeat(1, 2), persistent=False)

    def ask(self, vectors: Tensor) -> Asked:
        """`vectors` [labels, width] are text embeddings less the `centre`."""
        length = vectors.square().sum(dim=-1, keepdim=True).sqrt()
        usual = vectors @ torch.stack([10 * self.centre, GAIN * self.regions.centre], dim=1)
        traits = torch.cat([8 * length - 4, usual], dim=1)  # how vague, and how often matched
        return Asked(vectors, self.axes(vectors), traits, self.query(10 * vectors / length))

    def ask_warily(self, vectors: Tensor) -> Asked:
        """`ask`, once training is over."""
        asked, nearest = self.ask(vectors), self.familiar(functional.normalize(vectors)).amax(dim=1)
        trust = WARY + (1 - WARY) * (10 * nearest - 8).clamp(0, 1)  # whole from a cosine of 0.9
        return asked._replace(queries=asked.queries * trust[:, None])

    def see(self, patches: Tensor, regions: Tensor) -> Seen:
        tokens = torch.cat([self.patches(patches), self.regions(regions)], dim=1) + self.places
        centred = GAIN * (regions - self.regions.centre)
        return Seen(centred, self.view(patches - self.patches.centre), self.shared(tokens))

    def presence(self, seen: Seen, asked: Asked) -> Tensor:
        """Logits [batch, labels]. A label costs only its matches, so thousands may be asked."""
        gates = self.gates(seen.tokens).transpose(1, 2)
        gain, bias = 1 + gates[:, :1], 2 * gates[:, 1:2]
        patches = (asked.axes @ seen.patches.mT) * gain[..., :PATCHES] + bias[..., :PATCHES]
        regions = asked.vectors @ seen.regions.mT + bias[..., PATCHES:]
        learned = asked.queries @ self.keys(seen.tokens).mT / QUERY**0.5
        scales = [regions[..., start:end] for start, end in BY_SCALE]
        matches = [
            *(x.amax(dim=-1) for x in scales),
            *(x.mean(dim=-1) for x in scales),
            _soft_maximum(patches),
            patches.amax(dim=-1),
            _soft_maximum(learned[..., :PATCHES] + patches),
            _soft_maximum(learned[..., PATCHES:] + regions),
            learned[..., PATCHES],
        ]
        pooled = torch.stack(matches, dim=-1)
        label = torch.cat([asked.traits, self.prior(asked.queries)], dim=1)
        picture = gates[:, None, 2:, PATCHES]
        context = (x.expand(*pooled.shape[:2], -1) for x in (label[None], picture))
        weighed = self.weigh(torch.cat([pooled, *context], dim=-1))[..., 0]
        return weighed + 0.5 * (matches[-3] + matches[-2]) - 8

    def boxes(self, seen: Seen, asked: Asked, pictures: Tensor) -> tuple[Tensor, Tensor]:
        """Each label in one of the `pictures`. Every patch draws a box, [labels, patches, 4] in
        0..1, and gives the logit that this box has an IoU of a half with one such thing.
        """
        tokens = self.deep(seen.tokens[:, :PATCHES])
        by_patch = seen.patches[pictures] @ asked.axes[..., None]
        by_window = (seen.regions[pictures] @ asked.vectors[..., None])[..., 0] @ self.spread
        matches = torch.cat([by_patch, by_window.reshape(-1, PATCHES, len(SCALES))], dim=-1)
        learned = self.box_keys(tokens)[pictures] * asked.queries[:, None]
        x = self.guide(tokens)[pictures] + self.from_matches(matches) + self.from_learned(learned)
        drawn = self.draw(self.each(x)).float()
        # To each side. A small thing may lie half a patch off the nearest centre.
        reach = 1.1 * functional.sigmoid(drawn[..., :4] - 1.5) - 0.5 / GRID
        return self.cells + torch.cat([-reach[..., :2], reach[..., 2:]], dim=-1), drawn[..., 4] - 2

    def score(
        self,
        patches: Tensor,
        regions: Tensor,
        vectors: Tensor,
        axes: Tensor,
        traits: Tensor,
        queries: Tensor,
    ) -> Tensor:
        """`presence` for one picture, as a chance."""
        asked = Asked(vectors, axes, traits, queries)
        return self.presence(self.see(patches, regions), asked)[0].sigmoid()

    def locate(self, patches: Tensor, regions: Tensor, vectors: Tensor) -> tuple[Tensor, Tensor]:
        """`boxes` for one picture, with chances."""
        only = torch.zeros(1, dtype=torch.long)
        boxes, logits = self.boxes(self.see(patches, regions), self.ask_warily(vectors), only)
        return boxes.clamp(0, 1), logits.sigmoid()


def _soft_maximum(x: Tensor) -> Tensor:
    """`logsumexp`, in operators that ONNX Runtime has quick kernels for."""
    return (x.float().clamp(max=60).exp().mean(dim=-1) + 1e-12).log()
