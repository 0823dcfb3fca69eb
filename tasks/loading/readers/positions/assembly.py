"""The clouds of the sample, gathered a row at a time."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .....symmetry.errors import InputError
from .....symmetry.kinds.clouds.data import Clouds
from .....symmetry.results import Caveat
from ...columns.reader import Assembly, Reader
from ...errors import BadRowError
from ...limits import KEPT_POINTS, MAX_ATOMS, MAX_SAMPLE_POINTS, check_limit
from ...records import Row
from ...records.fields import Field
from ...records.structure import Structure
from ...records.values import as_array, species_number
from .plausibility import doubts

_TEXT_HAS_NO_POSE = Caveat(
    "no_orientation",
    "The rows give cell lengths, angles and fractional coordinates, but no Cartesian frame: "
    "any orientation would be the parser's. So the order of the listed atoms is tested, not "
    "rotation.",
)
_PLANAR = Caveat(
    "planar",
    "One coordinate is the same for every point, as in 2D drawings. That alone makes the rows "
    "aligned in 3D; test turns within the plane with a group such as so2-z.",
)


def atoms_column(reader: Reader) -> list[Field]:
    """That of --atoms. "species" stands for the elements, whatever holds them."""
    column, _ = reader.options.atom_filter() or ("species", [])
    return [] if column.lower() == "species" else [reader.fields.named(column, "--atoms")]


class CloudAssembly(Assembly):
    structures: list[Structure]

    def __init__(
        self, reader: Reader, read: Callable[[Row], Structure], species: Field | None = None
    ) -> None:
        self.structures, self._read, options = [], read, reader.options
        self._seed, self._filter = options.seed, options.atoms
        self._wanted = (options.atom_filter() or ("", []))[1]
        self._atoms = next((column for column in atoms_column(reader) if column != species), None)
        self._points = self._thinned = 0

    def add(self, row: Row) -> None:
        check_structure(structure := self._read(row))
        if self.structures and structure.oriented != self.structures[0].oriented:
            raise BadRowError("is in another text format than the rows before it")
        if self._wanted:
            structure = self._subset(structure, row)
        if structure.species is not None:
            check_limit(len(structure.positions), MAX_ATOMS, "atoms", "choose some with --atoms")
        elif len(structure.positions) > KEPT_POINTS:
            rng = np.random.default_rng([self._seed, row.number, 1])
            kept = rng.choice(len(structure.positions), KEPT_POINTS, replace=False)
            structure = structure.take(np.sort(kept))
            self._thinned += 1
        self._points += len(structure.positions)
        if self._points > MAX_SAMPLE_POINTS:
            raise InputError(
                f"The sample is past the limit of {MAX_SAMPLE_POINTS:,} points; "
                f"give --rows {len(self.structures) * 9 // 10} or fewer."
            )
        self.structures.append(structure)

    def finish(self) -> tuple[Clouds, list[Caveat]]:
        rows = self.structures
        caveats = [*dict.fromkeys(note for row in rows for note in row.notes), *doubts(rows)]
        periodic = any(row.cell is not None for row in rows)
        clouds = Clouds.from_rows(
            [row.positions for row in rows],
            species=None if rows[0].species is None else [row.species for row in rows],  # type: ignore[misc]
            cell=[np.zeros((3, 3)) if r.cell is None else r.cell for r in rows]
            if periodic
            else None,
            pbc=[np.zeros(3, bool) if r.pbc is None else r.pbc for r in rows] if periodic else None,
            oriented=rows[0].oriented,
        )
        if not clouds.oriented:
            caveats.append(_TEXT_HAS_NO_POSE)
        elif not np.ptp(clouds.positions, axis=0).all():
            caveats.append(_PLANAR)
        if self._thinned:
            message = (
                f"{self._thinned:,} clouds were thinned to {KEPT_POINTS:,} random points each."
            )
            caveats.append(Caveat("points_thinned", message))
        if stacked := sum(row.frames > 1 for row in rows):
            message = f"{stacked:,} rows hold several conformers; one of each was read."
            caveats.append(Caveat("one_conformer", message))
        return clouds, caveats

    def _subset(self, structure: Structure, row: Row) -> Structure:
        if (column := self._atoms) is None:
            if structure.species is None:
                raise InputError("These rows have no elements; give --atoms a per-point column.")
            chosen = np.isin(structure.species, [species_number(v) for v in self._wanted])
        else:
            values = structure.follow(as_array(column.value(row.values), column.name))
            if values is None:
                raise BadRowError(
                    f"does not have one value per atom in {column.name!r} for --atoms"
                )
            chosen = np.isin(_spelled(values.ravel().tolist()), _spelled(self._wanted))
        if not chosen.any():
            raise BadRowError(f"has no atom with {self._filter}")
        return structure.take(np.flatnonzero(chosen))


def _spelled(values: list[Any]) -> list[str]:
    """One spelling for 1, 1.0, "1" and True."""
    spelled = {}
    for value in set(values):
        text = str(value.decode() if isinstance(value, bytes) else value).strip().lower()
        text = {"true": "1", "false": "0"}.get(text, text)
        try:
            spelled[value] = repr(float(text))
        except ValueError:
            spelled[value] = text
    return [spelled[value] for value in values]


def check_structure(structure: Structure) -> None:
    positions = structure.positions
    if not len(positions):
        raise BadRowError("has no points")
    if not np.isfinite(positions).all():
        raise BadRowError("has a position that is not finite")
    if structure.cell is not None and not np.isfinite(structure.cell).all():
        raise BadRowError("has a cell that is not finite")
    if len(positions) > 1 and structure.oriented and (positions == positions[0]).all():
        raise BadRowError("has all its points in one place")
