"""Telling the filler that brings rows to one length from their points."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

# A larger row does not miss one point, while a false one at a fixed place would mark a direction.
_SMALL_ROW = 32


@dataclass(frozen=True)
class Padding:
    """filler: the value that the dataset is seen to pad with, so that even one such point goes."""

    filler: float | None = None

    def length(self, points: NDArray[Any]) -> int:
        """How many points come before the padding."""
        run = _last_run(points)
        known = self.filler is not None and _same(points[-1], self.filler).all()
        return len(points) - run if run > 1 or known else len(points)

    def atoms(
        self, points: NDArray[Any], species: NDArray[np.int64], count: int | None = None
    ) -> NDArray[np.int64] | None:
        """Which of the first `count` points are atoms. None if species 0 is a type, not padding."""
        if species.all():
            # Where the species are padded with a real element, only the positions tell.
            padded = self.filler is not None
            return np.arange(count or (Padding().length(points) if padded else len(points)))
        if not is_filler(points[species == 0]) and not species[:-1].all():
            return None
        return np.flatnonzero(species[:count])


def learn_padding(rows: Sequence[NDArray[Any]]) -> Padding:
    if len({len(row) for row in rows}) != 1:
        return Padding()
    filled = [row for row in rows if is_filler(row[-1:])]
    runs = [row for row in filled if _last_run(row) > 1]
    if not runs and len(filled) < len(rows):
        runs = [row for row in filled if not np.nan_to_num(row[-1]).any()]
    elif not runs and all(_same(row[-1], rows[0][-1]).all() for row in rows):
        # Small rows that all end at the origin are molecules that were built around that atom.
        runs = filled if rows[0][-1].any() or len(rows[0]) > _SMALL_ROW else []
    return Padding(float(runs[0][-1, 0]) if runs else None)


def is_filler(points: NDArray[Any]) -> bool:
    """One point repeated, wherever centring has moved it, or a lone one such as (0, 0, 0)."""
    return bool(_same(points, points[0] if len(points) > 1 else points[0, 0]).all())


def _last_run(points: NDArray[Any]) -> int:
    if len(points) > 1 and not _same(points[-2], points[-1]).all():
        return 1
    others = np.flatnonzero(~_same(points, points[-1]).all(1))
    return len(points) - (int(others[-1]) + 1 if len(others) else 0)


def _same(values: NDArray[Any], other: Any) -> NDArray[np.bool_]:
    return (values == other) | ((values != values) & (other != other))
