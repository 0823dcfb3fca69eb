"""Telling the padding that brought a volume to a size from the background around an object."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

# A padded volume fills this much of its box. A ball fills 52%, and a cylinder 79%.
_FILLED = 0.9
# It is not smaller, in voxels and as a share of each axis.
_LEAST_SIDE, _LEAST_SHARE = 8, 0.25


def padding_of(voxels: NDArray[Any]) -> NDArray[np.int64]:
    """(3, 2): the slices of one value before and after a box that is full of other values."""
    none = np.zeros((3, 2), np.int64)
    corners = voxels[np.ix_(*[[0, -1]] * 3)]
    values, counts = np.unique(corners, return_counts=True)
    # Padding at one end of one axis covers four corners.
    if counts.max() < 4:
        return none
    fill = values[counts.argmax()]
    filled = ~np.isnan(voxels) if np.isnan(fill) else voxels != fill
    lines = [filled.any(others) for others in ((1, 2), (0, 2), (0, 1))]
    cut = np.array([[line.argmax(), line[::-1].argmax()] for line in lines])
    box = np.array(voxels.shape) - cut.sum(1)
    is_large = (box >= np.maximum(_LEAST_SIDE, _LEAST_SHARE * np.array(voxels.shape))).all()
    if not (cut.any() and is_large and np.count_nonzero(filled) >= _FILLED * box.prod()):
        return none
    # A drawn box is as flat as its background.
    return cut if np.ptp(inside(voxels, cut)) else none


def inside(voxels: NDArray[Any], padding: NDArray[np.int64]) -> NDArray[Any]:
    """Of (..., x, y, z) voxels."""
    x, y, z = (slice(before, -after or None) for before, after in padding)
    return voxels[..., x, y, z]
