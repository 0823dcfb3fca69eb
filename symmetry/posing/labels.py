"""The vectors and tensors among a row's fields, going by their names and then their shapes."""

from math import prod

from .. import names
from . import field_kinds as named
from .field_kinds import PER_ATOM, FieldKind
from .fields import RowField
from .subject import RowSubject
from .values import sort_of

# With as many values as atoms, these are one number for each, even if there are 3, 6 or 9.
_OF_EACH_ATOM = {"atomic", "atom", "magmom", "shielding", "born", "bec", "polarizabilities"}


def label_kind(field: RowField, row: RowSubject) -> FieldKind | None:
    kinds, shape, stems = named.kinds_by_name(field.alias), field.shape, named.stems(field.alias)
    if not kinds or sort_of(field.array) == "b":
        return None
    is_of_each = stems & _OF_EACH_ATOM or {"magnetic", "moments"} <= {*names.words(field.alias)}
    if shape == (row.atoms,) and is_of_each and FieldKind.ATOM_VECTOR not in kinds:
        return FieldKind.ATOM_SCALAR
    size = row.size
    if FieldKind.TENSOR in kinds:
        ends = [(size, size), (size**2,), *[(6,)] * named.is_voigt(field.alias)]
        # The end that it has comes first, since 3 atoms have as many numbers in 6 as 2 in 9.
        for end in sorted(ends, key=lambda it: shape[-len(it) :] != it):
            if kind := _fitted(FieldKind.TENSOR, end, shape, row):
                return kind
    if kinds == (FieldKind.TENSOR,):
        return None
    # A matrix under such a name, like a deformation gradient, is no list of vectors.
    is_matrix = shape[-2:] == (size, size) and size not in (row.atoms or size, *row.frames)
    if is_matrix and FieldKind.ATOM_VECTOR in kinds:
        return None
    is_axial = FieldKind.PSEUDOVECTOR in kinds
    return _fitted(FieldKind.PSEUDOVECTOR if is_axial else FieldKind.VECTOR, (size,), shape, row)


def _fitted(
    kind: FieldKind, end: tuple[int, ...], shape: tuple[int, ...], row: RowSubject
) -> FieldKind | None:
    """`end` is the shape of one."""
    count, rest = divmod(prod(shape), prod(end))
    frames, atoms = prod(row.frames), row.atoms or 0
    if rest:
        return None
    if count > 1 and count in (atoms, frames * atoms):
        return PER_ATOM[kind]
    is_flat = len(shape) == 1 and not atoms
    return kind if shape[-len(end) :] == end or count in (1, frames) or is_flat else None
