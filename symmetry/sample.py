"""Rows as they were stored: the input of every test."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .errors import InputError, unknown_name
from .kinds.clouds.elements import atomic_numbers
from .kinds.images.resize import CANVAS_SIDE, letterbox, shrink
from .options import LABEL_KINDS


@dataclass(frozen=True)
class Clouds:
    """Molecules, crystals or point clouds, laid end to end without padding.

    positions: (points, 3) float64. sizes: (rows,). species: (points,) atomic numbers.
    cell: (rows, 3, 3), one lattice vector per line. pbc: (rows, 3); all False for a molecule.
    oriented: False when a parser invented the Cartesian frame, as for CIF text.
    """

    positions: NDArray[np.float64]
    sizes: NDArray[np.int64]
    species: NDArray[np.int64] | None = None
    cell: NDArray[np.float64] | None = None
    pbc: NDArray[np.bool_] | None = None
    oriented: bool = True

    @classmethod
    def from_rows(
        cls,
        positions: Iterable[ArrayLike],
        *,
        species: Iterable[ArrayLike] | None = None,
        cell: ArrayLike | None = None,
        pbc: ArrayLike | None = None,
        oriented: bool = True,
    ) -> Self:
        """Join one (points, 3) array per row. A zero cell means "not periodic"."""
        rows = [np.asarray(row) for row in positions]
        for number, row in enumerate(rows):
            if row.ndim != 2 or not len(row) or row.shape[1] != rows[0].shape[1]:
                raise InputError(
                    f"Row {number} has shape {row.shape}; give one (points, 3) array per row."
                )
        if not rows:
            raise InputError("There are no rows; give one (points, 3) array per row.")
        joined = np.concatenate(rows, dtype=np.float64)
        sizes = np.array([len(row) for row in rows])
        if not np.isfinite(joined).all():
            first = np.searchsorted(sizes.cumsum(), np.isfinite(joined).all(1).argmin(), "right")
            raise InputError(f"Row {first} has a position that is not finite; drop that row.")
        numbers = None if species is None else _join_species(species, sizes)
        return cls(joined, sizes, numbers, *_lattice(cell, pbc, len(rows)), oriented)

    def __len__(self) -> int:
        return len(self.sizes)

    def take(self, index: NDArray[np.int64]) -> Clouds:
        """These rows, in this order."""
        sizes = self.sizes[index]
        shifts = (self.sizes.cumsum() - self.sizes)[index] - (sizes.cumsum() - sizes)
        points = np.arange(sizes.sum()) + shifts.repeat(sizes)
        species = None if self.species is None else self.species[points]
        cell = None if self.cell is None else self.cell[index]
        pbc = None if self.pbc is None else self.pbc[index]
        return Clouds(self.positions[points], sizes, species, cell, pbc, self.oriented)

    @property
    def kind(self) -> str:
        if not self.oriented:
            return "crystal-text"
        if self.cell is not None:
            return "periodic"
        return "point-cloud" if self.species is None else "molecule"


@dataclass(frozen=True)
class Images:
    """pixels: (rows, channels, side, side) float32, each image centred on one square canvas."""

    pixels: NDArray[np.float32]
    kind = "image"

    @classmethod
    def from_rows(cls, images: Iterable[ArrayLike]) -> Self:
        """Take (height, width) or (height, width, channels) arrays of any size, one at a time."""
        small = [shrink(image) for image in images]
        if not small:
            raise InputError("There are no images; give one (height, width) array per row.")
        side = min(CANVAS_SIDE, max(max(image.shape[:2]) for image in small))
        counts = {image.shape[2] for image in small}
        if len(counts - {1}) > 1:
            raise InputError(f"The images have {sorted(counts)} channels; give them one mode.")
        pixels = np.empty((len(small), max(counts), side, side), np.float32)
        for number, image in enumerate(small):
            pixels[number] = letterbox(image, side).transpose(2, 0, 1)
        if not np.isfinite(pixels).all():
            raise InputError("An image has a pixel that is not finite; drop that row.")
        return cls(pixels)

    def __len__(self) -> int:
        return len(self.pixels)

    def take(self, index: NDArray[np.int64]) -> Images:
        return Images(self.pixels[index])


@dataclass(frozen=True)
class Vectors:
    """values: (rows, dimension). One vector per row, for a matrix group in any dimension."""

    values: NDArray[np.float64]
    kind = "vector"

    def __post_init__(self) -> None:
        if not np.isfinite(self.values).all():
            raise InputError("A vector is not finite; drop that row.")

    def __len__(self) -> int:
        return len(self.values)

    def take(self, index: NDArray[np.int64]) -> Vectors:
        return Vectors(self.values[index])


@dataclass(frozen=True)
class Label:
    """One label of every row.

    values, by kind: class (rows,) indices into `classes`, -1 if missing; scalar (rows,) or
    (rows, n); vector and pseudovector (rows, 3); tensor (rows, 3, 3); atom-vector (points, 3).
    A missing number is NaN.
    """

    name: str
    kind: str
    values: NDArray[Any]
    classes: tuple[str, ...] = ()

    @classmethod
    def from_rows(cls, name: str, kind: str, rows: Sequence[Any] | NDArray[Any]) -> Self:
        """Take one value per row: a class name or None, a number, or an array (Voigt too)."""
        if kind not in LABEL_KINDS:
            raise unknown_name("label kind", kind, LABEL_KINDS)
        if kind == "class":
            given = rows.tolist() if hasattr(rows, "tolist") else rows
            known = {value for value in given if value is not None and value == value}
            ordered = sorted(known, key=lambda value: (isinstance(value, str), value))
            codes = {value: code for code, value in enumerate(ordered)}
            indices = np.array([codes.get(value, -1) for value in given])
            return cls(name, kind, indices, tuple(map(str, ordered)))
        try:
            if kind == "atom-vector":
                values = np.concatenate([np.asarray(row, np.float64) for row in rows])
            else:
                values = np.asarray(rows, np.float64)
            return cls(name, kind, _shaped(kind, values))
        except (ValueError, TypeError) as error:
            raise InputError(
                f"The label {name!r} does not hold one {kind} per row; give its real kind."
            ) from error


@dataclass(frozen=True, eq=False)
class Sample:
    """The audited rows.

    units: (rows,) values; rows that share one are never split apart.
    clusters: (rows,) the block, such as a row group, that each row was drawn with, when only some
    blocks were read. It widens the intervals.
    """

    data: Clouds | Images | Vectors
    labels: tuple[Label, ...] = ()
    units: NDArray[Any] | None = None
    clusters: NDArray[Any] | None = None

    def __post_init__(self) -> None:
        for what, values in (("units", self.units), ("clusters", self.clusters)):
            if values is not None and len(values) != len(self):
                raise InputError(f"There are {len(values)} {what} for {len(self)} rows.")
        for label in self.labels:
            expected, per = len(self), "rows"
            if label.kind == "atom-vector":
                if not isinstance(self.data, Clouds):
                    raise InputError(f"These rows have no atoms; give {label.name!r} another kind.")
                expected, per = len(self.data.positions), "atoms"
            if len(label.values) != expected:
                raise InputError(
                    f"The label {label.name!r} has {len(label.values)} values for {expected} {per}."
                )

    def __len__(self) -> int:
        return len(self.data)

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the rows, units and clusters. It leaves the labels out."""
        parts = [getattr(self.data, field.name) for field in fields(self.data)]
        digest = hashlib.sha256()
        for part in (*parts, self.units, self.clusters):
            array = np.asarray(part)
            array = array.astype(str) if array.dtype == object else array
            digest.update(f"{array.dtype}{array.shape}".encode())
            digest.update(array.tobytes())
        return digest.hexdigest()


