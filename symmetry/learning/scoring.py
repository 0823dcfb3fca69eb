"""A network that tells stored poses from drawn ones, and what it is asked to learn."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.functional import softplus

from ..groups.base import Group
from ..stats.seeds import Seed
from .devices import halving
from .learner import Learner

# Poses, in training batches, which follow how costly a row is. A CPU is quickest within its cache.
_SCORED_AT_ONCE = {"cpu": 6, "cuda": 512}


@dataclass(frozen=True)
class Discrimination:
    """What to learn. `poses` replace the stored poses, to plant an alignment.

    With `moved`, as in the paper, each row is seen in its one pose and labelled by this flag.
    """

    learner: Learner
    group: Group
    poses: Tensor | None = None
    moved: Tensor | None = None

    def posed(self, index: Tensor, elements: Tensor) -> Tensor:
        if self.poses is None:
            return elements
        return self.group.compose(elements, self.poses[index, None])

    def encoded(self, index: Tensor, elements: Tensor) -> Tensor:
        return elements if self.learner.encode is None else self.learner.encode(index, elements)

    def orbits(self, index: Tensor, draws: int, generator: torch.Generator) -> Tensor:
        """The elements under which training sees the rows, encoded."""
        orbits = self.posed(index, self.group.orbits(len(index), draws, generator))
        return self.encoded(index, orbits if self.moved is None else orbits[:, :1])


class Scorer:
    """A network with its inputs. A positive logit means "stored"."""

    def __init__(self, problem: Discrimination, seed: Seed) -> None:
        self.problem = problem
        self.device = problem.learner.inputs[0].device
        self.network = initialized(problem.learner.build(), seed).to(self.device).eval()
        self.over_orbit = problem.moved is None and problem.group.whole(self.device) is not None

    def logits(self, index: Tensor, elements: Tensor) -> Tensor:
        batch = (part.index_select(0, index) for part in self.problem.learner.inputs)
        logits = self.network(*batch, elements)
        if self.over_orbit:
            # The whole orbit is the same whichever of its poses was stored, so this leaks nothing.
            return logits.log_softmax(1) + math.log(logits.shape[1])
        return logits

    def loss(self, index: Tensor, logits: Tensor) -> Tensor:
        if (moved := self.problem.moved) is not None:
            return softplus(logits[:, 0] * (2 * moved[index] - 1)).mean()
        if self.over_orbit:
            return -logits[:, 0].mean()
        return (softplus(-logits[:, 0]).mean() + softplus(logits[:, 1:]).mean()) / 2

    def loss_bounds(self, poses: int) -> tuple[float, float]:
        """The loss of a scorer that is always right, and of one that guesses."""
        return (-math.log(poses), 0.0) if self.over_orbit else (0.0, math.log(2))

    @torch.no_grad()
    def score(self, index: Tensor, elements: Tensor) -> Tensor:
        """(rows, poses) logits for any number of rows. A row with a NaN or infinity gets zeros."""

        def in_batches(batch: int) -> Tensor:
            pairs = zip(index.split(batch), elements.split(batch), strict=True)
            return torch.cat([self.logits(*pair) for pair in pairs])

        poses = _SCORED_AT_ONCE[self.device.type] * self.problem.learner.recipe.batch
        logits = halving(max(1, poses // elements.shape[1]), in_batches)
        return logits.where(logits.isfinite().all(1, keepdim=True), 0)


@torch.no_grad()
def initialized(network: nn.Module, seed: Seed) -> nn.Module:
    """Redraw the trainable weights from `seed`, since torch's layers use the global generator."""
    generator = seed.on("cpu")
    for name, weight in network.named_parameters():
        if weight.requires_grad and weight.ndim > 1:
            weight.normal_(0, weight[0].numel() ** -0.5, generator=generator)
        elif weight.requires_grad and name.endswith("bias"):
            weight.zero_()
    return network
