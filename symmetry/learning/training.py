"""Training scorers. Those of one shape train side by side, as one batched network."""

import math
from collections import defaultdict
from collections.abc import Hashable, Sequence
from copy import copy
from dataclasses import dataclass
from functools import partial
from itertools import chain

import torch
from torch import Tensor

from ..stats.seeds import Seed, uniform
from .cores import on_cores
from .devices import halving, replayed
from .optimizer import FlatAdam
from .progress import Progress
from .scoring import Discrimination, Scorer
from .stacking import can_stack, share_weights, stacked
from .whitening import WhitenedAdam

_PATIENCE = 3
# From this share of its steps, a fit stops unless stored poses lead by so many standard errors.
_GIVE_UP_FROM, _LEAST_LEAD = 0.5, 1.0
# A share of the loss of guessing. Further training then moves m in the third decimal.
_NEARLY_PERFECT = 0.1
# From this many rows to check on, one draw for each is enough, and their loss can be trusted.
_MANY_CHECK_ROWS = 256
_CHECK_DRAWS = 3
# Beyond this many steps an epoch, the batch grows with the rows instead.
_STEPS_PER_EPOCH = 256
# So many steps show the optimizer enough to adapt to for the first time.
_FIRST_STEPS = 4
_STEPS_PER_REPORT = 16
# On a CPU, a larger stack leaves the cache, and the other cores idle.
_MOST_STACKED = {"cpu": 3, "cuda": 64}


@dataclass(frozen=True)
class Course:
    """Train on the rows `train`, and keep the weights that do best on the rows `check`."""

    problem: Discrimination
    train: Tensor
    check: Tensor
    seed: Seed

    @property
    def shape(self) -> Hashable:
        """Equal for courses whose steps differ only in their rows, poses and weights."""
        learner, whole = self.problem.learner, self.problem.group.whole(self.train.device)
        shared = map(id, (*learner.inputs, self.problem.moved))
        return learner.build, learner.recipe, *shared, None if whole is None else len(whole)


def fit(
    problem: Discrimination, train: Tensor, check: Tensor, seed: Seed, progress: Progress
) -> Scorer:
    return fit_together([Course(problem, train, check, seed)], progress)[0]


def fit_together(courses: Sequence[Course], progress: Progress) -> list[Scorer]:
    """No scorer learns anything of another's rows: a stack shares only its operations."""
    if not courses:
        return []
    stacks = _stacks(courses)
    jobs = [partial(_fit_within_memory, [courses[place] for place in each]) for each in stacks]
    fitted = on_cores(jobs, courses[0].train.device, progress, courses[0].problem.group)
    scorers = dict(zip(chain(*stacks), chain(*fitted), strict=True))
    return [scorers[place] for place in range(len(courses))]


