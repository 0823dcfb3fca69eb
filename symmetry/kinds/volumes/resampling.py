"""Bringing a volume to a small cubic grid, so that nothing tells one axis or end from another."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Weights = Sequence[NDArray[np.float32]]
# From a slab of stored voxels to its (channels, ...) values.
Convert = Callable[[NDArray[Any]], NDArray[np.float32]]

# In cells: the width of the bell that a cell averages over.
_BELL = 0.45
# In voxels. A narrower bell would blur more between voxels than on them, which marks an axis.
BETWEEN = 0.85
# In slices. Beside this, it matters little whether a slice is a sample or the mean of a slab.
_ACROSS_SLICES = 1.0
# A voxel is the mean of its box, whose variance is 1/12, or a sample with none. This is halfway.
OWN_VARIANCE = 1 / 24
# In bells. Nearer to a face, a cell would show whether the frame ends there.
_MARGIN = 2
_SLAB_VOXELS = 1 << 21


class Grid(NamedTuple):
    """For each axis: (side, length) weights, and the stored voxels from one cell to the next."""

    weights: Weights
    steps: NDArray[np.float64]


def bells(places: NDArray[np.float64], length: int, width: float) -> NDArray[np.float32]:
    """(places, length) weights, which sum to 1. Places count from the middle, in voxels."""
    distances = ((places[:, None] - centred(length)) / width) ** 2
    weights = np.exp((distances.min(1, keepdims=True) - distances) / 2)
    # Products of smaller ones would be denormal, and many times slower.
    weights[weights < 1e-5] = 0
    return (weights / weights.sum(1, keepdims=True)).astype(np.float32)


def centred(count: int) -> NDArray[np.float64]:
    return np.arange(count, dtype=np.float64) - (count - 1) / 2


def stretched(shape: Sequence[int], side: int) -> Grid:
    """All of the frame, whatever its shape."""
    weights = [
        np.eye(side, dtype=np.float32)
        if length == side
        else bells(centred(side) * length / side, length, _BELL * max(length / side, 1))
        for length in shape
    ]
    return Grid(weights, np.divide(shape, side))


def central_cube(shape: Sequence[int], spacing: NDArray[np.float64], side: int) -> Grid:
    """The largest cube about the exact middle, as blurred along each axis as along the coarsest."""
    if len({*shape}) == len({*spacing}) == 1:
        return stretched(shape, side)
    extent = (spacing * shape).min()
    least = spacing.max() * (BETWEEN if len({*spacing}) == 1 else _ACROSS_SLICES)
    width = max(_BELL * extent / (side - 1 + 2 * _MARGIN * _BELL), min(least, extent / 6))
    steps = (extent - 2 * _MARGIN * width) / (side - 1) / spacing
    weights = []
    for length, step, size in zip(shape, steps, spacing, strict=True):
        inside = (extent / size / 2 + 0.5 - np.abs(centred(length))).clip(0, 1)
        bell = np.sqrt(max((width / size) ** 2 - OWN_VARIANCE, OWN_VARIANCE))
        cut = bells(centred(side) * step, length, bell) * inside
        weights.append((cut / cut.sum(1, keepdims=True)).astype(np.float32))
    return Grid(weights, steps)


def resampled(
    voxels: NDArray[Any], grids: Sequence[Grid], convert: Convert
) -> list[NDArray[np.float32]]:
    """(channels, side, side, side) per grid. A slab at a time, so no scan is held in floats."""
    if voxels.strides[0] < voxels.strides[2]:  # as NIfTI stores them
        reverse = [Grid(grid.weights[::-1], grid.steps) for grid in grids]
        return [cube.transpose(0, 3, 2, 1) for cube in resampled(voxels.T, reverse, convert)]
    slices = max(1, _SLAB_VOXELS // voxels[0].size)
    slabs = (convert(voxels[start : start + slices]) for start in range(0, len(voxels), slices))
    planes = [[y @ (slab @ z.T) for (_, y, z), _ in grids] for slab in slabs]
    return [
        np.einsum("xi,ciyz->cxyz", grid.weights[0], np.concatenate(parts, 1), optimize=True)
        for grid, parts in zip(grids, zip(*planes, strict=True), strict=True)
    ]


def resized(cubes: NDArray[np.float32], side: int) -> NDArray[np.float32]:
    """From (channels, n, n, n)."""
    if cubes.shape[1] == side:
        return cubes
    x, y, z = stretched(cubes.shape[1:], side).weights
    return np.einsum("xi,ciyz->cxyz", x, y @ cubes @ z.T, optimize=True)
