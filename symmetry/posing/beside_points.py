"""How a field takes a turn in a row of atoms or points."""

from math import prod

from .. import names
from ..columns import is_absent
from . import field_kinds as named
from .doubts import OTHER_MEDIUM, STRUCTURE_TEXT, Doubt, by_shape, unturnable
from .field_kinds import FieldKind
from .fields import RowField
from .grids import MOST_CHANNELS
from .labels import label_kind
from .points import MisfitError, as_points, has_normals
from .subject import NAMED, QUALIFIED, RowSubject, places_rank
from .values import as_numpy, is_sequence, numbers_in, sort_of, words_in

_CENTRES = {"center", "centre", "centroid", "com", "centerofmass", "centreofmass"}
_FEATURES = {"x", "attr", "feat", "feature"}
_NOT_CELLS = {"offset", "shift", "stress", "strain", "force", "reciprocal", "inverse", "angle"}
# Plain numbers that come in threes.
_TRIPLES = {"color", "colour", "rgb", "eigenvalue", "principal", "embedding", "weight", "kpoint"}
_TRIPLES |= {"kpt", "ibzkpt", "logit", "probability"}
_LINKS = {"bond", "edge", "pair", "neighbor", "neighbour", "index", "indice", "connectivity"}


def kind_beside_points(field: RowField, row: RowSubject) -> FieldKind | Doubt:
    is_named = names.core(field.alias) in names.IMAGES | names.VOLUMES
    is_grid = is_named and len(field.shape) > 1 and min(field.shape[:2]) > MOST_CHANNELS
    if field.medium is not None or is_grid:
        return FieldKind.SCALAR if row.reorders else OTHER_MEDIUM
    if not field.numbers:
        return _without_numbers(field, row)
    if prod(field.shape) <= 1 and field.shape != (row.atoms,):
        return FieldKind.SCALAR
    found = _places(field, row) or _cell(field, row) or _links(field, row) or label_kind(field, row)
    if found:
        return found
    if row.reorders or not _could_turn(field, row) or _is_plain(field, row):
        return _plain_kind(field, row)
    return by_shape(field.shape)


def _without_numbers(field: RowField, row: RowSubject) -> FieldKind | Doubt:
    name, value = field.alias, field.value
    if isinstance(value, str):
        is_structure = value.count("\n") > 2 and {*names.words(name)} & names.STRUCTURE_WORDS
        if is_structure and row.places is None:
            return STRUCTURE_TEXT
        lists_atoms = named.names_atom_scalars(name) and len(words_in(value)) == row.atoms
        return FieldKind.ATOM_SCALAR if lists_atoms else FieldKind.SCALAR
    if any(hasattr(value, it) for it in ("cart_coords", "GetConformer", "vertices")):
        return STRUCTURE_TEXT
    turns = places_rank(name) in (NAMED, QUALIFIED) or bool(named.kinds_by_name(name))
    turns = turns or names.core(name) in names.CELLS
    if is_sequence(value):
        if turns and any(is_sequence(it) and len(it) and numbers_in(it) for it in value):
            return unturnable("lists of unequal lengths")
        return _plain_kind(field, row)
    is_opaque = not isinstance(value, bytes) and not is_absent(value)
    return unturnable(f"a {type(value).__name__}") if turns and is_opaque else FieldKind.SCALAR


def _places(field: RowField, row: RowSubject) -> FieldKind | Doubt | None:
    name, rank = field.alias, places_rank(field.alias)
    if names.is_fractional(name) and rank is not None:
        return FieldKind.FRACTIONAL
    if names.key(name) in _CENTRES and prod(field.shape) == row.size:
        return FieldKind.POSITIONS
    lists_ids = len(field.shape) == 1 and sort_of(field.array) == "i"
    is_further = rank in (NAMED, QUALIFIED) and not lists_ids and row.is_points(field, NAMED)
    if field is not row.places and not is_further:
        return None
    try:
        points = as_points(field.array, row.size, row.atoms)
    except MisfitError:
        return by_shape(field.shape)
    width = points.shape[-1]
    if row.size < 3 <= width:
        return Doubt("holds points in space, on which this group does not act", False)
    if width >= 2 * row.size and not has_normals(points) and not row.reorders:
        return Doubt(f"has {width} values for each point; as 'positions', only the first 3 turn")
    return FieldKind.POSITIONS


