"""A scorer that sees where a row's points lie within their box, and so tells its top from its side.

The default scorer sees mostly how well a row follows the axes, which a quarter turn leaves alone.
"""

from collections.abc import Sequence
from functools import partial

import torch
from torch import Tensor, nn

from ...groups.base import turn
from ...learning.learner import Learner, Recipe, mlp, pose_features
from .geometry.blocks import Block, per_row, take
from .geometry.tokens import Tokens

# Without this much decay, it is sure of itself on shapes that it has never met.
_recipe = partial(
    Recipe, batch=32, learning_rate=1.2e-2, weight_decay=1, draws=5, whitened=True, stop_early=False
)
_RECIPES = {
    "quick": _recipe(epochs=2, min_steps=60, max_steps=160, checks=3),
    "standard": _recipe(epochs=5, min_steps=100, max_steps=400, checks=4),
    "thorough": _recipe(epochs=10, min_steps=300, max_steps=3000),
}
_MOST_POINTS, _WIDTH = 512, 128
# Along each axis of the box. With more cells, the network learns its rows by heart.
_CELLS, _SLICES = 4, 24
# Of a token's vectors, the one after its three arms.
_SURFACE = 3


def occupancy_learner(blocks: Sequence[Block], tokens: Tokens, effort: str) -> Learner:
    count = min(_MOST_POINTS, max(block.mask.shape[1] for block in blocks))

    def points_of(block: Block) -> Tensor:
        """A shorter row repeats its points, which leaves its box as it is."""
        places = torch.arange(count, device=block.rows.device) % block.mask.sum(1, keepdim=True)
        return take(block.positions, places) / block.radius[:, None, None]

    surfaces = tokens.vectors[:, :, _SURFACE] * tokens.mask[..., None]
    inputs = (per_row(blocks, points_of), surfaces, tokens.summary_vectors, tokens.summary_numbers)
    return Learner(inputs, partial(OccupancyScorer, tokens), _RECIPES[effort])


def _components(vectors: Tensor, elements: Tensor) -> Tensor:
    """As `turn`, but (rows, poses, 3, vectors), which is faster to reduce."""
    return (elements.flatten(1, 2) @ vectors.mT).view(*elements.shape[:3], -1)


def _density(places: Tensor, bins: int) -> Tensor:
    """A histogram of the last axis. Its root, less 1, is 0 for an even spread."""
    counts = places.new_zeros(*places.shape[:-1], bins)
    counts.scatter_add_(-1, places.long(), places.new_ones(1).expand(places.shape))
    return counts.mul_(bins / places.shape[-1]).sqrt_().sub_(1)


class OccupancyScorer(nn.Module):
    def __init__(self, tokens: Tokens) -> None:
        super().__init__()
        summary = 6 * tokens.summary_vectors.shape[1] + tokens.summary_numbers.shape[1]
        self.head = mlp(_CELLS**3 + 3 * (_SLICES + 4) + summary, _WIDTH, _WIDTH // 2, 1)

    def forward(self, *batch: Tensor) -> Tensor:
        points, surfaces, summary_vectors, summary_numbers, elements = batch
        turned = _components(points, elements)
        low, high = turned.amin(3, True), turned.amax(3, True)
        slices = turned.sub_(low).mul_(_SLICES / (high - low + 1e-2))
        x, y, z = (slices * (_CELLS / _SLICES)).floor_().unbind(2)
        normals = _components(surfaces, elements).square_()
        features = [
            _density((x * _CELLS + y) * _CELLS + z, _CELLS**3),
            2 * _density(slices, _SLICES).flatten(2),
            2 * torch.cat([low + 1, high - 1], 2)[..., 0],
            3 * normals.mean(3) - 1,
            (normals + 1e-3).log_().mean(3) + 2,
            pose_features(turn(summary_vectors, elements).flatten(2)),
            summary_numbers[:, None].expand(-1, elements.shape[1], -1),
        ]
        return self.head(torch.cat(features, 2))[..., 0]
