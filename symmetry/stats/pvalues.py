"""Exact p-values from resampled poses.

Each takes a table with one line per row and one column per pose, the stored pose first, and
averages the rows of each unit. If the data is symmetric, the stored pose is equally likely to be
any column of a unit's line.

Turned copies of a row cancel in that mean, which would leave a test so keen that it finds the least
mark of storage. So the evidence is scaled down to what as many independent rows would give.
"""

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.signal import fftconvolve
from torch import Tensor
from torch.nn.functional import embedding_bag

from ..errors import InputError
from .ids import Ids, means_by, numbered

# Below this, the rounding errors of the convolution would show.
SMALLEST_P = 1e-9
_MIN_LEVELS, _TOTAL_LEVELS = 32, 2**15
# A p-value that stops early then has a relative error of 1 / sqrt(20).
_EXCEEDANCES = 20
# The fewest reach p = 0.0005, which leaves room under a verdict's level for the corrections.
_MAX_RESAMPLES, _MIN_RESAMPLES, _WORK = 20_000, 2_000, 1e9


def sum_p_value(table: NDArray[np.floating], units: Ids | None = None) -> float:
    """The chance that one random column per unit sums to as much as the first column does.

    Scores are rounded to a grid, and the units' distributions convolved: nothing is simulated.
    """
    # Which rows are dropped does not depend on which column is first, so the test stays exact.
    finite = np.isfinite(table).all(1)
    if not finite.any():
        return 1.0
    units = numbered(np.flatnonzero(finite) if units is None else units[finite])
    rows, table = table[finite], means_by(table[finite], units)
    table = table - table.min(1, keepdims=True)
    if not table.any():
        return 1.0
    kept = _uncancelled(table.var(1).sum(), (rows.var(1) / np.bincount(units)[units] ** 2).sum())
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
    observed = steps[:, 0].sum()
    observed -= round((1 - kept**0.5) * max(observed - steps.mean(1).sum(), 0))
    return float(np.clip(chances[0, observed:].sum(), SMALLEST_P, 1))


def _uncancelled(of_units: float, if_independent: float) -> float:
    """The share of the variance over poses that is left in the units' means, at most 1."""
    return float(of_units / if_independent) if of_units < if_independent else 1.0


def unit_means(values: Tensor, ids: Tensor) -> Tensor:
    """(units, ...) from (rows, ...), on their device. `ids` number the units without gaps."""
    sizes = ids.bincount().view(-1, *[1] * (values.ndim - 1))
    return values.new_zeros(len(sizes), *values.shape[1:]).index_add_(0, ids, values) / sizes


def norm_p_value(table: Tensor, generator: torch.Generator, ids: Tensor | None = None) -> float:
    """The same for the norm of a sum of (rows, poses, features) vectors, by Monte Carlo.

    It stops once the observed norm has been reached often (Besag and Clifford, 1991).
    """
    centred, kept = table - table.mean(1, keepdim=True), 1.0
    if ids is not None:
        spreads = centred.flatten(1).norm(dim=1) / ids.bincount()[ids]
        centred = unit_means(centred, ids)
        kept = _uncancelled(float(centred.norm()) ** 2, float(spreads.norm()) ** 2)
    units, poses, features = centred.shape
    centred = centred.flatten(0, 1)
    starts = torch.arange(units, device=table.device) * poses

    def norms(columns: Tensor) -> Tensor:
        return embedding_bag(starts + columns, centred, mode="sum").square().sum(1)

    observed = norms(torch.zeros_like(starts)[None]) * kept * (1 - 1e-4)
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
