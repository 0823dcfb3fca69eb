"""Exact p-values from resampled poses.

Each takes a table with one line per row and one column per pose, the stored pose first, and
averages the rows of each unit. If the data is symmetric, the stored pose is equally likely to be
any column of a unit's line.

Turned copies of a row cancel in that mean, which would leave a test so keen that it finds the least
mark of storage. So the evidence is scaled down to what as many independent rows would give.
"""

import math

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.fft import irfft, next_fast_len, rfft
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
# Four need the fewest transforms: five times their length for two doublings.
_TERMS_AT_ONCE = 4
# The draws are left out if the chance that any of them reaches the observed norm is below this.
_HOPELESS = 1e-6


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
    observed, mean = steps[:, 0].sum(), steps.mean(1).sum()
    observed -= round((1 - kept**0.5) * max(observed - mean, 0))
    # By Hoeffding's bound, the convolution could only confirm this.
    if observed - mean > math.sqrt(np.square(steps.max(1)).sum() * -math.log(SMALLEST_P) / 2):
        return SMALLEST_P
    flat = (steps + levels * np.arange(len(steps))[:, None]).ravel()
    chances = np.bincount(flat, minlength=levels * len(steps)).reshape(-1, levels) / steps.shape[1]
    return float(np.clip(_convolved(chances)[observed:].sum(), SMALLEST_P, 1))


def _convolved(chances: NDArray[np.float64]) -> NDArray[np.float64]:
    """The distribution of a sum, from those of its terms, one per line."""
    while len(chances) > 1:
        terms = min(_TERMS_AT_ONCE, len(chances))
        width = terms * (chances.shape[1] - 1) + 1
        size = next_fast_len(width, real=True)
        spectra = rfft(chances, size)
        products = spectra[: -(-len(spectra) // terms)]
        for start in range(len(products), len(spectra), len(products)):
            factors = spectra[start : start + len(products)]
            products[: len(factors)] *= factors
        chances = irfft(products, size)[:, :width]
    return chances[0]


def _uncancelled(of_units: float, if_independent: float) -> float:
    """The share of the variance over poses that is left in the units' means, at most 1."""
    return float(of_units / if_independent) if of_units < if_independent else 1.0


def unit_means(values: Tensor, ids: Tensor) -> Tensor:
    """(units, ...) from (rows, ...), on their device. `ids` number the units without gaps."""
    return _means(values, ids, _sizes(ids))


def _sizes(ids: Tensor) -> Tensor:
    # One wait for the device, where `bincount` has two.
    return ids.new_zeros(int(ids.max()) + 1).index_add_(0, ids, torch.ones_like(ids))


def _means(values: Tensor, ids: Tensor, sizes: Tensor) -> Tensor:
    sums = values.new_zeros(len(sizes), *values.shape[1:]).index_add_(0, ids, values)
    return sums / sizes.view(-1, *[1] * (values.ndim - 1))


def norm_p_value(
    table: Tensor, generator: torch.Generator, ids: Tensor | None = None, *, roughly: bool = False
) -> float:
    """The same for the norm of a sum of (rows, poses, features) vectors, by Monte Carlo.

    It stops once the observed norm has been reached often (Besag and Clifford, 1991).
    `roughly` is for a p-value that is only compared with a verdict's level.
    """
    centred = table - table.mean(1, keepdim=True)
    squares = torch.linalg.vector_norm(centred, dim=2).square()
    if_independent = squares.sum()
    if ids is not None and len(sizes := _sizes(ids)) < len(ids):
        if_independent = (squares.sum(1) / sizes[ids] ** 2).sum()
        centred = _means(centred, ids, sizes)
        squares = torch.linalg.vector_norm(centred, dim=2).square()
    units, poses, features = centred.shape
    centred = centred.flatten(0, 1)
    starts = torch.arange(units, device=table.device) * poses

    def norms(columns: Tensor) -> Tensor:
        return embedding_bag(columns.add_(starts), centred, mode="sum").square().sum(1)

    stored = norms(torch.zeros_like(starts)[None])[0]
    # What rounding left of the mean. It is all there is where no row changes with its pose.
    mean = centred.sum(0).norm() / poses
    figures = torch.stack([stored, mean, squares.amax(1).sum(), squares.sum(), if_independent])
    observed, drift, reach, *variances = figures.tolist()
    observed *= _uncancelled(*variances) * (1 - 1e-4)
    # No draw reaches NaN, so it would get the smallest p-value.
    if not math.isfinite(observed):
        raise InputError("Some values are not finite, or too large to add up; drop those rows.")
    most = int(np.clip(_WORK / (units * features), _MIN_RESAMPLES, _MAX_RESAMPLES))
    most = min(most, _MIN_RESAMPLES) if roughly else most
    # Hoeffding's bound for vectors: a draw strays by t with a chance below 2 exp(-t^2 / (2 reach)).
    if math.sqrt(observed) - drift > math.sqrt(2 * reach * math.log(2 * most / _HOPELESS)):
        return 1 / (most + 1)
    drawn, reached = 0, 0
    while drawn < most:
        count = min(max(64, drawn), 2048, most - drawn)
        columns = torch.randint(poses, (count, units), generator=generator, device=table.device)
        # The one wait of a round, which decides whether another follows.
        hits = np.flatnonzero((norms(columns) >= observed).cpu().numpy())
        if reached + len(hits) >= _EXCEEDANCES:
            return _EXCEEDANCES / (drawn + int(hits[_EXCEEDANCES - reached - 1]) + 1)
        drawn, reached = drawn + count, reached + len(hits)
    return (reached + 1) / (drawn + 1)
