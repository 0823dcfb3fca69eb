"""Which arrays are volumes, and which of their axes holds channels."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

# An axis no longer than this holds channels.
MOST_CHANNELS = 4
# Satellites have up to 13 bands, and spectral cameras far more bands than this times their side.
_FEWEST_SLICES, _MOST_OBLONG = 16, 4


class NoVolumeError(ValueError):
    """The message completes "the row ..."."""


def grid_shape(shape: tuple[int, ...]) -> tuple[int, ...] | None:
    """The three long axes, beside which there may be one of channels, first or last."""
    shape = tuple(length for length in shape if length > 1)
    if len(shape) == 4:
        shape = shape[1:] if shape[0] <= MOST_CHANNELS else shape[:3] * (shape[3] <= MOST_CHANNELS)
    return shape if len(shape) == 3 and min(shape) > MOST_CHANNELS else None


def channels_first(volume: ArrayLike) -> NDArray[Any]:
    voxels = np.asarray(volume)
    if grid_shape(voxels.shape) is None or voxels.dtype.kind not in "fiub":
        raise NoVolumeError(f"has shape {voxels.shape} and type {voxels.dtype}, not a volume's")
    voxels = voxels.squeeze()
    if voxels.ndim == 3:
        return voxels[None]
    return voxels if len(voxels) <= MOST_CHANNELS else np.moveaxis(voxels, 3, 0)


def is_no_image(shape: tuple[int, ...]) -> bool:
    """Whether three axes are too alike for one of them to be the channels of an image."""
    least, most = min(shape), max(shape)
    return least == most or (least >= _FEWEST_SLICES and most <= _MOST_OBLONG * least)
