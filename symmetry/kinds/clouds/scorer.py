"""The default scorer for molecules, crystals and point clouds."""

from functools import partial

import torch
from torch import Tensor, nn
from torch.nn.functional import silu

from ...groups.base import turn
from ...learning.learner import Learner, Recipe, mlp, pose_features
from .geometry.tokens import Tokens
from .rigid import rigid_learner

EFFORTS = {
    "quick": (32, Recipe(epochs=4, batch=64, learning_rate=1e-2, max_steps=160)),
    "standard": (64, Recipe(epochs=12, batch=64, learning_rate=8e-3, min_steps=200)),
    "thorough": (128, Recipe(epochs=30, batch=128, learning_rate=4e-3, min_steps=600, draws=3)),
}


def cloud_learner(tokens: Tokens, effort: str) -> Learner:
    width, recipe = EFFORTS[effort]
    rigid = rigid_learner(tokens, effort)
    return Learner(tokens, partial(CloudScorer, tokens, width), recipe, rigid=rigid)


class CloudScorer(nn.Module):
    """A network on each token, pooled, then a head that also sees the row's summary."""

    def __init__(self, tokens: Tokens, width: int) -> None:
        super().__init__()
        self.pose = nn.Linear(6 * tokens.vectors.shape[2], width, bias=False)
        self.shape = nn.Linear(tokens.numbers.shape[2], width)
        self.mix = nn.Linear(width, width)
        summary = 6 * tokens.summary_vectors.shape[1] + tokens.summary_numbers.shape[1]
        self.head = mlp(2 * width + summary, width, 1)

    def forward(self, *batch: Tensor) -> Tensor:
        vectors, numbers, mask, summary_vectors, summary_numbers, elements = batch
        rows, poses = elements.shape[:2]
        turned = turn(vectors.flatten(1, 2), elements).reshape(rows, poses, mask.shape[1], -1)
        hidden = silu(self.pose(pose_features(turned)) + self.shape(numbers)[:, None])
        hidden = silu(self.mix(hidden)) * mask[:, None, :, None]
        pooled = [hidden.sum(2) / mask.sum(1)[:, None, None], hidden.max(2).values]
        summary = pose_features(turn(summary_vectors, elements).flatten(2))
        fixed = summary_numbers[:, None].expand(-1, poses, -1)
        return self.head(torch.cat([*pooled, summary, fixed], 2))[..., 0]
