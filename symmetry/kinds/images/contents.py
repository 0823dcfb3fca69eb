"""An image's contents, apart from its frame. Every step commutes with quarter turns and flips."""

import zlib
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...errors import InputError
from ..fill_values import customary_fills
from .compression import seams_of
from .padding import unpadded

CANVAS_SIDE = 32


@dataclass(frozen=True)
class Contents:
    """`pixels` is the (side, side, channels) central square, at most as large as the canvas.

    `frame` is the height and width that it was cut from. `filled` tells of a fill value, and
    `seams` of the blocks of compression; shrinking would hide both.
    """

    pixels: NDArray[np.float32]
    frame: tuple[int, int]
    filled: bool
    seams: NDArray[np.float32]


def contents_of(image: ArrayLike) -> Contents:
    pixels = np.asarray(image)
    if pixels.ndim not in (2, 3) or not pixels.size:
        raise InputError(f"An image has shape {pixels.shape}; give (height, width[, channels]).")
    filled = pixels.dtype.kind in "if" and bool(customary_fills(pixels).any())
    pixels = unpadded(np.atleast_3d(pixels))
    square = _central_square(pixels)
    small = resized(square, min(len(square), CANVAS_SIDE))
    return Contents(small, pixels.shape[:2], filled, seams_of(square))


def _central_square(pixels: NDArray[Any]) -> NDArray[Any]:
    """Cut at whole pixels, since a cut between them would blur along one axis."""
    height, width, _ = pixels.shape
    if width > height:
        return _central_square(pixels.swapaxes(0, 1)).swapaxes(0, 1)
    start, odd = divmod(height - width, 2)
    first, second = pixels[start : start + width], pixels[start + odd : start + odd + width]
    return second if odd and _lot(second) > _lot(first) else first


def _lot(pixels: NDArray[Any]) -> int:
    """A number that says nothing of an image, and that no turn or flip changes."""
    lines = [0, (len(pixels) - 1) // 2, len(pixels) // 2, -1]
    values = np.concatenate([pixels[lines], pixels.swapaxes(0, 1)[lines]])
    return zlib.crc32(np.sort(values, None).tobytes())


def resized(square: NDArray[Any], side: int) -> NDArray[np.float32]:
    """(side, side, channels), each pixel the mean of the area that it covers."""
    if len(square) == side:
        return square.astype(np.float32)
    shares = _overlaps(len(square), side)
    # Band by band, so that a large photograph is never held in floats all at once.
    bands = np.moveaxis(square, 2, 0)
    return np.stack([shares @ band.astype(np.float32) @ shares.T for band in bands], 2)


@lru_cache(maxsize=256)
def _overlaps(length: int, side: int) -> NDArray[np.float32]:
    """(side, length): the share of each output pixel that each input pixel covers."""
    edges = np.arange(length + 1) * side / length
    starts = np.arange(side)[:, None]
    covered = np.minimum(edges[1:], starts + 1) - np.maximum(edges[:-1], starts)
    return covered.clip(min=0).astype(np.float32)
