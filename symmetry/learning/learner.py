"""What training needs to know of a scorer, and the parts that scorers are built from."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn.functional import max_pool2d

# From batches of rows, and how many rows they hold, to the (rows, parts, width) features of all.
FrozenModel = Callable[[Iterator[Tensor], int], Tensor]


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """How to train a scorer. The steps follow the rows, between two bounds.

    It is tried on held-out rows so many times as it has `checks`. `whitened` picks the optimizer.
    """

    epochs: float
    batch: int
    learning_rate: float
    min_steps: int = 60
    max_steps: int = 10**9
    draws: int = 1
    weight_decay: float = 0.01
    checks: int = 8
    whitened: bool = False
    stop_early: bool = True
    max_scored_draws: int = 31

    def steps(self, rows: int, batch: int) -> float:
        return min(max(self.epochs * rows / batch, self.min_steps), self.max_steps)

    def shortened(self, share: float) -> "Recipe":
        """With that share of the steps, and two checks."""
        least, most = (math.ceil(share * steps) for steps in (self.min_steps, self.max_steps))
        return replace(self, epochs=share * self.epochs, min_steps=least, max_steps=most, checks=2)


PAPER_RECIPE = Recipe(
    epochs=20, batch=64, learning_rate=1e-3, min_steps=8, stop_early=False, max_scored_draws=1
)


@dataclass(frozen=True)
class Learner:
    """A scorer's inputs, each with one line per row, and how to build and train it.

    `build()` returns a module that maps a batch of the inputs and its (rows, poses, ...) group
    elements to (rows, poses) logits that the pose is the stored one. A frozen, costly first
    stage goes in `encode(index, elements)`: the module then gets its output in place of the
    elements, and training keeps one set of draws per row, so that it runs only once. Each
    linear layer must meet all the batch's rows at once and in order, so that fits can be stacked.

    `rigid` is a further scorer, too small to learn rows by heart, that is trained only for `bits`.
    """

    inputs: tuple[Tensor, ...]
    build: Callable[[], nn.Module]
    recipe: Recipe
    encode: Callable[[Tensor, Tensor], Tensor] | None = None
    rigid: "Learner | None" = None


def mlp(*widths: int) -> nn.Sequential:
    """Linear layers with a SiLU between each two."""
    layers: list[nn.Module] = []
    for inputs, outputs in pairwise(widths):
        layers += [nn.Linear(inputs, outputs), nn.SiLU()]
    return nn.Sequential(*layers[:-1])


def standardized(values: Tensor, mask: Tensor | None = None) -> Tensor:
    """Each feature (last axis) with mean 0 and spread about 1 over the unmasked entries."""
    seen = values.flatten(0, -2) if mask is None else values[mask]
    spread, mean = torch.std_mean(seen[:: 1 + len(seen) // 20_000], 0, correction=0)
    return ((values - mean) / (spread + 0.05)).clamp_(-5, 5)


def pose_features(vectors: Tensor) -> Tensor:
    """Components, and their logarithms, which show at once how near a vector is to an axis."""
    return torch.cat([vectors, (vectors.square() + 1e-3).log_().mul_(0.4).add_(0.8)], -1)


def largest(hidden: Tensor) -> Tensor:
    """(rows, poses, width) from (rows, poses, tokens, width), ten times as fast as `max`."""
    return max_pool2d(hidden.permute(0, 3, 1, 2), (1, hidden.shape[2]))[..., 0].mT
