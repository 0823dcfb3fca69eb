"""The paper's kind of classifier for clouds, kept as a reference: a plain transformer."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu, pad, scaled_dot_product_attention

from ...groups.base import turn
from ...learning.learner import PAPER_RECIPE, Learner
from .elements import SYMBOLS
from .geometry.blocks import Block, per_row
from .geometry.tokens import View

LAYERS, WIDTH, HEADS = 4, 128, 4
MAX_POINTS = 128


def transformer_learner(blocks: Sequence[Block], view: View) -> Learner:
    length = min(MAX_POINTS, max(block.mask.shape[1] for block in blocks))
    radius = per_row(blocks, lambda block: block.radius).median()

    def describe(block: Block) -> Tensor:
        points = block.positions + block.centroid[:, None] * view.stored_origin
        # Atoms share one length scale; each plain cloud has its own.
        scale = block.radius[:, None, None] if block.species is None else radius
        species = block.mask.long() if block.species is None else block.species
        place = block.place.clamp(max=MAX_POINTS - 1) * view.ordered
        fields = torch.cat([2 * points / scale, torch.stack([block.mask, species, place], 2)], 2)
        return pad(fields, (0, 0, 0, length - fields.shape[1]))

    fields = per_row(blocks, describe, 6)
    inputs = (fields[..., :3], fields[..., 3] > 0, fields[..., 4].long(), fields[..., 5].long())
    return Learner(inputs, Transformer, PAPER_RECIPE)


class Layer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norms = nn.ModuleList(nn.LayerNorm(WIDTH) for _ in range(2))
        self.attend, self.merge = nn.Linear(WIDTH, 3 * WIDTH), nn.Linear(WIDTH, WIDTH)
        self.widen, self.narrow = nn.Linear(WIDTH, 2 * WIDTH), nn.Linear(2 * WIDTH, WIDTH)

    def forward(self, hidden: Tensor, mask: Tensor) -> Tensor:
        heads = self.attend(self.norms[0](hidden)).unflatten(2, (3, HEADS, -1))
        query, key, value = heads.permute(2, 0, 3, 1, 4)
        attended = scaled_dot_product_attention(query, key, value, mask[:, None, None])
        hidden = hidden + 0.5 * self.merge(attended.transpose(1, 2).flatten(2))
        return hidden + 0.5 * self.narrow(gelu(self.widen(self.norms[1](hidden))))


class Transformer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.position = nn.Linear(3, WIDTH)
        self.species = nn.Embedding(len(SYMBOLS), WIDTH)
        self.place = nn.Embedding(MAX_POINTS, WIDTH)
        self.layers = nn.ModuleList(Layer() for _ in range(LAYERS))
        self.head = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 1))

    def forward(
        self, points: Tensor, mask: Tensor, species: Tensor, place: Tensor, elements: Tensor
    ) -> Tensor:
        identity = 4 * (self.species(species) + self.place(place))
        hidden = (self.position(turn(points, elements)) + identity[:, None]).flatten(0, 1)
        mask = mask.repeat_interleave(elements.shape[1], 0)
        for layer in self.layers:
            hidden = layer(hidden, mask)
        pooled = (hidden * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)
        return self.head(pooled).view(elements.shape[:2])
