"""Measured values on one scale, and what scans hold where nothing was measured."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..fill_values import customary_fills

# In Hounsfield's units. CT pads its round field of view with a value such as -2048. That
# looks like the air within only once both are raised above the air's noise.
_AIR, _NOISY_AIR = -900, -1100
# Shares of the voxels: the least that padding takes, and the most that its blurred rim does.
_PADDED, _RIM = 0.01, 0.05
# A share of the range. Missing voxels lie this far below it, so that their outline shows.
_MISSING = -0.25


class Scale(NamedTuple):
    """`low` becomes 0 and `high` 1. What lies outside `valid` is missing."""

    low: float
    high: float
    valid: tuple[float, float] | None

    def convert(self, slab: NDArray[Any]) -> NDArray[np.float32]:
        # An offset can be so large that float32 would round away all that varies.
        exact: NDArray[Any] = slab.astype(np.float64 if slab.itemsize > 4 else np.float32)
        with np.errstate(all="ignore"):
            values = np.maximum(exact - self.low, 0) / (self.high - self.low or 1)
        if self.valid is not None:
            values[~((exact >= self.valid[0]) & (exact <= self.valid[1]))] = _MISSING
        return values.astype(np.float32, copy=False)[None]


def scale_of(voxels: NDArray[Any]) -> Scale | None:
    """None if no voxel holds a number."""
    low, high, valid = float(voxels.min()), float(voxels.max()), None
    if not np.isfinite([low, high]).all() or _may_be_fill(low) or _may_be_fill(high):
        if not (measured := voxels[np.isfinite(voxels)]).size:
            return None
        if not (fills := customary_fills(measured)).all():
            measured = measured[~fills]
        valid = low, high = float(measured.min()), float(measured.max())
    if low < _AIR < high and (padded := np.count_nonzero(voxels == low)) > _PADDED * voxels.size:
        below = np.count_nonzero((voxels < _NOISY_AIR) & (voxels > low))
        low = _AIR if below < _RIM * (voxels.size - padded) else low
    return Scale(low, high, valid)


def _may_be_fill(value: float) -> bool:
    return bool(customary_fills(np.array([value]))[0])
