"""Turning images, volumes and masks about their centres.

An element acts on (right, up) of an image, and on the three axes of a volume in their order.
"""

import sys
from math import isqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..groups.exact import Matrix, is_on_grid
from .points import MisfitError
from .values import Array, as_numpy, is_tensor, sort_of, taken

# Grey, colour and alpha. A longer axis is of channels only if nothing else fits.
MOST_CHANNELS = 4
# (line, column) from (right, up).
_TO_PIXELS = np.array([[0.0, -1.0], [1.0, 0.0]])


def first_axis(shape: tuple[int, ...], dimension: int, sides: tuple[int, ...] = ()) -> int:
    """Where the grid's axes begin; channels come before or after. `sides` are those expected."""
    last = len(shape) - dimension
    if last < 0:
        raise MisfitError("an image" if dimension == 2 else f"a grid of {dimension} axes")
    fitting = [it for it in (last, last - 1) if it >= 0 and shape[it : it + dimension] == sides]
    if len(fitting) == 1 or not last:
        return (*fitting, 0)[0]
    before, after, middle = shape[last - 1], shape[-1], shape[last]
    if min(before, after) > MOST_CHANNELS and middle in (before, after):
        return last if middle == after else last - 1  # bands of a square
    is_last = after < before if before <= MOST_CHANNELS or last == 1 else after <= MOST_CHANNELS
    return last - 1 if is_last else last


def unflattened(array: Array, dimension: int) -> Array:
    """A flat list of pixels is a square."""
    if array.ndim != 1 or dimension != 2 or (side := isqrt(len(array))) ** 2 != len(array):
        return array
    return array.reshape(side, side)


def on_axes(element: Matrix) -> Matrix:
    """The element as it acts on an array's indices."""
    return _TO_PIXELS @ element @ _TO_PIXELS.T if len(element) == 2 else element


def source_axes(element: Matrix) -> NDArray[np.int64]:
    """For each axis of the turned array, the stored one that it runs along."""
    return np.abs(on_axes(element)).argmax(1)


def turn_grid(
    array: Array, element: Matrix, first: int, *, nearest: bool, keep_frame: bool
) -> Array:
    """Values stay exact where they can. Otherwise the corners are cut, and zeros come in."""
    matrix, order = on_axes(element), source_axes(element)
    sides = np.array(array.shape[first : first + len(matrix)])
    if not is_on_grid(matrix) or (keep_frame and (sides[order] != sides).any()):
        return _resampled(array, matrix, first, nearest or sort_of(array) == "b")
    axes = [*range(first), *(first + order).tolist(), *range(first + len(order), array.ndim)]
    backwards = tuple(first + n for n, line in enumerate(matrix) if line.sum() < 0)
    if is_tensor(array):
        return array.permute(axes).flip(backwards).contiguous()
    return np.flip(array.transpose(axes), backwards).copy()


def turn_picture(picture: Any, element: Matrix, *, nearest: bool, keep_frame: bool) -> Any:
    """One of Pillow's images, in the same mode."""
    pillow, matrix = sys.modules["PIL.Image"], on_axes(element)
    swaps = abs(matrix[0, 1]) > 0.5
    if is_on_grid(matrix) and not (keep_frame and swaps and picture.width != picture.height):
        made = picture.transpose(pillow.Transpose.TRANSPOSE) if swaps else picture.copy()
        flips = (pillow.Transpose.FLIP_TOP_BOTTOM, pillow.Transpose.FLIP_LEFT_RIGHT)
        for line, flip in zip(matrix, flips, strict=True):
            made = made.transpose(flip) if line.sum() < 0 else made
        return made
    back, centre = matrix.T[::-1, ::-1], np.array(picture.size) / 2
    affine = np.column_stack([back, centre - back @ centre]).ravel().tolist()
    # Pillow would blend the two bytes of a 16-bit pixel one by one.
    is_exact = nearest or picture.mode.startswith(("I;", "P", "1"))
    sampling = pillow.Resampling.NEAREST if is_exact else pillow.Resampling.BILINEAR
    return picture.transform(picture.size, pillow.Transform.AFFINE, affine, sampling)


def turn_scan(scan: Any, element: Matrix, *, nearest: bool, keep_frame: bool) -> Any:
    """One of nibabel's images. Its axes point where they did, so the body turns in the world."""
    voxels = np.asanyarray(scan.dataobj)
    spacing, affine = np.linalg.norm(scan.affine[:3, :3], axis=0), scan.affine.copy()
    if is_on_grid(element) and not keep_frame:
        affine[:3, :3] *= spacing[source_axes(element)] / spacing
        voxels = turn_grid(voxels, element, 0, nearest=nearest, keep_frame=False)
    else:
        voxels = _resampled(voxels, spacing[:, None] * element / spacing, 0, nearest)
    # `datasets` wraps nibabel's class in one that is built in another way.
    plain = next(it for it in type(scan).__mro__ if it.__module__.startswith("nibabel"))
    return plain(voxels, affine, scan.header)


def _resampled(array: Array, matrix: Matrix, first: int, nearest: bool) -> Array:
    """The turned array has at x, from the centre, what the stored one has at x @ matrix."""
    size, shape = len(matrix), tuple(array.shape)
    sides = np.array(shape[first : first + size])
    places = (np.moveaxis(np.indices(sides.tolist()), 0, -1) - (sides - 1) / 2) @ matrix
    flat = array.reshape(int(np.prod(shape[:first])), int(sides.prod()), -1)
    if nearest:
        index = np.rint(places + (sides - 1) / 2).astype(np.int64).reshape(-1, size)
        outside = np.flatnonzero(((index < 0) | (index >= sides)).any(1))
        moved = taken(flat, np.ravel_multi_index(tuple(index.T), tuple(sides), mode="clip"), 1)
        moved[:, outside] = 0
        return moved.reshape(shape)
    import torch

    bands = flat if is_tensor(flat) else torch.from_numpy(np.array(flat, np.float64))
    wide = bands.dtype if bands.dtype in (torch.float32, torch.float64) else torch.float32
    grid = torch.from_numpy((2 * places / sides)[..., ::-1].copy()).to(bands.device, wide)
    bands = bands.to(wide).swapaxes(1, 2).reshape(1, -1, *sides.tolist())
    moved = torch.nn.functional.grid_sample(bands, grid[None], align_corners=False)
    moved = moved.reshape(len(flat), -1, flat.shape[1]).swapaxes(1, 2).reshape(shape)
    moved = moved.round() if sort_of(array) == "i" else moved
    return moved.to(array.dtype) if is_tensor(array) else as_numpy(moved).astype(array.dtype)
