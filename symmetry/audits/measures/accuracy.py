"""Measuring m and its p-value. Verdicts are drawn from these figures elsewhere."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.special import expit

from ...kinds.preparing import Prepared
from ...kinds.rows import Rows
from ...learning.learner import Learner
from ...learning.progress import Progress, share
from ...learning.training import Discrimination, Scorer, fit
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


def measure(experiment: Experiment, seed: Seed, progress: Progress) -> Measurement:
    """The learned test and the moment test, each given a share of the level."""
    learned = measure_learned(experiment, seed, progress)
    p_value = corrected(learned.p_value, _LEARNED_SHARE)
    if p_value > _SETTLED_P:
        p_value = min(p_value, measure_moments(experiment, seed))
    return replace(learned, p_value=p_value)


def measure_moments(experiment: Experiment, seed: Seed) -> float:
    p_value = moment_p_value(experiment.rows, experiment.units, seed / "moments")
    return corrected(p_value, 1 - _LEARNED_SHARE)


def measure_learned(
    experiment: Experiment, seed: Seed, progress: Progress, poses: torch.Tensor | None = None
) -> Measurement:
    """Train and score on disjoint units. `poses` replace the stored poses."""
    rows, units = experiment.rows, experiment.units
    generator = (seed / "poses").on(rows.device)

    def on_device(values: NDArray) -> torch.Tensor:
        return torch.as_tensor(values, device=rows.device)

    problem = scored = Discrimination(experiment.learner, rows.group, poses)
    moved = (seed / "halves").numpy().permutation(units.max() + 1)[units] % 2 == 1
    if not experiment.paired:
        problem = _halved(scored, on_device(moved), rows.group.draw(len(rows), generator))

    splits = make_splits(units, seed / "split")
    index = np.concatenate([split.test for split in splits])
    draws = max(_POSES_IN_ALL // len(index), _MIN_DRAWS)
    draws = min(draws, experiment.learner.recipe.max_scored_draws)
    folds, tables, p_values = [], [], []
    for number, split in enumerate(splits):
        step = share(progress, number, len(splits))
        scorer = fit(problem, on_device(split.train), on_device(split.check), seed / number, step)
        folds.append(Fold(split, scorer))
        test = on_device(split.test)
        # The rows of one unit share their draws, as they share their pose.
        held_out, ids = np.unique(units[split.test], return_inverse=True)
        elements = rows.group.orbits(len(held_out), draws, generator)[on_device(ids)]
        seen = scored.encoded(test, scored.posed(test, elements))
        tables.append(scorer.score(test, seen).cpu().numpy())
        p_values.append(sum_p_value(expit(tables[-1].astype(float)), ids))

    logits = np.concatenate(tables)
    # A whole orbit includes the identity, which a uniform draw also hits.
    drawn = logits if rows.group.whole(rows.device) is not None else logits[:, 1:]
    as_stored, as_drawn = logits[:, 0] > 0, (drawn <= 0).mean(1)
    accuracy = (as_stored + as_drawn) / 2
    if not experiment.paired:
        accuracy = np.where(moved[index], as_drawn, as_stored)
    groupings = [ids[index] for ids in (units, experiment.clusters) if ids is not None]
    m, low, high = accuracy_interval(accuracy, groupings, len(folds) > 1, rows.ceiling)
    p_value = corrected(min(p_values), 1 / len(splits))
    return Measurement(m, low, high, p_value, index, accuracy, logits, folds)


def _halved(problem: Discrimination, moved: torch.Tensor, drawn: torch.Tensor) -> Discrimination:
    """The paper's protocol: half the rows get one fixed transform each, and the rest none."""
    poses = problem.poses
    if poses is None:
        poses = problem.group.identity(moved.device).expand_as(drawn)
    poses = poses.clone()
    poses[moved] = drawn[moved]
    return replace(problem, poses=poses, moved=moved)