def _fit_within_memory(stack: Sequence[Course], progress: Progress) -> list[Scorer]:
    recipe, rows = stack[0].problem.learner.recipe, min(len(each.train) for each in stack)
    batch = max(recipe.batch, rows // _STEPS_PER_EPOCH) if recipe.stop_early else recipe.batch
    return halving(min(batch, rows), partial(_fit, stack, progress))


def _stacks(courses: Sequence[Course]) -> list[list[int]]:
    alike = defaultdict(list)
    for place, course in enumerate(courses):
        alike[course.shape].append(place)
    stacks = []
    for places in alike.values():
        first, size = courses[places[0]], 1
        if len(places) > 1 and can_stack(first.problem.learner.build()):
            size = _MOST_STACKED[first.train.device.type]
        stacks += [places[start : start + size] for start in range(0, len(places), size)]
    return stacks


class _Pupil:
    """One course under way: its scorer, its own draws, and its best weights so far."""

    def __init__(self, course: Course, shown: int) -> None:
        self.course, problem = course, course.problem
        self.scorer = Scorer(problem, course.seed / "weights")
        self.trained = [each for each in self.scorer.network.parameters() if each.requires_grad]
        self.generator = (course.seed / "draws").on(self.scorer.device)
        epochs = math.ceil(shown / len(course.train))
        self.order = uniform(self.generator, epochs, len(course.train)).argsort(1).flatten()
        self.kept = problem.learner.encode and self._draws(course.train)
        self.is_trusted = len(course.check) >= _MANY_CHECK_ROWS and problem.moved is None
        draws = 1 if self.is_trusted else _CHECK_DRAWS
        self.checked = problem.orbits(course.check, draws, self.generator)
        self.best_loss, self.best_weights, self.misses = math.inf, self._weights(), 0
        self.is_done = False

    def _draws(self, index: Tensor) -> Tensor:
        problem = self.course.problem
        return problem.orbits(index, problem.learner.recipe.draws, self.generator)

    def _weights(self) -> list[Tensor]:
        return [weight.detach().clone() for weight in self.trained]

    def batches(self, number: int, steps: int, batch: int) -> list[Tensor]:
        """The rows and the elements of a stage, each (steps, batch, ...)."""
        places = self.order[number * steps * batch :][: steps * batch]
        index = self.course.train[places]
        elements = self._draws(index) if self.kept is None else self.kept[places]
        return [part.unflatten(0, (steps, batch)) for part in (index, elements)]

    @property
    def is_nearly_perfect(self) -> bool:
        """If so, only the last stage is left to do, in which the rate falls to zero."""
        best, guessing = self.scorer.loss_bounds(self.checked.shape[1])
        return self.best_loss - best < _NEARLY_PERFECT * (guessing - best)

    def checked_now(self) -> Tensor:
        """The loss on the rows to check on, and by how many standard errors stored poses lead."""
        logits = self.scorer.score(self.course.check, self.checked)
        leads = logits[:, 0] - logits.mean(1)
        lead = leads.sum() / leads.norm().clamp(min=1e-30)
        return torch.stack([self.scorer.loss(self.course.check, logits), lead])

    def note(self, loss: float, lead: float, done: float) -> None:
        self.misses += 1
        if loss < self.best_loss:
            self.best_loss, self.best_weights, self.misses = loss, self._weights(), 0
        is_vain = self.is_trusted and done >= _GIVE_UP_FROM and lead < _LEAST_LEAD
        stop_early = self.course.problem.learner.recipe.stop_early
        self.is_done = stop_early and (is_vain or self.misses >= _PATIENCE)

    def at_its_best(self) -> Scorer:
        for weight, best in zip(self.trained, self.best_weights, strict=True):
            weight.data = best
        return self.scorer


def _fit(courses: Sequence[Course], progress: Progress, batch: int) -> list[Scorer]:
    learner, rows = courses[0].problem.learner, max(len(each.train) for each in courses)
    recipe = learner.recipe
    stage = math.ceil(recipe.steps(rows, batch) / recipe.checks)
    pupils = [_Pupil(course, recipe.checks * stage * batch) for course in courses]
    networks, joint = [pupil.scorer.network for pupil in pupils], copy(pupils[0].scorer)
    if len(pupils) > 1:
        joint.network = stacked(learner.build().to(joint.device), networks)
    optimizer = (WhitenedAdam if recipe.whitened else FlatAdam)(
        joint.network, recipe.checks * stage, recipe.learning_rate, recipe.weight_decay
    )
    if len(pupils) > 1:
        share_weights(joint.network, networks)

    def update(index: Tensor, elements: Tensor) -> None:
        optimizer.step(len(pupils) * joint.loss(index, joint.logits(index, elements)))

    step = replayed(update, joint.device)
    # In a stack, one fit's rows would decide how long another learns, which may score them.
    may_skip = len(pupils) == 1 and recipe.stop_early and pupils[0].is_trusted
    for number in range(recipe.checks):
        if may_skip and pupils[0].is_nearly_perfect and number < recipe.checks - 1:
            optimizer.skip(stage)
            continue
        parts = zip(*(pupil.batches(number, stage, batch) for pupil in pupils), strict=True)
        joint.network.train()
        for place, pair in enumerate(zip(*(torch.cat(part, 1) for part in parts), strict=True)):
            if place == (0 if number else _FIRST_STEPS):
                optimizer.adapt()
            step(*pair)
            if place % _STEPS_PER_REPORT == 0:
                progress((number + place / stage) / recipe.checks)
        joint.network.eval()
        learning = [pupil for pupil in pupils if not pupil.is_done]
        figures = torch.stack([pupil.checked_now() for pupil in learning]).tolist()
        for pupil, (loss, lead) in zip(learning, figures, strict=True):
            pupil.note(loss, lead, (number + 1) / recipe.checks)
        progress((number + 1) / recipe.checks)
        if all(pupil.is_done for pupil in pupils):
            break
    return [pupil.at_its_best() for pupil in pupils]
