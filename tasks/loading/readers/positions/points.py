"""Positions, species and cell columns, read into one structure per row."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .....symmetry.kinds.clouds.padding import Padding, is_filler
from ...errors import BadRowError
from ...limits import MAX_POINTS, check_limit
from ...records import Row
from ...records.fields import Field
from ...records.structure import MIXED_SITES, Structure, main_species
from ...records.values import as_numbers, as_species
from .cells import CellReader

_JUST_PLACES = ("pos", "positions", "coords", "coordinates", "r")
_WIDEST_POINT = 9


@dataclass(frozen=True)
class CloudReader:
    """transposed: stored as (3, points). residues: as (residues, atoms, 3), with gaps."""

    positions: Field
    seed: int
    species: Field | None = None
    cell: CellReader | None = None
    count: Field | None = None
    energies: Field | None = None
    shares: Field | None = None
    transposed: bool = False
    residues: bool = False
    padding: Padding = field(default_factory=Padding)

    def __call__(self, row: Row) -> Structure:
        frames = self.frames(row)
        numbers, mixed = self._species(row, len(frames))
        frames = self._split_flat(frames, row, numbers)
        frame = 0
        if len(frames) > 1:
            frame = int(np.random.default_rng([self.seed, row.number, 0]).integers(len(frames)))
        check_limit(frames.shape[1], MAX_POINTS, "points", "thin the clouds first")
        structure = Structure(
            frames[frame], frame=frame, frames=len(frames), notes=(MIXED_SITES,) * mixed
        )
        structure = self._without_padding(structure, row, numbers)
        return self.cell.place(structure, row) if self.cell else structure

    def frames(self, row: Row) -> NDArray[Any]:
        """(frames, points, 3)."""
        name = self.positions.name
        array = as_numbers(self.positions.value(row.values), name)
        if self.transposed and array.ndim == 2:
            array = array.T
        if (array.ndim == 1 or self.residues) and not array.size % 3:
            array = array.reshape(-1, 3)
        # Scanners append colours, normals or intensities to each point.
        wide = self.positions.core not in _JUST_PLACES and array.ndim == 2
        if array.ndim not in (2, 3) or not array.size:
            raise BadRowError(f"has shape {array.shape} in {name!r}, not (points, 3)")
        if not 3 <= (width := array.shape[-1]) <= (_WIDEST_POINT if wide else 3):
            raise BadRowError(f"has shape {array.shape} in {name!r}, not (points, 3)")
        if width > 3 and _starts_with_something_else(array):
            raise BadRowError(f"has {width} values per point in {name!r}; x may not be the first")
        return array[..., :3].reshape(-1, array.shape[-2], 3)

    def _species(self, row: Row, frames: int) -> tuple[NDArray[np.int64] | None, bool]:
        """Also whether any site is shared by several."""
        if self.species is None:
            return None, False
        stored, mixed = self.species.value(row.values), False
        if self.shares and self.species.name.endswith("sites.species.element"):
            stored, mixed = main_species(stored, self.shares.value(row.values))
        numbers = as_species(stored, self.species.name)
        if numbers.ndim == 2 and len(numbers) == frames and (numbers == numbers[0]).all():
            return numbers[0], mixed
        return numbers.ravel(), mixed

    def _split_flat(
        self, frames: NDArray[Any], row: Row, numbers: NDArray[np.int64] | None
    ) -> NDArray[Any]:
        """Conformers laid end to end: there are as many as the row has energies."""
        if self.energies is None or len(frames) > 1:
            return frames
        count, points = np.size(self.energies.value(row.values)), frames.shape[1]
        if not 1 < count < points or points % count:
            return frames
        if numbers is not None and len(numbers) * count != points:
            return frames
        return frames.reshape(count, -1, 3)

    def _without_padding(
        self, structure: Structure, row: Row, numbers: NDArray[np.int64] | None
    ) -> Structure:
        positions = structure.positions
        if self.residues:
            return structure.take(np.flatnonzero(np.nan_to_num(positions).any(1)))
        counted = self._counted(positions, row)
        if numbers is None or self.species is None:
            return structure.take(np.arange(counted or self.padding.length(positions)))
        spare = positions[len(numbers) :]
        if numbers[len(positions) :].any() or (len(spare) and not is_filler(spare)):
            raise BadRowError(
                f"has {len(positions)} positions in {self.positions.name!r} but "
                f"{len(numbers)} species in {self.species.name!r}"
            )
        if len(numbers) != len(positions):
            numbers = np.pad(numbers[: len(positions)], (0, len(spare)))
        if (atoms := self.padding.atoms(positions, numbers, counted)) is None:
            raise BadRowError(f"has atoms that are of no element in {self.species.name!r}")
        return replace(structure, species=numbers).take(atoms)

    def _counted(self, positions: NDArray[Any], row: Row) -> int | None:
        """The row's own count of its points, if all that follows them is one filler."""
        count = self.count.value(row.values) if self.count else None
        if not isinstance(count, int) or not 0 < count != len(positions):
            return None
        if count < len(positions) and is_filler(positions[count:]):
            return count
        flat = self.species is None and np.ndim(self.positions.value(row.values)) == 1
        if flat and positions.size / count in (2, 4, 5, 6, 7):
            name = self.positions.name
            raise BadRowError(f"has {positions.size // count} numbers per point in {name!r}, not 3")
        return None


def _starts_with_something_else(points: NDArray[Any]) -> bool:
    """An element, an index, or the energy of a four-momentum."""
    first, rest = points[:, 0], points[:, 1:4]
    counts = np.array_equal(first, np.round(first)) and not np.array_equal(rest, np.round(rest))
    # An energy is at least the momentum; rounding can put a massless particle's just under it.
    return counts or bool((first >= 0.999 * np.linalg.norm(rest, axis=1)).all())
