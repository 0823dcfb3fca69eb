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

    `frame` is the height and width that it was cut from, within `bars` at the top, bottom, left and
    right. `layout` is the light in the ninths of all that, if anything was cut off. `filled` tells
    of a fill value, and `seams` of the blocks of compression; shrinking would hide both.
    """

    pixels: NDArray[np.float32]
    frame: tuple[int, int]
    filled: bool
    seams: NDArray[np.float32]
    bars: NDArray[np.int64]
    layout: NDArray[np.float32]

    @property
    def is_finite(self) -> bool:
        return bool(np.isfinite(self.pixels).all() and np.isfinite(self.layout).all())


def contents_of(image: ArrayLike) -> Contents:
    pixels = np.asarray(image)
    if pixels.ndim not in (2, 3) or not pixels.size:
        raise InputError(f"An image has shape {pixels.shape}; give (height, width[, channels]).")
    filled = pixels.dtype.kind in "if" and bool(customary_fills(pixels).any())
    picture, bars = unpadded(pixels := np.atleast_3d(pixels))
    square = _central_square(picture)
    small = resized(square, min(len(square), CANVAS_SIDE))
    layout = _ninths(pixels) if square.size < pixels.size else np.zeros((3, 3), np.float32)
    return Contents(small, picture.shape[:2], filled, seams_of(square), bars, layout)


def _ninths(pixels: NDArray[Any]) -> NDArray[np.float32]:
    """(3, 3) with a mean of 0, on a scale of the row's own."""
    if min(pixels.shape[:2]) < 3:
        return np.zeros((3, 3), np.float32)
    lines, columns = (
        [slice(n // 3), slice(n // 3, n - n // 3), slice(n - n // 3, n)] for n in pixels.shape[:2]
    )
    means = np.array([[pixels[y, x].mean(dtype=float) for x in columns] for y in lines])
    return ((means - means.mean()) / (np.abs(means).max() or 1)).astype(np.float32)


def _central_square(pixels: NDArray[Any]) -> NDArray[Any]:
    """Cut at whole pixels, since a cut between them would blur along one axis."""
    height, width, _ = pixels.shape
    if width > height:
        return _central_square(pixels.swapaxes(0, 1)).swapaxes(0, 1)
    start, odd = divmod(height - width, 2)
    first, second = pixels[start : start + width], pixels[start + odd : start + odd + width]
    return second if odd and _lot(second) > _lot(first) else first


def _lot(pixels: NDArray[Any]) -> tuple[int, bytes]:
    """A number that says nothing of an image, and that no turn, flip or pixel format changes.

    The values that come with it settle a tie.
    """
    lines = [0, (len(pixels) - 1) // 2, len(pixels) // 2, -1]
    values = np.concatenate([pixels[lines, :, 0], pixels[:, lines, 0].T])
    ranks = np.unique(values, return_inverse=True)[1].reshape(values.shape)
    return zlib.crc32(np.abs(np.diff(ranks)).sum().tobytes()), np.sort(values, None).tobytes()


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
