"""Clouds that were padded to one length. Left in, the padding would count as points."""

from collections.abc import Sequence
from typing import Any

import numpy as np


def unpadded_sizes(rows: Sequence[Any], species: Sequence[Any] | None) -> list[int] | None:
    """The real points of each row, or None if the rows are not padded.

    Padding is a last stretch of species 0, or without species of points at the origin. One such
    point may be real, so some row must have it at the origin with species 0, or twice.
    """
    shape = np.shape(rows[0])
    if len(shape) != 2 or any(np.shape(row) != shape for row in rows):
        return None
    points = np.asarray(rows)
    blank = at_origin = np.count_nonzero(points, axis=2) == 0
    if species is not None:
        if [np.size(row) for row in species] != [shape[0]] * len(rows):
            return None
        blank = np.isin(np.asarray(species).astype(str), ("0", "0.0", "", "X")).reshape(blank.shape)
    padding = np.logical_and.accumulate(blank[:, ::-1], 1).sum(1)
    twice = (padding > 1) & (points[:, -1] == points[:, shape[0] - 2]).all(1)
    once = (padding > 0) & at_origin[:, -1] & (species is not None)
    return (shape[0] - padding).tolist() if (twice | once).any() else None


def cut(rows: Sequence[Any], sizes: list[int]) -> list[Any]:
    return [row[:size] for row, size in zip(rows, sizes, strict=False)]
