"""An image's contents, apart from its frame. Every step commutes with quarter turns and flips."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...errors import InputError
from ..fill_values import customary_fills
from .compression import seams_of
from .padding import unpadded
from .sides import sides_for

DETAILS, DETAIL_SIDE = 4, 16
_DETAIL_CANDIDATES = 8
_VALUES_AT_ONCE = 2**18


@dataclass(frozen=True)
class Contents:
    """`pixels` is the (side, side, channels) central square, reduced to a side if larger.

    `details` are (count, side, side, channels) patches of it that were cut before that, if any fit.
    `frame` is the height and width that it was cut from, within `bars` at the top, bottom, left and
    right. `layout` is the light in the ninths of all that, if anything was cut off. `filled` tells
    of a fill value, and `seams` of the blocks of compression; shrinking would hide both.
    """

    pixels: NDArray[np.float32]
    details: NDArray[np.float32]
    frame: tuple[int, int]
    filled: bool
    seams: NDArray[np.float32]
    bars: NDArray[np.int64]
    layout: NDArray[np.float32]

    @property
    def is_finite(self) -> bool:
        return bool(np.isfinite(self.pixels).all() and np.isfinite(self.layout).all())

    def recoloured(self, change: Callable[[NDArray[Any]], NDArray[Any]]) -> Self:
        """`change` works on the last axis, and is linear, so that it commutes with shrinking."""
        return replace(self, pixels=change(self.pixels), details=change(self.details))

    def reduced(self, side: int) -> Self:
        return replace(self, pixels=resized(self.pixels, min(side, len(self.pixels))))


def contents_of(image: ArrayLike, side: int | None = None) -> Contents:
    pixels = np.asarray(image)
    if pixels.ndim not in (2, 3) or not pixels.size:
        raise InputError(f"An image has shape {pixels.shape}; give (height, width[, channels]).")
    filled = pixels.dtype.kind in "if" and bool(customary_fills(pixels).any())
    picture, bars = unpadded(pixels := np.atleast_3d(pixels))
    square = _central_square(picture)
    small = resized(square, min(len(square), side or sides_for().most))
    layout = _ninths(pixels) if square.size < pixels.size else np.zeros((3, 3), np.float32)
    details = _details(square, zlib.crc32(small.tobytes()))
    return Contents(small, details, picture.shape[:2], filled, seams_of(square), bars, layout)


def _details(square: NDArray[Any], seed: int) -> NDArray[np.float32]:
    """The liveliest of some patches at random places. A small image gives none.

    Places and liveliness both go by discs, so that no angle is favoured.
    """
    if len(square) <= 2 * DETAIL_SIDE:
        return np.zeros((0, DETAIL_SIDE, DETAIL_SIDE, square.shape[2]), np.float32)
    distances, angles = np.random.default_rng(seed).random((2, _DETAIL_CANDIDATES))
    reach = (len(square) - DETAIL_SIDE) / 2
    places = reach * distances**0.5 * np.exp(2j * np.pi * angles)
    corners = np.rint(reach + np.stack([places.real, places.imag], 1)).astype(int)
    found = np.array([square[y : y + DETAIL_SIDE, x : x + DETAIL_SIDE] for y, x in corners], float)
    disc = np.hypot(*np.indices(found.shape[1:3]) - (DETAIL_SIDE - 1) / 2) < DETAIL_SIDE / 2
    with np.errstate(all="ignore"):  # such a row is refused later
        lively = np.argsort(-found[:, disc].std(1).sum(1), kind="stable")
        return found[lively[:DETAILS]].astype(np.float32)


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
    """(side, side, channels), each pixel the mean of the area that it covers, or interpolated."""
    if len(square) == side:
        return square.astype(np.float32)
    shares = (_overlaps if side < len(square) else _slopes)(len(square), side)
    # A few lines at a time, so that a large photograph is never held in floats all at once.
    lines = []
    for some in np.array_split(shares, min(side, 1 + square.size // _VALUES_AT_ONCE)):
        first, last = np.flatnonzero(some.any(0))[[0, -1]]
        used = square[first : last + 1].astype(np.float32).reshape(last + 1 - first, -1)
        lines.append(some[:, first : last + 1] @ used)
    return shares @ np.concatenate(lines).reshape(side, len(square), -1)


@lru_cache(maxsize=256)
def _overlaps(length: int, side: int) -> NDArray[np.float32]:
    """(side, length): the share of each output pixel that each input pixel covers."""
    edges = np.arange(length + 1) * side / length
    starts = np.arange(side)[:, None]
    covered = np.minimum(edges[1:], starts + 1) - np.maximum(edges[:-1], starts)
    return covered.clip(min=0).astype(np.float32)


@lru_cache(maxsize=256)
def _slopes(length: int, side: int) -> NDArray[np.float32]:
    """The same for enlarging, where areas would draw each pixel as a square along the axes."""
    places = ((np.arange(side) + 0.5) * length / side - 0.5).clip(0, length - 1)
    return (1 - np.abs(places[:, None] - np.arange(length))).clip(min=0).astype(np.float32)
