"""Measuring m and its p-value. Verdicts are drawn from these figures elsewhere."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.special import expit

from ...kinds.preparing import Prepared
from ...kinds.rows import Rows
from ...learning.cores import on_cores
from ...learning.learner import Learner
from ...learning.progress import Progress, silent
from ...learning.scoring import Discrimination, Scorer
from ...learning.training import Course, fit_together
from ...stats.ids import Ids, numbered
from ...stats.intervals import accuracy_interval
from ...stats.levels import corrected
from ...stats.pvalues import sum_p_value
from ...stats.seeds import Seed
from ...stats.splits import Split, make_splits
from .moments import moment_p_value

_POSES_IN_ALL, _MIN_DRAWS = 8000, 7
# The learned test sees only the held-out rows, so a faint bias is left to the moment test.
_LEARNED_SHARE = 0.3
# No verdict or policy looks below this, so the moment test could add nothing.
_SETTLED_P = 1e-5


@dataclass(frozen=True)
class Experiment:
    """Rows with their units and clusters, and the learner to try on them.

    Where `units` are single rows for want of real ones, `runs` numbers the real ones.
    """

    rows: Rows
    learner: Learner
    units: Ids
    clusters: Ids | None = None
    paired: bool = True
    runs: Ids | None = None
    stated: bool = False

    @classmethod
    def of(
        cls, prepared: Prepared, rows: Rows, learner: Learner, owners: Ids | None = None
    ) -> Self:
        """`owners` are the rows of the sample that `rows` were taken from; by default all."""
        index = slice(None) if owners is None else owners
        clusters, runs = (
            None if ids is None else ids[index] for ids in (prepared.clusters, prepared.units.runs)
        )
        ids = numbered(prepared.units.ids[index])
        return cls(rows, learner, ids, clusters, runs=runs, stated=prepared.units.stated)

    @property
    def independent(self) -> int:
        """A run that was only found can pass through every pose, as a spinning molecule does."""
        return len(np.unique(self.runs if self.stated and self.runs is not None else self.units))


@dataclass(frozen=True)
class Fold:
    split: Split
    scorer: Scorer


@dataclass(frozen=True)
class Measurement:
    """`index`, `accuracy` and `logits` (the stored pose first) have one line per held-out row."""

    m: float
    low: float
    high: float
    p_value: float
    index: Ids
    accuracy: NDArray[np.float64]
    logits: NDArray[np.float32]
    folds: list[Fold]

    @property
    def cross_fitted(self) -> bool:
        return len(self.folds) > 1


@dataclass(frozen=True)
class Attempt:
    """One run of an experiment. `poses` replace the stored poses."""

    experiment: Experiment
    seed: Seed
    poses: torch.Tensor | None = None


def measure(experiment: Experiment, seed: Seed, progress: Progress) -> Measurement:
    return measure_together([Attempt(experiment, seed)], progress)[0]


def measure_together(attempts: Sequence[Attempt], progress: Progress) -> list[Measurement]:
    """The learned test and the moment test, each given a share of the level."""

    def with_moments(attempt: Attempt, learned: Measurement, _: Progress) -> Measurement:
        p_value = corrected(learned.p_value, _LEARNED_SHARE)
        if p_value > _SETTLED_P:
            p_value = min(p_value, measure_moments(attempt.experiment, attempt.seed))
        return replace(learned, p_value=p_value)

    pairs = zip(attempts, measure_learned(attempts, progress), strict=True)
    return _on_cores([partial(with_moments, *pair) for pair in pairs], attempts)


def _on_cores(
    jobs: Sequence[Callable[[Progress], Measurement]], attempts: Sequence[Attempt]
) -> list[Measurement]:
    if not attempts:
        return []
    rows = attempts[0].experiment.rows
    return on_cores(jobs, rows.device, silent, rows.group)


def measure_moments(experiment: Experiment, seed: Seed) -> float:
    p_value = moment_p_value(experiment.rows, experiment.units, seed / "moments")
    return corrected(p_value, 1 - _LEARNED_SHARE)


def measure_learned(attempts: Sequence[Attempt], progress: Progress) -> list[Measurement]:
    """Train and score on disjoint units. All folds of all attempts train side by side."""
    plans = list(map(_Plan, attempts))
    scorers = iter(fit_together([course for plan in plans for course in plan.courses], progress))
    jobs = [partial(p.scored, [Fold(split, next(scorers)) for split in p.splits]) for p in plans]
    return _on_cores(jobs, attempts)


class _Plan:
    """An attempt's splits, what to train on each, and how to score the outcome."""

    def __init__(self, attempt: Attempt) -> None:
        self.experiment, seed = attempt.experiment, attempt.seed
        rows, units = self.experiment.rows, self.experiment.units
        self.generator = (seed / "poses").on(rows.device)
        self.problem = taught = Discrimination(self.experiment.learner, rows.group, attempt.poses)
        self.moved = (seed / "halves").numpy().permutation(units.max() + 1)[units] % 2 == 1
        if not self.experiment.paired:
            drawn = rows.group.draw(len(rows), self.generator)
            taught = _halved(self.problem, self._on_device(self.moved), drawn)
        self.splits = make_splits(units, seed / "split")
        self.courses = [
            Course(taught, self._on_device(each.train), self._on_device(each.check), seed / number)
            for number, each in enumerate(self.splits)
        ]

    def _on_device(self, values: NDArray) -> torch.Tensor:
        return torch.as_tensor(values, device=self.experiment.rows.device)

    def _tested(self, fold: Fold, draws: int) -> tuple[NDArray[np.float32], float]:
        """The held-out rows' logits, and their p-value."""
        test, problem = self._on_device(fold.split.test), self.problem
        # The rows of one unit share their draws, as they share their pose.
        held_out, ids = np.unique(self.experiment.units[fold.split.test], return_inverse=True)
        elements = problem.group.orbits(len(held_out), draws, self.generator)[self._on_device(ids)]
        seen = problem.encoded(test, problem.posed(test, elements))
        logits = fold.scorer.score(test, seen).cpu().numpy()
        return logits, sum_p_value(expit(logits.astype(float)), ids)

    def scored(self, folds: list[Fold], _: Progress) -> Measurement:
        experiment, rows = self.experiment, self.experiment.rows
        index = np.concatenate([split.test for split in self.splits])
        draws = max(_POSES_IN_ALL // len(index), _MIN_DRAWS)
        draws = min(draws, experiment.learner.recipe.max_scored_draws)
        tables, p_values = zip(*(self._tested(fold, draws) for fold in folds), strict=True)
        logits = np.concatenate(tables)
        # A whole orbit includes the identity, which a uniform draw also hits.
        drawn = logits if rows.group.whole(rows.device) is not None else logits[:, 1:]
        as_stored, as_drawn = logits[:, 0] > 0, (drawn <= 0).mean(1)
        accuracy = (as_stored + as_drawn) / 2
        if not experiment.paired:
            accuracy = np.where(self.moved[index], as_drawn, as_stored)
        sets = (experiment.units, experiment.clusters)
        groupings = [ids[index] for ids in sets if ids is not None]
        m, low, high = accuracy_interval(accuracy, groupings, len(folds) > 1, rows.ceiling)
        p_value = corrected(min(p_values), 1 / len(folds))
        return Measurement(m, low, high, p_value, index, accuracy, logits, folds)


def _halved(problem: Discrimination, moved: torch.Tensor, drawn: torch.Tensor) -> Discrimination:
    """The paper's protocol: half the rows get one fixed transform each, and the rest none."""
    poses = problem.poses
    if poses is None:
        poses = problem.group.identity(moved.device).expand_as(drawn)
    poses = poses.clone()
    poses[moved] = drawn[moved]
    return replace(problem, poses=poses, moved=moved)
