"""Molecules, crystals and point clouds as they were stored."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...errors import InputError
from ...sample import Data, shape_range
from ..fill_values import absurd, customary_fills
from .elements import atomic_numbers


@dataclass(frozen=True)
class Clouds(Data):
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

    def take(self, index: NDArray[np.int64]) -> Self:
        sizes = self.sizes[index]
        shifts = (self.sizes.cumsum() - self.sizes)[index] - (sizes.cumsum() - sizes)
        points = np.arange(sizes.sum()) + shifts.repeat(sizes)
        species = None if self.species is None else self.species[points]
        cell = None if self.cell is None else self.cell[index]
        pbc = None if self.pbc is None else self.pbc[index]
        return type(self)(self.positions[points], sizes, species, cell, pbc, self.oriented)

    def joined(self, other: Self) -> Self:
        both = [self, other]
        if self.cell is not None or other.cell is not None:
            both = [each._with_cells() for each in both]
        return Data.joined(*both)

    def _with_cells(self) -> Self:
        if self.cell is not None:
            return self
        return replace(self, cell=np.zeros((len(self), 3, 3)), pbc=np.zeros((len(self), 3), bool))

    def spoiled(self) -> NDArray[np.bool_]:
        starts = self.sizes.cumsum() - self.sizes
        filled = np.any([customary_fills(axis) for axis in self.positions.T], 0)
        rows = np.logical_or.reduceat(filled, starts)
        flat, starts = self.positions.ravel(), starts * len(self.positions.T)
        largest = np.maximum(np.maximum.reduceat(flat, starts), -np.minimum.reduceat(flat, starts))
        if self.cell is not None:
            rows |= customary_fills(self.cell).any((1, 2))
            largest = np.maximum(largest, np.abs(self.cell).max((1, 2)))
        return rows | absurd(largest)

    def sizes_in_words(self) -> str:
        return f"{shape_range(self.sizes[:, None])} {'points' if self.species is None else 'atoms'}"

    def atoms(self) -> tuple[NDArray[np.int64], NDArray[np.int64] | None]:
        return self.sizes, self.species

    @property
    def kind(self) -> str:
        if not self.oriented:
            return "crystal-text"
        if self.cell is not None:
            return "periodic"
        return "point-cloud" if self.species is None else "molecule"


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


def check_coordinates(clouds: Clouds) -> None:
    if clouds.positions.shape[1] != 3:
        raise InputError(f"Points have {clouds.positions.shape[1]} coordinates; give three each.")
