"""Habits that only choose and copy rows, and so fit every kind."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np
from numpy.random import Generator

from ..rows import Rows

T = TypeVar("T")
Habit = Callable[[Rows, Generator], Rows]
# Copies are cut off at this many rows, as an audit's sample is.
MOST_ROWS = 800


def one_of(rng: Generator, choices: Sequence[T]) -> T:
    return choices[rng.integers(len(choices))]


def keep_few(rows: Rows, rng: Generator) -> Rows:
    return rows.some(int(rng.integers(10, 61)), int(rng.integers(2**31)))


def copies(rows: Rows, times: int) -> Rows:
    """Each row `times` in a row."""
    return rows[np.repeat(np.arange(min(len(rows), MOST_ROWS // times)), times)]


def repeated(rows: Rows, rng: Generator) -> Rows:
    """All rows equally often, or some far more often, as when rare classes are oversampled."""
    times = int(rng.integers(2, 5 if len(rows) > 200 else 21))
    rows = copies(rows, times)
    if rng.random() < 0.5:
        return rows
    shares = rng.beta(0.5, 0.5, len(rows) // times).repeat(times)
    return rows[
        np.flatnonzero((np.arange(len(rows)) % times == 0) | (rng.random(len(rows)) < shares))
    ]


def spoiled_rows(rows: Rows, rng: Generator) -> list[int]:
    count = 1 + int(rng.uniform(0, 0.03) * len(rows))
    return rng.choice(len(rows), count, replace=False).tolist()