def _cell(field: RowField, row: RowSubject) -> FieldKind | Doubt | None:
    if not _names_cell(field, row.size):
        return None
    if not (count := prod(field.shape)) % row.size**2:
        return FieldKind.CELL
    # Lengths and angles say no more than the vectors beside them.
    full = (it for it in row.fields if it.numbers and prod(it.shape) == row.size**2)
    is_spare = any(it.given == FieldKind.CELL or _names_cell(it, row.size) for it in full)
    is_idle = row.reorders or row.places is None or not as_numpy(field.array).any()
    if count in (row.size, 6) and not (is_spare or is_idle):
        return Doubt("may be the lengths of a cell, which would no longer fit the atoms")
    return FieldKind.SCALAR


def _names_cell(field: RowField, size: int) -> bool:
    name, stems = field.alias, named.stems(field.alias)
    if names.core(name) in names.CELLS or name.endswith("lattice.matrix"):
        return True
    is_worded = bool(stems & {"cell", "lattice"}) and not stems & _NOT_CELLS
    # Whole numbers are the matrix of a supercell.
    return is_worded and prod(field.shape) == size**2 and sort_of(field.array) != "i"


def _links(field: RowField, row: RowSubject) -> FieldKind | Doubt | None:
    """What relates atoms to each other."""
    stems, is_whole = named.stems(field.alias), sort_of(field.array) == "i"
    if named.names_atom_indices(field.alias):
        return FieldKind.ATOM_INDEX
    if stems & {"face", "triangle"} and is_whole:
        return FieldKind.FACES
    if "hessian" in stems and prod(field.shape) == (row.size * (row.atoms or 0)) ** 2:
        return FieldKind.HESSIAN
    is_table = is_whole and len(field.shape) == 2 and not stems & _FEATURES
    if row.reorders and is_table and stems & _LINKS and min(field.shape) > 1:
        return Doubt("may hold the numbers of atoms, which is the kind 'atom-index'")
    return None


def _could_turn(field: RowField, row: RowSubject) -> bool:
    size, atoms, sort = row.size, row.atoms or 0, sort_of(field.array)
    shape = tuple(length for length in field.shape if length > 1)
    if sort == "b" or not shape or 0 in field.shape:
        return False
    is_column = field.shape[-1] == 1 or sort == "i"
    if shape == (atoms,) and (atoms != size or is_column):
        return False
    if shape == (row.edges,) and named.stems(field.alias) & {*_LINKS, "distance"}:
        return False
    if shape[-1] == size:
        return sort != "i" or not isinstance(field.value, str)
    if sort == "i" or named.stems(field.alias) & _FEATURES:
        return False
    is_tensors = shape[-1] in (size**2, size * (size + 1) // 2) and shape[:-1] in ((), (atoms,))
    is_named = bool(named.kinds_by_name(field.alias)) and len(shape) > 1
    return is_tensors or is_named or shape in ((size, atoms), (size * atoms,), (size * atoms,) * 2)


def _is_plain(field: RowField, row: RowSubject) -> bool:
    """Whether its name clears a field that has the shape of one that turns."""
    name, stems = field.alias, named.stems(field.alias)
    is_whole = not (as_numpy(field.array).real % 1).any()
    if stems & _FEATURES or (stems & {"offset", "shift"} and sort_of(field.array) == "i"):
        return is_whole
    if not named.names_scalars(name):
        return False
    if is_whole or stems & _TRIPLES:
        return True
    is_list = sum(length > 1 for length in field.shape) == 1
    return is_list and ("label" not in stems or field.shape == (row.atoms,))


def _plain_kind(field: RowField, row: RowSubject) -> FieldKind:
    """Whether plain values follow their atoms. By its length alone, any list might."""
    shape = field.shape or (len(field.value),)
    fits = shape[0] == row.atoms or shape[: len(row.frames) + 1] == (*row.frames, row.atoms)
    is_of_row = named.names_row_scalars(field.alias) and "atom" not in named.stems(field.alias)
    return FieldKind.ATOM_SCALAR if fits and not is_of_row else FieldKind.SCALAR
