"""How far two sets differ in what no pose changes, such as their molecules or classes."""

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.stats import rankdata

from ...learning.regression import QUARTERS, cross_fit, predict
from ...learning.stages import ranks_among
from ...stats.seeds import Seed
from ...stats.splits import shuffled_ranks
from ..measures.accuracy import Experiment

# What cancels over an orbit is left with rounding errors, whose ranks would tell the pose.
_ROUNDING = 1e-4


def contents_apart(experiment: Experiment, is_train: NDArray[np.bool_], seed: Seed) -> float:
    """2 AUC - 1 of a cross-fitted classifier of the two sets, which sees only invariants."""
    rows = experiment.rows
    index = torch.arange(len(rows), device=rows.device)
    stored = rows.group.drawn_orbits(len(rows), 1, seed.on(rows.device))[:, :1]
    invariants = rows.whole_rows(index, stored, seed / "rows").invariants
    spreads = invariants.std(0)
    invariants = invariants[:, spreads > _ROUNDING * (spreads.median() + invariants.mean(0).abs())]
    # Ranks with a spread of 1, and their squares, since a wider spread is a difference too.
    ranks = (ranks_among(invariants, invariants) - 0.5) * 12**0.5
    features = torch.cat([ranks, ranks.square() - 1, torch.ones_like(ranks[:, :1])], 1)
    weights = np.where(is_train, 0.5 / is_train.mean(), 0.5 / (~is_train).mean())
    signs, weight = (torch.as_tensor(it).to(features) for it in (2.0 * is_train - 1, weights))
    quarters = shuffled_ranks(experiment.units, seed / "quarters") % QUARTERS
    folds = torch.as_tensor(quarters, device=rows.device)
    fits = cross_fit(features, signs[:, None, None], weight[:, None], folds)
    order = rankdata(predict(features[:, None], fits, folds).flatten().cpu().numpy())
    return max(0.0, float(2 * (order[is_train].mean() - order[~is_train].mean()) / len(order)))
