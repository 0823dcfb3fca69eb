"""Resizing that commutes with quarter turns and flips, so that it cannot add a direction."""

from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...errors import InputError

CANVAS_SIDE = 32


def shrink(image: ArrayLike) -> NDArray[np.float32]:
    """Reduce a (height, width[, channels]) image to at most the canvas; safe to apply twice."""
    pixels = np.asarray(image)
    if pixels.ndim not in (2, 3) or not pixels.size:
        raise InputError(f"An image has shape {pixels.shape}; give (height, width[, channels]).")
    pixels = np.atleast_3d(pixels).astype(np.float32, copy=False)
    return letterbox(pixels, CANVAS_SIDE) if max(pixels.shape[:2]) > CANVAS_SIDE else pixels


def letterbox(pixels: NDArray[np.float32], side: int) -> NDArray[np.float32]:
    """Centre (height, width, channels) on a square of zeros, keeping its aspect ratio."""
    height, width, channels = pixels.shape
    if height == width == side:
        return pixels
    longest = max(height, width)
    lines = _overlaps(height, longest, side) @ pixels.reshape(height, -1)
    return _overlaps(width, longest, side) @ lines.reshape(side, width, channels)


@lru_cache(maxsize=256)
def _overlaps(length: int, longest: int, side: int) -> NDArray[np.float32]:
    """(side, length): the share of each output pixel that each centred input pixel covers."""
    edges = (np.arange(length + 1) - length / 2) * side / longest + side / 2
    starts = np.arange(side)[:, None]
    covered = np.minimum(edges[1:], starts + 1) - np.maximum(edges[:-1], starts)
    return covered.clip(min=0).astype(np.float32)
