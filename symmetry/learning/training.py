"""Training a scorer to tell stored poses from drawn ones."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.functional import softplus

from ..groups.base import Group
from ..stats.seeds import Seed, uniform
from .devices import halving, replayed
from .learner import Learner
from .optimizer import FlatAdam
from .progress import Progress

_CHECKS = 8
_PATIENCE = 3
_VALIDATION_DRAWS = 3
_SCORED_AT_ONCE = {"cpu": 1024, "cuda": 32768}
# Beyond this many steps an epoch, the batch grows with the rows instead.
_STEPS_PER_EPOCH = 256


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
        self.network = initialized(problem.learner.build(), seed).to(self.device)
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

    @torch.no_grad()
    def score(self, index: Tensor, elements: Tensor) -> Tensor:
        """(rows, poses) logits for any number of rows. A row with a NaN or infinity gets zeros."""

        def in_batches(batch: int) -> Tensor:
            pairs = zip(index.split(batch), elements.split(batch), strict=True)
            return torch.cat([self.logits(*pair) for pair in pairs])

        batch = max(1, _SCORED_AT_ONCE[self.device.type] // elements.shape[1])
        logits = halving(batch, in_batches)
        return logits.where(logits.isfinite().all(1, keepdim=True), 0)


def fit(
    problem: Discrimination, train: Tensor, check: Tensor, seed: Seed, progress: Progress
) -> Scorer:
    """Train on the rows `train`, and keep the weights that do best on the rows `check`."""
    recipe = problem.learner.recipe
    batch = recipe.batch
    if recipe.stop_early:
        batch = max(batch, len(train) // _STEPS_PER_EPOCH)
    return halving(
        min(batch, len(train)), lambda size: _fit(problem, train, check, size, seed, progress)
    )


def _fit(
    problem: Discrimination,
    train: Tensor,
    check: Tensor,
    batch: int,
    seed: Seed,
    progress: Progress,
) -> Scorer:
    recipe = problem.learner.recipe
    scorer = Scorer(problem, seed / "weights")
    generator = (seed / "draws").on(scorer.device)
    steps = min(max(recipe.epochs * len(train) / batch, recipe.min_steps), recipe.max_steps)
    stage = math.ceil(steps / _CHECKS)
    optimizer = FlatAdam(scorer.network, stage * _CHECKS, recipe.learning_rate, recipe.weight_decay)

    def update(index: Tensor, elements: Tensor) -> None:
        optimizer.step(scorer.loss(index, scorer.logits(index, elements)))

    step = replayed(update, scorer.device)
    epochs = math.ceil(stage * _CHECKS * batch / len(train))
    order = uniform(generator, epochs, len(train)).argsort(1).flatten()
    kept = problem.learner.encode and problem.orbits(train, recipe.draws, generator)
    check_elements = problem.orbits(check, _VALIDATION_DRAWS, generator)
    best_loss, best_stage, best_weights = math.inf, 0, optimizer.weights.clone()
    for number, places in enumerate(order.split(stage * batch)[:_CHECKS]):
        index = train[places]
        elements = problem.orbits(index, recipe.draws, generator) if kept is None else kept[places]
        for pair in zip(index.split(batch), elements.split(batch), strict=True):
            step(*pair)
        loss = float(scorer.loss(check, scorer.score(check, check_elements)))
        progress((number + 1) / _CHECKS)
        if loss < best_loss:
            best_loss, best_stage, best_weights = loss, number, optimizer.weights.clone()
        elif recipe.stop_early and number - best_stage >= _PATIENCE:
            break
    optimizer.weights.copy_(best_weights)
    return scorer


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
