"""Numbers that stand for "no value", as instruments and file formats write them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

# The customs of surveys and GIS, of CMIP, of netCDF, and float32's largest.
_CUSTOMARY = (-999, -999.9, 9999, -9999, 99999, -99999, 1e20, -1e20, 1e30, -1e30, 9.97e36, 3.4e38)
# Allows for float32, and for netCDF's 9.96921e36 beside 9.97e36.
_SAME = 2e-7, 1e-3
# A measured -999, as in a CT scan, has other values within this share of it.
_NEAR = 0.05
# A set that mixes metres and angstroms spans ten powers of ten.
_ABSURD = 1e12


def customary_fills(values: NDArray[Any]) -> NDArray[np.bool_]:
    """Which values are a customary fill that lies beyond all the others, and not near them."""
    found = np.zeros(values.shape, bool)
    low, high = float(values.min()), float(values.max())
    for fill in _CUSTOMARY:
        tolerance = abs(fill) * _SAME[abs(fill) > 1e36]
        if low - tolerance <= fill <= high + tolerance:
            apart = np.abs(values.astype(np.float64) - fill)
            same = apart <= tolerance
            if 2 * same.sum() > (apart < _NEAR * abs(fill)).sum():
                found |= same
    if not found.any() or found.all():
        return found
    others = values[~found]
    return found & ((values < others.min()) | (values > others.max()))


def absurd(largest: NDArray[np.floating]) -> NDArray[np.bool_]:
    """Which rows, given by their largest magnitudes, dwarf the typical one."""
    seen = largest[largest > 0]
    return largest / _ABSURD > (np.median(seen) if len(seen) else 0)
