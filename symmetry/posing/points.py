"""Turning positions, cells, vectors and tensors, however their numbers are laid out."""

from dataclasses import dataclass
from functools import cached_property
from math import isqrt, prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..groups.exact import Matrix
from .field_kinds import FieldKind
from .values import Array, as_numpy, mapped, stacked, taken

_VOIGT = np.array([0, 5, 4, 5, 1, 3, 4, 3, 2])
_OF_NINE = np.array([0, 4, 8, 5, 2, 1])
# Beside 0 and -1, rows are padded with numbers such as -99, 999 or 1e9.
_LEAST_FILLER = 99
# Normals that were stored in float16 or with three decimals are this near to unit length.
_UNIT_TOLERANCE = 0.01


class MisfitError(ValueError):
    """The message completes "... which is not"."""


def is_transposed(shape: tuple[int, ...], dimension: int) -> bool:
    return len(shape) > 1 and shape[-2] == dimension != shape[-1]


def as_points(array: Array, dimension: int, atoms: int | None = None) -> Array:
    """(..., points, values) from that, from (..., dimension, points), or from flat lists."""
    if not (shape := tuple(array.shape)):
        raise MisfitError(f"points of {dimension} coordinates")
    is_flat = len(shape) == 1 or (
        atoms is not None and atoms > 1 and shape[-1] == atoms * dimension
    )
    if is_flat and not shape[-1] % dimension:
        return array.reshape(*shape[:-1], -1, dimension)
    if is_transposed(shape, dimension) and atoms in (None, shape[-1]):
        return array.swapaxes(-1, -2)
    if len(shape) < 2 or shape[-1] < dimension:
        raise MisfitError(f"points of {dimension} coordinates")
    return array


def as_stored(points: Array, stored: Array) -> Array:
    """The reverse of `as_points`."""
    if points.ndim == stored.ndim and points.shape != stored.shape:
        return points.swapaxes(-1, -2)
    return points.reshape(stored.shape)


def has_normals(points: Array) -> bool:
    if points.shape[-1] < 6:
        return False
    lengths = np.linalg.norm(as_numpy(points[..., 3:6]).astype(float), axis=-1)
    lengths = lengths[lengths > 0]
    return bool(len(lengths) and np.mean(np.abs(lengths - 1) < _UNIT_TOLERANCE) > 0.9)


def padding_of(points: NDArray[Any], absent: NDArray[np.bool_] | None) -> NDArray[np.bool_]:
    """Which points are filler: not finite, or (c, c, c) with a usual c where no atom can be."""
    first, missing = points[..., 0].astype(np.float64), ~np.isfinite(points).all(-1)
    usual = (first == 0) | (first == -1) | (np.abs(first) >= _LEAST_FILLER)
    if not (filler := usual & (points == points[..., :1]).all(-1)).any():
        return missing
    as_last = np.flip(filler & (first == first[..., -1:]), -1)
    run = np.flip(np.logical_and.accumulate(as_last, -1), -1)
    # One point at the origin, or amid a box of side 200, may be an atom.
    is_absurd = (first <= -_LEAST_FILLER) | np.isin(first, (99, 999)) | (first >= 9999)
    padded = run & ((run.sum(-1, keepdims=True) > 1) | is_absurd)
    if absent is not None and absent.shape == filler.shape[-absent.ndim :]:
        # So may one whose type is 0.
        padded |= filler & absent & (run | ((filler & absent).sum() > 1))
    return padded | missing


