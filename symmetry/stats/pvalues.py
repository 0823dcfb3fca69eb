"""Exact p-values from resampled poses.

Each takes a table with one line per unit and one column per pose, the stored pose first. If the
data is symmetric, the stored pose is equally likely to be any column of its line.
"""

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.signal import fftconvolve
from torch import Tensor
from torch.nn.functional import embedding_bag

from ..errors import InputError

# Below this, the rounding errors of the convolution would show.
SMALLEST_P = 1e-9
_MIN_LEVELS, _TOTAL_LEVELS = 32, 2**15
# A p-value that stops early then has a relative error of 1 / sqrt(20).
_EXCEEDANCES = 20
# The fewest reach p = 0.0005, which leaves room under a verdict's level for the corrections.
_MAX_RESAMPLES, _MIN_RESAMPLES, _WORK = 20_000, 2_000, 1e9


def sum_p_value(table: NDArray[np.floating]) -> float:
    """The chance that one random column per line sums to as much as the first column does.

    Scores are rounded to a grid, and the lines' distributions convolved: nothing is simulated.
    """
    # Which lines are dropped does not depend on which column is first, so the test stays exact.
    table = table[np.isfinite(table).all(1)]
    table = table - table.min(1, keepdims=True)
    if not table.any():
        return 1.0
    levels = max(_MIN_LEVELS, _TOTAL_LEVELS // len(table))
    # A few extreme lines must not flatten all the others.
    top = np.quantile(table.max(1)[table.max(1) > 0], 0.99)
    steps = np.rint(np.minimum(table / top, 1) * (levels - 1)).astype(np.int64)
    flat = (steps + levels * np.arange(len(steps))[:, None]).ravel()
    chances = np.bincount(flat, minlength=levels * len(steps)).reshape(-1, levels) / steps.shape[1]
    while len(chances) > 1:
        if len(chances) % 2:
            chances = np.vstack([chances, np.eye(1, chances.shape[1])])
        chances = fftconvolve(chances[::2], chances[1::2], axes=1)
    return float(np.clip(chances[0, steps[:, 0].sum() :].sum(), SMALLEST_P, 1))


def unit_means(values: Tensor, ids: Tensor) -> Tensor:
    """(units, ...) from (rows, ...), on their device. `ids` number the units without gaps."""
    sizes = ids.bincount().view(-1, *[1] * (values.ndim - 1))
    return values.new_zeros(len(sizes), *values.shape[1:]).index_add_(0, ids, values) / sizes


def norm_p_value(table: Tensor, generator: torch.Generator) -> float:
    """The same for the norm of a sum of (units, poses, features) vectors, by Monte Carlo.

    It stops once the observed norm has been reached often (Besag and Clifford, 1991).
    """
    units, poses, features = table.shape
    centred = (table - table.mean(1, keepdim=True)).flatten(0, 1)
    starts = torch.arange(units, device=table.device) * poses

    def norms(columns: Tensor) -> Tensor:
        return embedding_bag(starts + columns, centred, mode="sum").square().sum(1)

    observed = norms(torch.zeros_like(starts)[None]) * (1 - 1e-4)
    # No draw reaches NaN, so it would get the smallest p-value.
    if not observed.isfinite():
        raise InputError("Some values are not finite, or too large to add up; drop those rows.")
    most = int(np.clip(_WORK / (units * features), _MIN_RESAMPLES, _MAX_RESAMPLES))
    drawn, reached = 0, 0
    while drawn < most:
        count = min(max(64, drawn), 2048, most - drawn)
        columns = torch.randint(poses, (count, units), generator=generator, device=table.device)
        hits = (norms(columns) >= observed).nonzero()[:, 0]
        if reached + len(hits) >= _EXCEEDANCES:
            return _EXCEEDANCES / (drawn + int(hits[_EXCEEDANCES - reached - 1]) + 1)
        drawn, reached = drawn + count, reached + len(hits)
    return (reached + 1) / (drawn + 1)
