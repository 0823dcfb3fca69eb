"""What is kept of one volume. Every step commutes with quarter turns and flips."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .intensities import scale_of
from .masks import as_mask, shares
from .padding import inside, padding_of
from .resampling import Grid, central_cube, resampled, stretched
from .shapes import NoVolumeError

# The default sides, and the voxels a side from which a volume gets the larger. An audit's time
# grows with the cube of the side.
_SIDES, _LARGE = (16, 24), 96
# The most has 64 times the voxels of the usual side.
_LEAST_SIDE, _MOST_SIDE = 4, 64
# Headers round a voxel's size, and differ by less than this where it is a cube.
_UNEQUAL = 1.01


@dataclass(frozen=True)
class CentralCube:
    """(channels, side, side, side) voxels, and the stored voxels per cell along each axis."""

    voxels: NDArray[np.float32]
    steps: NDArray[np.float64]


@dataclass(frozen=True)
class VolumeContents:
    """`whole` is all within the `padding`, stretched to a cube, and `frame` its stored shape.

    `spaced` is the central cube by the `spacing`, and `plain` the one if voxels were cubes.
    `scales` has the values that 0 and 1 stand for, per channel. Only a mask has `names`.
    """

    whole: NDArray[np.float32]
    spaced: CentralCube
    plain: CentralCube
    frame: tuple[int, ...]
    padding: NDArray[np.int64]
    spacing: NDArray[np.float64]
    scales: NDArray[np.float64]
    names: tuple[int, ...] | None
    in_order: bool

    @property
    def size(self) -> int:
        held = (self.whole, self.spaced.voxels, self.plain.voxels)
        return sum({id(each): each.size for each in held}.values())


def contents_of(
    channels: NDArray[Any], spacing: ArrayLike = (1, 1, 1), side: int | None = None
) -> VolumeContents:
    """From (channels, x, y, z) voxels. A volume is never enlarged to the `side`."""
    channels = channels.view(np.uint8) if channels.dtype == bool else channels
    mask = as_mask(channels[0]) if len(channels) == 1 else None
    padding = np.zeros((3, 2), np.int64) if mask else np.min([*map(padding_of, channels)], 0)
    channels, spacing = inside(channels, padding), _relative(spacing)
    frame = channels.shape[1:]
    grids = _grids(frame, spacing, side)
    if mask:
        cubes, scales = resampled(mask.voxels, grids, shares), np.tile([0.0, 1.0], (4, 1))
    else:
        cubes, scales = _intensities(channels, grids)
    central = [CentralCube(cube, grid.steps) for cube, grid in zip(cubes, grids, strict=True)]
    spaced, plain = central[min(1, len(central) - 1)], central[-1]
    names, in_order = (mask.names, mask.in_order) if mask else (None, False)
    return VolumeContents(cubes[0], spaced, plain, frame, padding, spacing, scales, names, in_order)


def _relative(spacing: ArrayLike) -> NDArray[np.float64]:
    sizes = np.asarray(spacing, np.float64)
    is_usable = np.isfinite(sizes).all() and sizes.max() > _UNEQUAL * sizes.min() > 0
    return sizes / sizes.min() if is_usable else np.ones(3)


def _grids(frame: tuple[int, ...], spacing: NDArray[np.float64], side: int | None) -> list[Grid]:
    """The whole; then the central cube with and without the spacing, as far as those differ."""
    resolved = int((spacing * frame).min() / spacing.max() + 1e-6)
    side = min(side or _SIDES[resolved >= _LARGE], max(resolved, _LEAST_SIDE), _MOST_SIDE)
    spacings = [spacing, np.ones(3)] if np.ptp(spacing) else [spacing] * bool(np.ptp(frame))
    return [stretched(frame, side), *(central_cube(frame, each, side) for each in spacings)]


def _intensities(
    channels: NDArray[Any], grids: list[Grid]
) -> tuple[list[NDArray[np.float32]], NDArray[np.float64]]:
    found, scales = [], []
    for voxels in channels:
        if (scale := scale_of(voxels)) is None:
            raise NoVolumeError("has no voxel that is finite")
        found.append(resampled(voxels, grids, scale.convert))
        scales.append([scale.low, scale.high])
    return [np.concatenate(cubes) for cubes in zip(*found, strict=True)], np.array(scales)
