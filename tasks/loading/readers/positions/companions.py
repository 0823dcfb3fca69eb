"""The columns that go with positions, as far as their names tell."""

from dataclasses import dataclass

from ...columns.candidates import (
    GENERIC,
    NAMED,
    QUALIFIED,
    Candidate,
    chosen_columns,
    is_none,
    ranked,
)
from ...options import DataOptions
from ...records import NUMBERED, names
from ...records.fields import Field, Fields

_SPECIES_WORDS = {"species", "symbol", "symbols", "element", "elements"}
_NOT_CELLS = {"offsets", "shifts", "stress", "strain", "force", "forces", "reciprocal", "inverse"}


@dataclass(frozen=True)
class Companions:
    species: list[Candidate]
    cells: list[Candidate]
    pbc: Field | None
    angles: Field | None
    cartesian: Field | None
    count: Field | None
    energies: Field | None
    shares: Field | None  # of the elements at each site

    def fields(self) -> list[Field]:
        helpers = (self.pbc, self.angles, self.cartesian, self.count, self.energies, self.shares)
        return [*(c.field for c in (*self.species, *self.cells)), *filter(None, helpers)]


def find_companions(fields: Fields, options: DataOptions) -> Companions:
    chosen = chosen_columns(fields, options)
    lists = [field for field in fields.all if field.kind in ("array", "text")]
    angles = next((f for f in lists if f.key in names.CELL_ANGLES), None)
    # Bare "lengths" are a cell's only beside angles.
    cells = ranked("cell", [f for f in lists if angles or f.key != "lengths"], _cell_rank)
    found = {"species": ranked("species", lists, _species_rank), "cell": cells}
    found |= {role: [candidate] for role, candidate in chosen.items()}
    found |= {role: [] for role, name in options.roles().items() if is_none(name, fields)}
    return Companions(
        found["species"],
        found["cell"],
        next((f for f in fields.all if f.key in names.PERIODICITY), None),
        angles if cells else None,
        next((f for f in fields.all if f.key == "cartesian" and f.kind == "number"), None),
        next((f for f in fields.all if f.key in names.ATOM_COUNTS and f.kind == "number"), None),
        next((f for f in lists if f.key in names.ENERGIES and f.kind == "array"), None),
        next((f for f in lists if f.name.endswith("sites.species.occu")), None),
    )


def _species_rank(field: Field) -> int | None:
    if field.role == NUMBERED:
        return GENERIC
    if field.key in names.SPECIES or field.name.lower().endswith(".z"):
        return NAMED
    worded = field.words & _SPECIES_WORDS or field.key.endswith("atomicnumbers")
    worded = worded or field.key == "type"
    return (
        GENERIC if field.key in names.MAYBE_SPECIES or (worded and field.kind == "array") else None
    )


def _cell_rank(field: Field) -> int | None:
    if field.core in names.CELLS or field.name.endswith("lattice.matrix"):
        return NAMED
    worded = field.words & {"cell", "lattice", "basis"} and not field.words & _NOT_CELLS
    return QUALIFIED if worded and field.kind == "array" else None
