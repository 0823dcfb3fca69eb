"""Settle how a column of positions is laid out, and which species and cell go with it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .....symmetry.kinds.clouds.padding import Padding, learn_padding
from .....symmetry.posing.residues import is_protein
from .....symmetry.results import Caveat
from ...columns.candidates import CHOSEN, GENERIC, NAMED, QUALIFIED, UNKNOWN, Candidate
from ...columns.probe import Probe
from ...errors import listed
from ...options import DataOptions
from ...records import names
from ...records.fields import Field
from ...records.values import as_array, as_flags, as_numbers, as_species, is_missing
from .cells import CellReader
from .companions import Companions
from .plausibility import are_crowded, look_like_types
from .points import CloudReader

_MOMENTA = Caveat(
    "momenta",
    "The points are particles' momenta. If they come from a collider, only turns about the beam "
    "are a symmetry; test those with --group so2-z --origin stored.",
)
_NO_CELL = Caveat(
    "no_cell",
    "The rows seem periodic but have no 3 x 3 cell, so they are tested as molecules. "
    "If a column holds the cell, name it with --column cell=NAME.",
)


@dataclass(frozen=True)
class PointLayout:
    positions: Candidate
    companions: Companions
    probe: Probe
    options: DataOptions

    @cached_property
    def bare(self) -> CloudReader:
        """Reads the points alone."""
        if self.positions.field.role:
            return CloudReader(self.positions.field, self.options.seed)
        tables = [array.shape for array in self._arrays if array.ndim == 2]
        reader = CloudReader(
            self.positions.field,
            self.options.seed,
            count=self.companions.count,
            energies=self.companions.energies,
            shares=self.companions.shares,
            transposed=all(lines == 3 for lines, _ in tables) and any(w != 3 for _, w in tables),
            residues=2 * sum(map(is_protein, self._arrays)) > len(self._arrays),
        )
        rows = self.probe.tried(lambda row: reader.frames(row)[0])
        return replace(reader, padding=Padding() if reader.residues else learn_padding(rows))

    def is_evident(self) -> bool:
        """Whether the column may be read as positions without being asked to."""
        if self._lacks_cell:
            return False
        if self.positions.rank == CHOSEN or any(self._share(c.field) > 0.5 for c in self._species):
            return True
        return self.positions.rank != UNKNOWN and not self.doubt()

    def doubt(self) -> str:
        """Why, with no species to confirm it, the column could be something else."""
        field, arrays = self.positions.field, self._arrays
        if self._lacks_cell:
            return "holds fractions, but there is no 3 x 3 cell"
        if all(array.size <= 3 for array in arrays):
            return "holds one point per row"
        if all(array.ndim == 1 for array in arrays):
            odd = [bool(a.size % 3 or a.size < 9 or (a == a.round()).all()) for a in arrays]
            if self.positions.rank > NAMED or field.core == "r" or np.mean(odd) > 0.2:
                return "is a flat list that may not be of x, y and z"
        if self.positions.rank == GENERIC and 2 * sum(map(_is_smooth, arrays)) > len(arrays):
            return "changes smoothly from point to point, as a time series does"
        stacked = any(array.ndim == 3 and len(array) > 1 for array in arrays)
        conformers = self.companions.energies or field.core.startswith("conform")
        if stacked and not conformers and not self.bare.residues:
            return "has three axes, and the first may not be of frames"
        return ""

    def settle(self) -> tuple[CloudReader, dict[str, Field], list[Caveat]]:
        field, reader, caveats = self.positions.field, self.bare, []
        chosen = {"positions": field}
        if field.joined == "points" and field.columns[0].lower().startswith("px"):
            caveats.append(_MOMENTA)
        if not reader.transposed and any(a.ndim > 1 and a.shape[-1] > 3 for a in self._arrays):
            message = (
                f"Of each point's values in {field.name!r}, the first three are read as x, y and "
                "z. If another column holds those, name it with --column positions=NAME."
            )
            caveats.append(Caveat("first_three_values", message))
        if species := self._choose_species():
            chosen["species"] = species
        elif unfit := [candidate.field.name for candidate in self._species]:
            message = (
                f"No element per point is in {listed(unfit)}, so the rows are read as points. "
                f"If those are elements and not types, give --column species={listed(unfit[:1])}."
            )
            caveats.append(Caveat("no_species", message))
        cell = self._choose_cell()
        if cell is None:
            return replace(reader, species=species), chosen, caveats + [_NO_CELL] * self._periodic()
        stated = cell.fractional or cell.cartesian or field.role or self.options.coordinates
        if not stated and self._holds_fractions(cell, species):
            cell = replace(cell, fractional=True)
            message = (
                f"The values of {field.name!r} lie within 1, so they are read as fractions of the "
                "cell. If they are lengths, give --coordinates cartesian."
            )
            caveats.append(Caveat("fractional_positions", message))
        return replace(reader, species=species, cell=cell), chosen | {"cell": cell.field}, caveats

    @cached_property
    def _arrays(self) -> list[NDArray[Any]]:
        return self.probe.arrays(self.positions.field)

    @property
    def _named_fractions(self) -> bool:
        if self.options.coordinates:
            return self.options.coordinates == "fractional"
        return is_fractional(self.positions.field)

    @property
    def _lacks_cell(self) -> bool:
        return self._named_fractions and self._choose_cell() is None

    @property
    def _species(self) -> list[Candidate]:
        taken = self.positions.field.columns
        return [c for c in self.companions.species if c.field.name not in taken]

    def _share(self, species: Field) -> float:
        """Of the rows that have positions, the share in which the species match them."""
        matched = self.probe.tried(replace(self.bare, species=species))
        return len(matched) / max(1, len(self.probe.tried(self.bare.frames)))

    def _choose_species(self) -> Field | None:
        fitting = []
        for candidate in self._species:
            numbered = not any(
                a.dtype.kind in "USO" for a in self.probe.values(candidate.field, as_array)
            )
            if (
                candidate.rank > NAMED
                and numbered
                and look_like_types(self.probe.values(candidate.field, as_species))
            ):
                continue
            if self._share(candidate.field) >= (0.5 if candidate.rank <= NAMED else 0.9):
                # Symbols can only be elements, while numbers may stand for types.
                spelled = not numbered and candidate.field.key != "atomnames"
                better = candidate.rank == GENERIC and spelled
                fitting.append(replace(candidate, rank=QUALIFIED) if better else candidate)
        if fitting:
            return self.probe.only(fitting, as_species).field
        # Elements under a sure name that do not match the positions are a fault to report.
        for candidate in self._species:
            whole = [numbers.all() for numbers in self.probe.values(candidate.field, as_species)]
            if candidate.rank == CHOSEN or (
                candidate.rank == NAMED and 2 * sum(whole) > len(whole)
            ):
                return candidate.field
        return None

    def _cell_reader(self, field: Field) -> CellReader:
        found = self.companions
        flags = None if self.options.coordinates else found.cartesian
        return CellReader(field, found.pbc, found.angles, flags, self._named_fractions)

    def _choose_cell(self) -> CellReader | None:
        def fits(candidate: Candidate) -> bool:
            field, sizes = candidate.field, {a.size for a in self.probe.arrays(candidate.field)}
            if candidate.rank != NAMED:
                return candidate.rank == CHOSEN or sizes == {9}
            if all(is_missing(field.value(row.values)) for row in self.probe.rows):
                return len(self.companions.cells) == 1
            if any(not size % 9 for size in sizes):
                return True
            # A few numbers under "box" are as likely the extent of an object.
            if "box" in field.words and not self._species:
                return False
            placed = self.probe.tried(self._cell_reader(field).lattice)
            return 2 * len(placed) > len(self.probe.arrays(field))

        fitting = list(filter(fits, self.companions.cells))
        # Lengths and angles beside the vectors say the same, without the orientation.
        full = [c for c in fitting if any(a.size >= 9 for a in self.probe.arrays(c.field))]
        if not fitting:
            return None
        return self._cell_reader(self.probe.only(full or fitting, as_numbers).field)

    def _holds_fractions(self, cell: CellReader, species: Field | None) -> bool:
        """As lengths, such values would crowd every row's atoms into a corner of its cell."""
        rows = self.probe.tried(replace(self.bare, cell=cell, species=species))
        spans = [
            (np.abs(row.positions).max(), np.linalg.norm(row.cell, axis=1).mean())
            for row in rows
            if row.cell is not None and row.cell.any() and len(row.positions) > 2
        ]
        crystals = bool(self._species and spans)
        # Fractions may be rounded up past 1. In a cell of side 2 or less, lengths look the same.
        within = all(top <= 1.001 and side > 2 for top, side in spans)
        # A small molecule at the corner of its box lies within 1 too, but has its bonds.
        return crystals and within and are_crowded(rows)

    def _periodic(self) -> bool:
        if any(c.field.core in names.CELLS - {"box"} for c in self.companions.cells):
            return True
        pbc = self.companions.pbc
        return bool(pbc and any(flags.any() for flags in self.probe.values(pbc, as_flags)))


def is_fractional(field: Field) -> bool:
    return names.is_fractional(field.alias)


def _is_smooth(array: NDArray[Any]) -> bool:
    values = array.astype(float)
    steps = np.square(np.diff(values, axis=0))
    # Between unordered points, the mean squared step is twice the variance: five times this.
    return len(values) >= 32 and bool((steps.mean(0) < 0.4 * values.var(0)).all())
