"""Masks, whose numbers name categories and so must never be averaged."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

# NIfTI's scaling leaves whole numbers this far off.
_WHOLE = 0.02
# So few levels are no intensity, however they are scattered.
_FEW_LEVELS = 8
# The share of neighbours within objects that may differ. In a scan, most do.
_BORDERS = 0.2
_LARGEST = 2**16 - 1
_GLANCE = 16


class Mask(NamedTuple):
    """`names` are its numbers but 0. It is `in_order` if they count its objects along an axis."""

    voxels: NDArray[Any]
    names: tuple[int, ...]
    in_order: bool


def as_mask(voxels: NDArray[Any]) -> Mask | None:
    """None unless the values are whole numbers that fill regions."""
    glance = voxels[tuple(slice(None, None, 1 + length // _GLANCE) for length in voxels.shape)]
    if not (_are_whole(glance) and voxels.min() > -_WHOLE and voxels.max() < _LARGEST):
        return None
    if voxels.dtype.kind == "f":
        if not all(map(_are_whole, voxels.T if voxels.flags.f_contiguous else voxels)):
            return None
        voxels = np.rint(voxels, out=np.empty_like(voxels, np.uint16), casting="unsafe")
    voxels = voxels.astype(np.uint8 if voxels.max() < 256 else np.uint16, copy=False)
    if voxels.max() > _FEW_LEVELS and not _fills_regions(voxels):
        return None
    flat = voxels.ravel("K")
    # Each run of one number counts once.
    names = np.union1d(flat[1:][flat[1:] != flat[:-1]], flat[:1])
    names = names[names > 0]
    return Mask(voxels, tuple(names.tolist()), _counts_along_an_axis(voxels, names))


def shares(slab: NDArray[Any]) -> NDArray[np.float32]:
    """Four channels that can be averaged: what is not 0, and a direction for each number."""
    return _codes().take(slab, 1)


@cache
def _codes() -> NDArray[np.float32]:
    """The same in every row. Next numbers are no more alike than any others."""
    directions = np.random.default_rng(0).dirichlet([0.3] * 3, _LARGEST + 1)
    directions[1:4] = np.eye(3)
    codes = np.vstack([np.ones(_LARGEST + 1), directions.T]).astype(np.float32).round(3)
    codes[:, 0] = 0
    return codes


def _are_whole(values: NDArray[Any]) -> bool:
    if values.dtype.kind != "f":
        return True
    return bool(np.isfinite(values).all() and (np.abs(values - np.rint(values)) < _WHOLE).all())


def _fills_regions(voxels: NDArray[Any]) -> bool:
    inside, pairs, borders = voxels > 0, 0, 0
    for axis in range(3):
        values, within = voxels.swapaxes(0, axis), inside.swapaxes(0, axis)
        both = within[1:] & within[:-1]
        pairs += int(np.count_nonzero(both))
        borders += int(np.count_nonzero(both & (values[1:] != values[:-1])))
    return bool(borders <= _BORDERS * pairs)


def _counts_along_an_axis(voxels: NDArray[Any], names: NDArray[Any]) -> bool:
    """As a search for connected components numbers them."""
    from scipy.ndimage import find_objects

    if len(names) < 2 or names[-1] != len(names):
        return len(names) < 2
    boxes = np.array([[(s.start, -s.stop) for s in box] for box in find_objects(voxels)])
    return bool((np.diff(boxes, axis=0) >= 0).all(0).any())
