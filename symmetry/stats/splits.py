"""Splitting rows by unit."""

from dataclasses import dataclass

import numpy as np

from .ids import Ids
from .seeds import Seed

# With fewer units, every one is held out in turn.
CROSS_FIT_BELOW = 400
_FOLDS = 3
_TEST_SHARE, _CHECK_SHARE = 0.2, 0.08
_MIN_CHECK_UNITS, _MAX_CHECK_SHARE = 20, 0.2


@dataclass(frozen=True)
class Split:
    """Rows to train on, to choose the weights on, and to score."""

    train: Ids
    check: Ids
    test: Ids


def shuffled_ranks(units: Ids, seed: Seed) -> Ids:
    """Each row's unit, renumbered at random."""
    return seed.numpy().permutation(units.max() + 1)[units]


def spread_over_units(units: Ids, count: int, seed: Seed) -> Ids:
    """At most `count` random rows. Every unit gives one row before any gives a second."""
    shuffled = (seed / "rows").numpy().permutation(len(units))
    by_unit = shuffled[np.argsort(units[shuffled], kind="stable")]
    turn = np.arange(len(units)) - np.searchsorted(units[by_unit], units[by_unit])
    return by_unit[np.lexsort((shuffled_ranks(units, seed)[by_unit], turn))[:count]]


def make_splits(units: Ids, seed: Seed, test_share: float = _TEST_SHARE) -> list[Split]:
    ranks, count = shuffled_ranks(units, seed), units.max() + 1
    if count >= CROSS_FIT_BELOW:
        return [_split(ranks, count, round(test_share * count))]
    bounds = np.linspace(0, count, _FOLDS + 1).round().astype(int)
    return [
        _split((ranks - start) % count, count, size)
        for start, size in zip(bounds[:-1], np.diff(bounds), strict=True)
    ]


def _split(ranks: Ids, count: int, tested: int) -> Split:
    wanted = max(_CHECK_SHARE * count, min(_MIN_CHECK_UNITS, _MAX_CHECK_SHARE * (count - tested)))
    side = np.digitize(ranks, [tested, tested + max(1, round(wanted))])
    test, check, train = (np.flatnonzero(side == number) for number in range(3))
    return Split(train, check, test)
