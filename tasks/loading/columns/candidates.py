"""The columns that may hold each role, going by name alone. Their values settle it later."""

from collections.abc import Callable
from dataclasses import dataclass

from ....symmetry.errors import InputError
from ..errors import listed
from ..options import DataOptions
from ..records import names
from ..records.fields import Field, Fields

_QUALIFIED = {"pos", "position", "positions", "coords", "coordinates", "xyz", "points", "vertices"}
_SPECIES_WORDS = {"species", "symbol", "symbols", "element", "elements"}
_NOT_CELLS = {"offsets", "shifts", "stress", "strain", "force", "forces", "reciprocal", "inverse"}


@dataclass(frozen=True)
class Candidate:
    """Of the candidates that fit, the lowest rank wins; two that share it are ambiguous."""

    role: str
    field: Field
    rank: int


# Geometry: a known name; a known name with a qualifier, like pos_relaxed; a name that says nothing.
NAMED, QUALIFIED, GENERIC, UNKNOWN = range(4)
CHOSEN = -1


@dataclass(frozen=True)
class Candidates:
    geometry: list[Candidate]
    species: list[Candidate]
    cells: list[Candidate]
    pbc: Field | None
    angles: Field | None
    cartesian: Field | None
    count: Field | None
    energies: Field | None
    atoms: Field | None

    def columns(self) -> set[str]:
        fields = [candidate.field for candidate in self.geometry]
        if any(candidate.role == "positions" for candidate in self.geometry):
            fields += [candidate.field for candidate in (*self.species, *self.cells)]
            helpers = (self.pbc, self.angles, self.cartesian, self.count, self.energies)
            fields += [field for field in helpers if field]
        return {column for field in (*fields, self.atoms) if field for column in field.columns}


def find_candidates(fields: Fields, options: DataOptions, source: str) -> Candidates:
    chosen = {
        role: Candidate(role, fields.named(name, f"--column {role}"), CHOSEN)
        for role, name in options.roles().items()
    }
    geometry = [chosen[role] for role in ("positions", "image", "text") if role in chosen]
    geometry = geometry or _geometry(fields.all)
    if not geometry:
        raise no_geometry(fields, source)
    lists = [field for field in fields.all if field.kind in ("array", "text")]
    angles = next((f for f in lists if f.key in names.CELL_ANGLES), None)
    species = _ranked("species", lists, _species_rank)
    # Bare "lengths" are a cell's only beside angles.
    cells = _ranked("cell", [f for f in lists if angles or f.key != "lengths"], _cell_rank)
    subset, atoms = options.atom_filter(), None
    # "species" stands for the elements, whatever their column is called, or if they are in text.
    if subset and subset[0].lower() != "species":
        atoms = fields.named(subset[0], "--atoms")
    return Candidates(
        geometry,
        [chosen["species"]] if "species" in chosen else species,
        [chosen["cell"]] if "cell" in chosen else cells,
        next((f for f in fields.all if f.key in names.PERIODICITY), None),
        angles if cells else None,
        next((f for f in fields.all if f.key == "cartesian" and f.kind == "number"), None),
        next((f for f in fields.all if f.key in names.ATOM_COUNTS and f.kind == "number"), None),
        next((f for f in lists if f.key in names.ENERGIES and f.kind == "array"), None),
        atoms,
    )


def no_geometry(fields: Fields, source: str, detail: str = "") -> InputError:
    points = [f for f in fields.all if f.joined == "components" and f.core in names.POSITIONS]
    if not detail and any(field.kind == "number" for field in points):
        detail = "If each row is one atom, save it as CSV with a molecule_id column. "
    return InputError(
        f"{source} has no positions, images or structure text; its columns are "
        f"{listed(fields.stored) or 'none'}. {detail}"
        "If one holds them, name it with --column positions=NAME, image=NAME or text=NAME."
    )


def _ranked(
    role: str, fields: list[Field], rank_of: Callable[[Field], int | None]
) -> list[Candidate]:
    return [Candidate(role, f, rank) for f in fields if (rank := rank_of(f)) is not None]


def _geometry(fields: list[Field]) -> list[Candidate]:
    found = _ranked("positions", fields, _positions_rank) + _ranked("image", fields, _image_rank)
    found += _ranked("text", fields, _text_rank)
    named = {c.role for c in found if c.rank == NAMED and c.field.kind in ("array", "image")}
    # Weaker candidates are not even downloaded when the schema shows a sure one.
    if any(c.role == "positions" and c.rank == NAMED and _is_stored_array(c.field) for c in found):
        return [c for c in found if c.rank <= QUALIFIED and c.role != "text"]
    if "image" in named or any(c.rank == NAMED and c.role == "text" for c in found):
        return [c for c in found if c.rank < UNKNOWN]
    return found


def _is_stored_array(field: Field) -> bool:
    return field.kind == "array" and field.joined == "no"


def _species_rank(field: Field) -> int | None:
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


def _positions_rank(field: Field) -> int | None:
    if field.kind not in ("array", "text"):
        return None
    if field.words & names.FRACTIONAL:
        return QUALIFIED if field.words & _QUALIFIED else None
    if field.core in names.POSITIONS:
        return NAMED
    if field.words & names.NOT_POSITIONS or field.key in names.SPECIES | names.MAYBE_SPECIES:
        return None
    if field.words & _QUALIFIED:
        return QUALIFIED
    if field.core in names.GENERIC:
        return GENERIC
    return UNKNOWN if field.kind == "array" else None


def _image_rank(field: Field) -> int | None:
    if field.kind == "image":
        return NAMED if field.core in names.IMAGES else QUALIFIED
    if field.kind == "text":
        return QUALIFIED if field.core == "pixels" else None
    if field.kind == "array" and field.core in names.IMAGES:
        return NAMED
    return GENERIC if field.kind == "array" and field.core in names.GENERIC else None


def _text_rank(field: Field) -> int | None:
    if field.kind != "text":
        return None
    return NAMED if field.words & names.STRUCTURE_WORDS else UNKNOWN
