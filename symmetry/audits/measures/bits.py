"""Bits: a lower bound on the divergence of the stored poses from uniformly random ones.

Take any positive r of a posed row whose mean over random poses is 1. The mean of log2 r over the
stored poses is then at most the divergence (Donsker and Varadhan). Here r is a curve of a frozen
scorer's logit. The curve is chosen on the rows that chose the weights, and never on scored rows.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.special import expit
from torch import Tensor

from ...groups.base import Group
from ...learning.progress import silent
from ...learning.scoring import Discrimination, Scorer
from ...learning.training import fit
from ...stats.ids import Ids
from ...stats.intervals import margin
from ...stats.seeds import Seed, uniform
from .accuracy import Experiment, Fold, Measurement

Floats = NDArray[np.float64]

# By how much chance may lift the figure over the truth. The rest of its margin is taken off.
_TOLERANCE = 0.1
# With this many favoured poses per row, a pool's own noise is small. The entries bound its cost.
_POOL_HITS, _MAX_POOL_ENTRIES = 32, 2**20
# A draw far from the identity stands for this many uniform ones; see `_Draws`.
_MAX_WEIGHT = 2
# With more, the draws add little to what the rows leave uncertain, and cost much on few rows.
_MAX_DRAWS = 19
_SLOPES = (0.5, 1, 1.5, 2.5)
_KNEE_QUANTILES = (0.03, 0.1, 0.3, 0.6, 1)
_STRAY_SHARES = (0.002, 0.03, 0.2, 0.5, 0.9)


@dataclass(frozen=True)
class _Table:
    """(rows, poses) logits, the stored pose first. Only a whole orbit has no `weights`."""

    logits: Floats
    weights: Floats | None


@dataclass(frozen=True)
class _Curve:
    """The density of poses rises with the logit up to a knee. `stray` rows are posed anyhow."""

    slope: float
    knee: float
    stray: float

    def bits(self, table: _Table) -> tuple[Floats, Floats]:
        """Per row: log2 r of its stored pose, and its draws' part in the error of the mean."""
        density = expit(self.slope * (table.logits - self.knee)) + 1e-12
        stored = density[:, 0]
        if table.weights is None:
            ratio, error = stored / density.mean(1), np.zeros(len(stored))
        else:
            # A row has too few draws to be normalized alone, so all are pooled. One more draw is
            # taken to have hit, since a favoured pose that no draw met may still exist.
            drawn = (density[:, 1:] * table.weights).mean(1)
            mean = drawn.mean() + _MAX_WEIGHT * stored.mean() / table.weights.size
            ratio, error = stored / mean, (drawn.mean() - drawn) / mean / np.log(2)
        return np.log2((1 - self.stray) * ratio + self.stray), error


class _Draws:
    """Poses with importance weights: most are near the stored one, where uniform draws are rare.

    A pool is sorted by distance from the identity, and read at the square of a uniform number.
    """

    def __init__(self, experiment: Experiment, found: Measurement, seed: Seed) -> None:
        self.group: Group = experiment.rows.group
        self.generator = seed.on(experiment.rows.device)
        self.count = min(found.logits.shape[1] - 1, _MAX_DRAWS)
        self.identity = self.group.identity(experiment.rows.device)
        self.pool = None
        if self.group.whole(experiment.rows.device) is None:
            passing = max(float((found.logits[:, 1:] > 0).mean()), 1e-6)
            size = int(_POOL_HITS * len(found.index) / passing)
            size = min(size, _MAX_POOL_ENTRIES // self.identity.numel())
            pool = self.group.draw(max(size, found.logits.size), self.generator)
            distances = (pool - self.identity).flatten(1).square().sum(1)
            self.pool = pool[distances.argsort(stable=True)]

    def __call__(self, rows: int) -> tuple[Tensor, Floats | None]:
        if self.pool is None:
            return self.group.orbits(rows, self.count, self.generator), None
        strata = torch.arange(self.count, device=self.pool.device)
        places = (uniform(self.generator, rows, self.count) + strata) / self.count
        drawn = self.pool[(places.square() * len(self.pool)).long().clamp(max=len(self.pool) - 1)]
        elements = torch.cat([self.identity.expand_as(drawn[:, :1]), drawn], 1)
        return elements, _MAX_WEIGHT * places.cpu().numpy().astype(float)


def measure_bits(experiment: Experiment, found: Measurement, seed: Seed) -> float:
    """`found` holds the scorers that were trained on the `experiment`."""
    draws = _Draws(experiment, found, seed / "draws")
    per_fold = [
        _held_out_bits(_scorers(experiment, fold, seed / number), fold, draws)
        for number, fold in enumerate(found.folds)
    ]
    bits, errors = map(np.concatenate, zip(*per_fold, strict=True))
    groupings = [experiment.units[found.index]]
    half = margin(bits + errors, groupings, cross_fitted=found.cross_fitted)
    return max(0.0, float(bits.mean()) - max(0.0, half - _TOLERANCE))


def _scorers(experiment: Experiment, fold: Fold, seed: Seed) -> list[Scorer]:
    if (rigid := experiment.learner.rigid) is None:
        return [fold.scorer]
    train, check = (
        torch.as_tensor(index, device=fold.scorer.device)
        for index in (fold.split.train, fold.split.check)
    )
    problem = Discrimination(rigid, experiment.rows.group)
    return [fold.scorer, fit(problem, train, check, seed, silent)]


def _held_out_bits(scorers: list[Scorer], fold: Fold, draws: _Draws) -> tuple[Floats, Floats]:
    check, test = ((rows, *draws(len(rows))) for rows in (fold.split.check, fold.split.test))
    tables = {scorer: _table(scorer, *check) for scorer in scorers}
    scorer, curve = max(
        ((scorer, curve) for scorer, table in tables.items() for curve in _curves(table)),
        key=lambda choice: choice[1].bits(tables[choice[0]])[0].mean(),
    )
    return curve.bits(_table(scorer, *test))


def _table(scorer: Scorer, rows: Ids, elements: Tensor, weights: Floats | None) -> _Table:
    index = torch.as_tensor(rows, device=scorer.device)
    logits = scorer.score(index, scorer.problem.encoded(index, elements))
    return _Table(logits.cpu().numpy().astype(float), weights)


def _curves(table: _Table) -> list[_Curve]:
    knees = np.quantile(table.logits[:, 0], _KNEE_QUANTILES)
    return [_Curve(*values) for values in product(_SLOPES, knees, _STRAY_SHARES)]
