"""Training one model from one seed, and scoring it in its settings."""

import math

import torch
from torch import Tensor, nn

from ..kinds.trial_inputs import Budget
from ..learning.optimizer import FlatAdam
from ..learning.progress import Progress, silent
from ..learning.scoring import initialized
from ..options import Options
from ..sample import Label, Sample
from ..stats.seeds import Seed, uniform
from .problem import TrialProblem
from .results import Run

# Elements drawn per test row from an infinite group. A finite one is used whole.
TEST_DRAWS = 12
_CHECKS = 8
_MAX_EPOCHS = 100
_WEIGHT_DECAY = 0.05


def run_model(
    sample: Sample,
    label: Label,
    options: Options,
    model: str,
    number: int,
    progress: Progress = silent,
) -> Run:
    """Train the plain, augmented or equivariant `model` from the seed `number`, and score it.

    For one `number`, the plain and the augmented model start alike and meet the same batches.
    """
    problem = TrialProblem(sample, label, options)
    seed, budget = Seed(options.seed) / "trial" / number, problem.inputs.budget(options.effort)
    network = build(problem, budget.width, seed / "weights", equivariant=model == "equivariant")
    curve = fit(problem, network, budget, seed, progress, augment=model == "augmented")
    scores = _test(problem, network, model, seed / "test")
    return Run(
        model=model,
        seed=number,
        rows=problem.rows,
        weights=sum(weight.numel() for weight in network.parameters()),
        curve=curve,
        scores={setting: values.tolist() for setting, values in scores.items()},
        groupings=[ids.tolist() for ids in problem.groupings],
    )


def build(problem: TrialProblem, width: int, seed: Seed, *, equivariant: bool) -> nn.Module:
    kind, outputs = problem.goal.kind, problem.goal.values.shape[1]
    network = problem.inputs.network(kind, outputs, width, equivariant=equivariant)
    return initialized(network, seed).to(problem.device)


def fit(
    problem: TrialProblem,
    network: nn.Module,
    budget: Budget,
    seed: Seed,
    progress: Progress,
    *,
    augment: bool,
) -> dict[int, float]:
    """Keep the weights that score best on the validation rows. Returns those scores by step.

    These rows are posed as the training rows are. Choosing among an augmented model's weights on
    stored poses would teach it those poses after all.
    """
    train, goal, device = problem.train, problem.goal, problem.device
    batch = min(budget.batch, len(train))
    stage = math.ceil(min(budget.steps, _MAX_EPOCHS * len(train) / batch) / _CHECKS)
    optimizer = FlatAdam(network, stage * _CHECKS, budget.learning_rate, _WEIGHT_DECAY)
    epochs = math.ceil(stage * _CHECKS * batch / len(train))
    order = train[uniform((seed / "order").on(device), epochs, len(train)).argsort(1)].flatten()
    draws = (seed / "poses").on(device)

    def poses_of(rows: Tensor) -> Tensor:
        return problem.group.draw(len(rows), draws) if augment else _stored(problem, rows)[0]

    check_poses = poses_of(problem.check)[None]
    sign = 1 if goal.kind == "class" else -1
    curve, best, best_weights = {}, -math.inf, optimizer.weights.clone()
    for number, rows in enumerate(order.split(stage * batch)[:_CHECKS], 1):
        for index, elements in zip(rows.split(batch), poses_of(rows).split(batch), strict=True):
            lines, owners = problem.lines(index)
            outputs = network(*problem.inputs.posed(index, elements))
            optimizer.step(goal.loss(outputs, lines, elements[owners]))
        guesses = predict(problem, network, problem.check, check_poses)
        score = float(goal.scores(guesses, *problem.lines(problem.check)).mean())
        if math.isfinite(score):
            curve[number * stage] = score
        if sign * score >= best:
            best, best_weights = sign * score, optimizer.weights.clone()
        progress(number / _CHECKS)
    optimizer.weights.copy_(best_weights)
    return curve


@torch.no_grad()
def predict(problem: TrialProblem, network: nn.Module, rows: Tensor, poses: Tensor) -> Tensor:
    """(poses, lines, components) in the stored frame, for the rows under (poses, rows, d, d)."""
    batch = 4 * problem.inputs.budget("standard").batch

    def guess(index: Tensor, elements: Tensor) -> Tensor:
        outputs = network(*problem.inputs.posed(index, elements))
        return problem.goal.guesses(outputs, elements[problem.lines(index)[1]])

    return torch.stack([torch.cat([*map(guess, rows.split(batch), p.split(batch))]) for p in poses])


def _stored(problem: TrialProblem, rows: Tensor) -> Tensor:
    return problem.group.identity(problem.device).expand(1, len(rows), -1, -1)


def _test(problem: TrialProblem, network: nn.Module, model: str, seed: Seed) -> dict[str, Tensor]:
    rows, group = problem.test, problem.group
    stored = predict(problem, network, rows, _stored(problem, rows))
    guesses = {"equivariant": stored}
    if model != "equivariant":
        poses = group.orbits(len(rows), TEST_DRAWS, seed.on(problem.device)).transpose(0, 1)
        # The identity leads every orbit, but is a fair draw only as part of a whole group.
        is_whole = group.whole(problem.device) is not None
        moved = predict(problem, network, rows, poses if is_whole else poses[1:])
        guesses = {"FF": stored, "FT": moved}
        if model == "augmented":
            guesses = {"TF": stored, "TT": moved, "averaged": moved.mean(0, keepdim=True)}
    return {name: problem.goal.scores(each, *problem.lines(rows)) for name, each in guesses.items()}
