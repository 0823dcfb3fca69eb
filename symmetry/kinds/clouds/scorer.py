"""The default scorer for molecules, crystals and point clouds."""

from functools import partial

import torch
from torch import Tensor, nn
from torch.nn.functional import silu

from ...learning.learner import Learner, Recipe, largest, mlp
from .geometry.tokens import MAX_TOKENS, Tokens
from .rigid import rigid_learner

_recipe = partial(Recipe, whitened=True, learning_rate=3e-2, checks=4)
EFFORTS = {
    "quick": (36, _recipe(epochs=1.5, batch=64, min_steps=48, max_steps=80, checks=3)),
    "standard": (48, _recipe(epochs=2, batch=96, min_steps=48, draws=2)),
    "thorough": (
        128,
        _recipe(epochs=8, batch=128, learning_rate=1e-2, min_steps=200, draws=3, checks=8),
    ),
}
# Of each vector: its components, their squares, products and logarithms.
_FEATURES = 12
# The logarithm shows at once whether a vector lies within a degree of a coordinate plane.
_NEAR_PLANE = 3e-4


def cloud_learner(tokens: Tokens, effort: str) -> Learner:
    width, recipe = EFFORTS[effort]
    # Half of the tokens teach nearly all that the whole would: m falls by about 0.002.
    taught = MAX_TOKENS if effort == "thorough" else MAX_TOKENS // 2
    rigid = rigid_learner(tokens, effort)
    return Learner(tokens, partial(CloudScorer, tokens, width, taught), recipe, rigid=rigid)


def _posed(vectors: Tensor, elements: Tensor) -> Tensor:
    """(rows, poses, tokens, features) of (rows, tokens, n, 3) vectors.

    Squares and products are the same for either sign of an axis, which was left to chance.
    """
    (rows, tokens, count, _), poses = vectors.shape, elements.shape[1]
    turned = (elements.flatten(1, 2) @ vectors.flatten(1, 2).mT).view(rows, poses, 3, tokens, count)
    # Each feature lies in one long run, which is several times as quick to fill.
    features = vectors.new_empty(_FEATURES // 3, 3, count, rows, poses, tokens)
    components, squares, products, logarithms = features
    components.copy_(turned.permute(2, 4, 0, 1, 3))
    torch.mul(components, components, out=squares)
    torch.mul(components, components.roll(1, 0), out=products).mul_(2)
    torch.add(squares, _NEAR_PLANE, out=logarithms).log_().mul_(0.4).add_(0.8)
    squares.mul_(2).sub_(2 / 3)
    return features.flatten(0, 2).permute(1, 2, 3, 0)


class CloudScorer(nn.Module):
    """A network on each token, pooled, then a head that also sees the row's summary."""

    def __init__(self, tokens: Tokens, width: int, taught: int) -> None:
        """It trains on the first `taught` tokens of a row, which are in random order."""
        super().__init__()
        self.taught = taught
        self.pose = nn.Linear(_FEATURES * tokens.vectors.shape[2], width, bias=False)
        self.shape = nn.Linear(tokens.numbers.shape[2], width)
        self.mix = nn.Linear(width, pooled := 2 * width // 3)
        summary = _FEATURES * tokens.summary_vectors.shape[1] + tokens.summary_numbers.shape[1]
        self.head = mlp(2 * pooled + summary, 2 * pooled, 1)

    def forward(self, *batch: Tensor) -> Tensor:
        vectors, numbers, mask, summary_vectors, summary_numbers, elements = batch
        if self.training:
            vectors, numbers, mask = (part[:, : self.taught] for part in (vectors, numbers, mask))
        hidden = silu(self.pose(_posed(vectors, elements)) + self.shape(numbers)[:, None])
        hidden = silu(self.mix(hidden)) * mask[:, None, :, None]
        pooled = [hidden.sum(2) / mask.sum(1)[:, None, None], largest(hidden)]
        summary = _posed(summary_vectors[:, None], elements)[:, :, 0]
        fixed = summary_numbers[:, None].expand(-1, elements.shape[1], -1)
        return self.head(torch.cat([*pooled, summary, fixed], 2))[..., 0]
