"""Confidence intervals for means over rows that come in dependent sets."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from .ids import Ids, numbered

# Intervals are the customary 95% ones.
LEVEL = 0.05


def margin(
    values: NDArray[np.floating],
    groupings: list[Ids],
    *,
    cross_fitted: bool,
    level: float = LEVEL,
    extra_variance: float = 0.0,
) -> float:
    """Half the width of the interval of the mean: the widest that any grouping of rows gives."""
    errors = standard_errors(values, groupings, cross_fitted, extra_variance)
    halves = (float(stdtrit(freedom, 1 - level / 2) * error) for error, freedom in errors)
    return max([0.0, *halves]) or np.inf


def standard_errors(
    values: NDArray[np.floating],
    groupings: list[Ids],
    cross_fitted: bool,
    extra_variance: float = 0.0,
) -> Iterator[tuple[float, float]]:
    """That of the mean, with its degrees of freedom, for each grouping into two sets or more."""
    residuals = values - values.mean()
    for grouping in groupings:
        ids = numbered(grouping)
        sizes = np.bincount(ids)
        if len(sizes) < 2:
            continue
        # Each set's leverage is taken out, which matters when sets are few or unequal.
        sums = np.bincount(ids, residuals) / np.sqrt(1 - sizes / len(ids))
        variance = np.square(sums).sum() / len(ids) ** 2
        # Folds train on each other's rows, which at worst doubles the variance.
        variance *= 2 if cross_fitted else 1
        effective = len(ids) ** 2 / np.square(sizes).sum()
        # The last term is one unseen set that disagrees: equal values do not prove certainty.
        variance += extra_variance + (0.5 / effective) ** 2
        yield float(np.sqrt(variance)), max(effective - 1, 1)


def accuracy_interval(
    accuracy: NDArray[np.floating],
    groupings: list[Ids],
    cross_fitted: bool,
    ceiling: float = 1.0,
    level: float = LEVEL,
) -> tuple[float, float, float]:
    """The mean accuracy, and its lower and upper bound. What passes the ceiling is chance."""
    mean = min(float(accuracy.mean()), ceiling)
    half = margin(accuracy, groupings, cross_fitted=cross_fitted, level=level)
    return mean, max(0.0, mean - half), min(ceiling, mean + half)