def _join_species(species: Iterable[ArrayLike], sizes: NDArray[np.int64]) -> NDArray[np.int64]:
    rows = [np.atleast_1d(row) for row in species]
    if len(rows) != len(sizes):
        raise InputError(f"There are species for {len(rows)} rows and positions for {len(sizes)}.")
    for number, (row, size) in enumerate(zip(rows, sizes.tolist(), strict=True)):
        if row.shape != (size,):
            raise InputError(f"Row {number} has {size} positions but {row.size} species.")
    return atomic_numbers(np.concatenate(rows))


def _lattice(
    cell: ArrayLike | None, pbc: ArrayLike | None, rows: int
) -> tuple[NDArray[np.float64] | None, NDArray[np.bool_] | None]:
    if cell is None:
        return None, None
    try:
        vectors = np.broadcast_to(np.asarray(cell, np.float64), (rows, 3, 3))
        flags = np.broadcast_to(np.asarray(True if pbc is None else pbc, bool), (rows, 3))
    except ValueError as error:
        raise InputError("Give one 3 x 3 cell, and three pbc flags, per row.") from error
    if not np.isfinite(vectors).all():
        raise InputError("A cell is not finite; drop that row.")
    periodic = flags & vectors.any(2)
    if not periodic.any():
        return None, None
    # A box around a molecule is a convention of the program that wrote it, not part of the data.
    return vectors * periodic.any(1)[:, None, None], periodic


_VOIGT = np.array([[0, 5, 4], [5, 1, 3], [4, 3, 2]])


def _shaped(kind: str, values: NDArray[np.float64]) -> NDArray[np.float64]:
    flat = values.reshape(len(values), -1)
    if kind == "scalar":
        return flat[:, 0] if flat.shape[1] == 1 else flat
    if kind == "tensor":
        return flat[:, _VOIGT] if flat.shape[1] == 6 else flat.reshape(len(flat), 3, 3)
    if flat.shape[1] < 2:
        raise ValueError("a vector has several components")
    return flat
