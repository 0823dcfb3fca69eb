"""A periodic cell, from its vectors or its lengths and angles, and the points placed in it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...errors import BadRowError
from ...records import Row
from ...records.fields import Field
from ...records.structure import Structure, cell_from_parameters
from ...records.values import as_flags, as_numbers, is_missing


@dataclass(frozen=True)
class CellReader:
    """fractional: the positions are fractions of the cell. cartesian: says so row by row."""

    field: Field
    pbc: Field | None
    angles: Field | None
    cartesian: Field | None
    fractional: bool

    def place(self, structure: Structure, row: Row) -> Structure:
        fractional = self._is_fractional(row)
        if not fractional and is_missing(self.field.value(row.values)):
            return structure
        cell, stored_as_vectors = self.lattice(row, structure.frame, structure.frames)
        return replace(
            structure,
            positions=structure.positions @ cell if fractional else structure.positions,
            cell=cell,
            pbc=self._flags(row),
            oriented=stored_as_vectors or not fractional,
        )

    def lattice(self, row: Row, frame: int = 0, frames: int = 1) -> tuple[NDArray[Any], bool]:
        """The cell, and whether the row gives its vectors."""
        name = self.field.name
        stored = as_numbers(self.field.value(row.values), name)
        if self.field.joined == "components":  # here each column holds a whole vector
            stored = stored.T
        if stored.size in (9, 9 * frames):
            return stored.reshape(-1, 3, 3)[frame if stored.size > 9 else 0], True
        parameters = stored.ravel().tolist()
        if stored.size == 3:
            angles = self.angles.value(row.values) if self.angles else [90] * 3
            parameters += as_numbers(angles, name).ravel().tolist()
        if len(parameters) != 6:
            raise BadRowError(f"has shape {stored.shape} in {name!r}, not (3, 3)")
        if parameters[3:] == [90] * 3:
            return np.diag(parameters[:3]), False
        if not self._is_fractional(row):
            raise BadRowError(f"has lengths and angles in {name!r}, which do not orient the cell")
        return cell_from_parameters(parameters), False

    def _is_fractional(self, row: Row) -> bool:
        stored = self.cartesian.value(row.values) if self.cartesian else None
        return self.fractional or not (is_missing(stored) or stored)

    def _flags(self, row: Row) -> NDArray[np.bool_]:
        if self.pbc is None or is_missing(stored := self.pbc.value(row.values)):
            return np.ones(3, bool)
        flags = as_flags(stored, self.pbc.name)
        if flags.size not in (1, 3):
            raise BadRowError(f"has {flags.size} flags in {self.pbc.name!r}, not 3")
        return flags if flags.size == 3 else flags.repeat(3)
