"""A scorer that sees a row as a rigid body: a few learned directions, and nothing else."""

from functools import partial

from torch import Tensor, nn
from torch.nn.functional import normalize

from ...groups.base import turn
from ...learning.learner import Learner, Recipe, mlp
from .geometry.tokens import Tokens

# At this rate the loss is erratic until the rate has fallen, so training never stops early.
_recipe = partial(Recipe, batch=64, learning_rate=0.12, draws=7, stop_early=False)
# Each costs over half of the default scorer's training. A quick audit has no time for it.
_RECIPES = {
    "standard": _recipe(epochs=7, min_steps=24, max_steps=400),
    "thorough": _recipe(epochs=15, min_steps=300, max_steps=2000),
}
_DIRECTIONS, _WIDTH = 4, 32


def rigid_learner(tokens: Tokens, effort: str) -> Learner | None:
    recipe = _RECIPES.get(effort)
    return None if recipe is None else Learner(tokens[:3], partial(RigidScorer, tokens), recipe)


class RigidScorer(nn.Module):
    """Each direction is a sum of the tokens' vectors, weighted by what does not turn."""

    def __init__(self, tokens: Tokens) -> None:
        super().__init__()
        self.weigh = mlp(tokens.numbers.shape[2], _WIDTH, tokens.vectors.shape[2] * _DIRECTIONS)
        self.head = mlp(3 * _DIRECTIONS, _WIDTH, 1)

    def forward(self, vectors: Tensor, numbers: Tensor, mask: Tensor, elements: Tensor) -> Tensor:
        weights = (self.weigh(numbers) * mask[..., None]).view(len(mask), -1, _DIRECTIONS)
        directions = normalize(weights.mT @ vectors.flatten(1, 2), dim=2)
        return self.head(turn(directions, elements).flatten(2))[..., 0]