@dataclass(frozen=True)
class Motion:
    """One element as it acts on one row. `atoms` counts its points, and `absent` marks the
    places that its species or its count leave empty. `centre` is of the turn, for each frame.
    """

    element: Matrix
    atoms: int | None = None
    absent: NDArray[np.bool_] | None = None
    padding: NDArray[np.bool_] | None = None
    centre: Matrix | None = None

    @cached_property
    def sign(self) -> float:
        return float(np.sign(np.linalg.det(self.element)))

    def turned(self, array: Array, kind: FieldKind) -> Array:
        match kind:
            case FieldKind.POSITIONS:
                return self._positions(array)
            case FieldKind.CELL:
                return self._cell(array)
            case FieldKind.VECTOR | FieldKind.ATOM_VECTOR:
                return self._vectors(array, self.element)
            case FieldKind.PSEUDOVECTOR | FieldKind.ATOM_PSEUDOVECTOR:
                return self._vectors(array, self.sign * self.element)
            case FieldKind.HESSIAN:
                return self._hessian(array)
            case FieldKind.FACES:
                return self._faces(array)
        return self._tensors(array)

    def _positions(self, array: Array) -> Array:
        size = len(self.element)
        points = as_points(array, size, self.atoms)
        matrix = np.eye(points.shape[-1])
        matrix[:size, :size] = self.element
        if size == 3 and has_normals(points):
            matrix[3:6, 3:6] = self.element
        shift = None
        if self.centre is not None:
            frames = self.centre.shape[:-2]
            is_alike = tuple(points.shape[:-2]) == frames
            centre = self.centre if is_alike else self.centre.reshape(-1, size)[0]
            shift = np.zeros((*centre.shape[:-1], len(matrix)))
            shift[..., :size] = centre - centre @ self.element.T
        still = padding_of(as_numpy(points[..., :size]), self.absent)
        return as_stored(mapped(points, matrix, shift, still if still.any() else None), array)

    def _cell(self, array: Array) -> Array:
        size, count = len(self.element), prod(array.shape)
        if count == 6 and size == 3 and (as_numpy(array).ravel()[3:] == 90).all():
            array, count = array.reshape(-1)[:3], 3
        if count == size:  # the lengths of a box
            lengths = array.reshape(-1)
            eye = np.eye(size)
            array = stacked([mapped(lengths, np.diag(line)) for line in eye])
        elif count % size**2:
            raise MisfitError("the vectors of a cell, nor the lengths of an upright box")
        return mapped(array.reshape(-1, size), self.element).reshape(array.shape)

    def _vectors(self, array: Array, matrix: Matrix) -> Array:
        size, shape = len(matrix), tuple(array.shape)
        if is_transposed(shape, size) and (shape[-1] == self.atoms or shape[-1] % size):
            return self._vectors(array.swapaxes(-1, -2), matrix).swapaxes(-1, -2)
        if not shape or shape[-1] % size:
            raise MisfitError(f"vectors of {size} components")
        return self._lines(array, matrix)

    def _tensors(self, array: Array) -> Array:
        size, shape = len(self.element), tuple(array.shape)
        both = np.asarray(np.kron(self.element, self.element), np.float64)
        is_voigt = size == 3 and (shape[-1:] == (6,) or shape == (6 * (self.atoms or 1),))
        if is_voigt:
            return self._lines(array, both[_OF_NINE] @ np.eye(6)[_VOIGT])
        if not shape or prod(shape) % size**2 or shape[-1] % size:
            raise MisfitError(f"{size} x {size} tensors" + ", nor 6 in Voigt's order" * (size == 3))
        return self._lines(array, both)

    def _lines(self, array: Array, matrix: Matrix) -> Array:
        lines, still = array.reshape(-1, len(matrix)), None
        if self.padding is not None and self.padding.size == len(lines):
            plain = as_numpy(lines)
            still = self.padding.ravel() & (plain == plain[:, :1]).all(1)
        return mapped(lines, matrix, still=still).reshape(array.shape)

    def _hessian(self, array: Array) -> Array:
        size = len(self.element)
        if array.ndim == 4 and tuple(array.shape[2:]) == (size, size) != tuple(array.shape[:2]):
            return self._tensors(array)
        side = isqrt(prod(array.shape))
        if side**2 != prod(array.shape) or side % size:
            raise MisfitError(f"a matrix of {size} lines and columns for each atom")
        blocks = array.reshape(side // size, size, -1, size).swapaxes(1, 2)
        return self._tensors(blocks).swapaxes(1, 2).reshape(array.shape)

    def _faces(self, array: Array) -> Array:
        """A mirror would turn a mesh inside out, unless each face runs the other way round."""
        if self.sign > 0 or array.ndim != 2:
            return array
        axis = 0 if is_transposed(tuple(array.shape), 3) else 1
        return taken(array, np.arange(array.shape[axis])[::-1], axis)
