"""JPEG cuts an image into 8 x 8 blocks from its top left corner, which marks that corner."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

_BLOCK = 8
# A larger image can spare the few pixels of a shift, which hides its blocks at no other cost.
_LARGEST_SIDE = 64
# A share of the image's range. Any step counts alike, so that a seam counts as much as an outline.
_STEP = 0.004
# Upright digits, which have no blocks, reach two thirds of this; at quality 90 they pass it.
_CLEAR_SEAM = 0.012
# Standard errors, which chance passes in one of the 32 places once in 50,000 sets.
_CHANCE_Z = 5


def hiding_shift(side: int) -> float:
    """How far to shift images of this side at random, either way, so that no line is a seam."""
    return _BLOCK / 2 if side > _LARGEST_SIDE else 0


def seams_of(square: NDArray[Any]) -> NDArray[np.float32]:
    """(4, places): from each side inwards, how much rougher each line is than those beside it."""
    seams = np.zeros((4, _LARGEST_SIDE), np.float32)
    if not 2 * _BLOCK <= len(square) <= _LARGEST_SIDE:
        return seams
    grey = square.sum(2, dtype=float)
    both = np.stack([grey, grey.T])
    rough = (np.abs(both[:, 1:] - both[:, :-1]) > _STEP * (grey.max() - grey.min())).mean(2)
    peaks = rough[:, 1:-1] - (rough[:, 2:] + rough[:, :-2]) / 2
    seams[:2, : peaks.shape[1]], seams[2:, : peaks.shape[1]] = peaks, peaks[:, ::-1]
    return seams


def has_corner_blocks(seams: NDArray[np.float32]) -> bool:
    """Whether (rows, 4, places) seams repeat every eight lines, at other places from each side."""
    used = seams.any((0, 1)).reshape(-1, _BLOCK)
    uneven = (seams - seams.mean(1, keepdims=True)).reshape(len(seams), 4, -1, _BLOCK)
    for phase in np.flatnonzero(used.sum(0) > 1):
        blocks = uneven[:, :, used[:, phase], phase]
        # The median, since one straight edge at a fixed place is part of the contents.
        typical = np.abs(np.median(blocks.mean(0), 1))
        error = blocks.mean(2).std(0) / len(seams) ** 0.5
        if (typical > np.maximum(_CLEAR_SEAM + 3 * error, _CHANCE_Z * error)).any():
            return True
    return False
