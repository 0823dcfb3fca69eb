"""How each field of one row takes a turn: as the user says, else by its name and then its shape.

A shape alone never makes a field turn. It only stops one from being left alone unasked.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from math import isqrt, prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import names
from ..columns import is_absent
from . import field_kinds as named
from .containers import is_file
from .field_kinds import GRIDS, PER_ATOM, FieldKind
from .fields import SIZE_ALIAS, RowField
from .grids import first_axis
from .points import MisfitError, as_points, has_normals
from .values import as_numpy, is_picture, is_scan, is_sequence, numbers_in, sort_of

_CENTRES = {"center", "centre", "centroid", "com", "centerofmass", "centreofmass"}
_FEATURES = {"x", "attr", "feat", "feature"}
_NOT_CELLS = {"offset", "shift", "stress", "strain", "force", "reciprocal", "inverse", "angle"}
_SPACINGS = {"spacing", "voxelspacing", "pixelspacing", "voxelsize", "pixdim", "zooms"}
_SHAPES = {"shape", "size", "imagesize", "imageshape", "dims"}
# An axis no longer than this holds channels or components, and not pixels.
_LONGEST_SHORT_AXIS = 4


@dataclass(frozen=True)
class Doubt:
    """Why a field can be neither turned nor left alone; `reason` completes "The field 'a'".

    It is `nameable` if one of the kinds may be its own.
    """

    reason: str
    nameable: bool = True


_DRAWING = Doubt("holds places on the image, such as boxes, which cannot be turned", False)
_UNDECODED = Doubt("holds a file that is not decoded, which cannot be turned", False)
IMAGE_OR_MASK = Doubt("may be an image, which is blended, or a mask, which must not be")
_AS_GIVEN = {
    FieldKind.UNKNOWN: Doubt("may turn with the row, and is marked 'unknown'"),
    FieldKind.UNTURNABLE: Doubt("depends on the pose, and cannot be turned", False),
}
STRUCTURE_TEXT = Doubt("holds a structure as text or as an object, which cannot be turned", False)


@lru_cache(maxsize=8192)
def _places_rank(name: str) -> int | None:
    """The lower, the surer that a field of this name is the row's positions."""
    words, core = {*names.words(name)}, names.core(name)
    if names.is_fractional(name):
        return 1 if words & {*names.PLACES, "abc"} else None
    if core in names.POSITIONS:
        return 1 if core == "r" else 0
    if words & names.NOT_POSITIONS or named.names_atom_scalars(name) or named.kinds_by_name(name):
        return None
    return 2 if words & names.PLACES else 3 if core in names.VAGUE else None


@lru_cache(maxsize=8192)
def _grid_rank(name: str) -> int | None:
    words, core = {*names.words(name)}, names.core(name)
    if words & names.MASKS or core in names.MASKS:
        return 2
    if core in names.IMAGES | names.VOLUMES or words & (names.IMAGES | names.VOLUMES | names.SCANS):
        return 0
    return 1 if core in names.VAGUE else None


def may_be_main(name: str) -> bool:
    return _places_rank(name) is not None or _grid_rank(name) is not None


class RowReading:
    """`dimension` is that of the group, and None for one that reorders. A group that is not
    `on_grid` resamples, so it must know a mask from an image.
    """

    def __init__(self, fields: Sequence[RowField], dimension: int | None, on_grid: bool) -> None:
        self.fields, self.on_grid = fields, on_grid
        self.size, self.reorders = dimension or 3, dimension is None

    @cached_property
    def grid(self) -> RowField | None:
        """The image or volume that the row is about."""
        if self.reorders or (self.size != 2 and self._surest_places(2)):
            return next((it for it in self.fields if it.given in GRIDS), None)
        ranked = []
        for field in self.fields:
            is_medium = is_picture(field.value) or is_scan(field.value)
            rank = -1 if field.given in GRIDS else _grid_rank(field.alias)
            if rank is None and is_medium:
                rank = 1
            if rank == -1 or (rank is not None and not field.given and self._is_grid(field)):
                ranked.append((rank + (field.given == FieldKind.MASK) / 2, field))
        return min(ranked, key=lambda pair: pair[0], default=(0, None))[1]

    @cached_property
    def sides(self) -> tuple[int, ...]:
        if self.grid is None or not (shape := self.grid.shape):
            return ()
        if len(shape) < self.size:
            return (isqrt(shape[0]),) * 2
        first = first_axis(shape, self.size)
        return shape[first : first + self.size]

    @cached_property
    def places(self) -> RowField | None:
        """The positions that the row is about."""
        if self.grid is not None:
            return next((it for it in self.fields if it.given == FieldKind.POSITIONS), None)
        return self._surest_places(3)

    @cached_property
    def _species(self) -> RowField | None:
        fitting = (it for it in self.fields if names.key(it.alias) in names.SPECIES)
        return next((it for it in fitting if is_sequence(it.value) and len(it.value)), None)

    @cached_property
    def points(self) -> Any:
        """(..., atoms, values) of `places`."""
        if self.places is None or not self.places.shape:
            return None
        with suppress(MisfitError):
            count = self._species and (self._species.shape or [len(self._species.value)])[-1]
            is_stated = count and self.places.shape[-1] in (count, count * self.size)
            return as_points(self.places.array, self.size, count if is_stated else None)
        return None

    @cached_property
    def atoms(self) -> int | None:
        if self.points is not None:
            return self.points.shape[-2]
        return None if self._species is None else len(self._species.value)

    @cached_property
    def absent(self) -> NDArray[np.bool_] | None:
        """The places for which the species, a mask or the count of atoms has no atom."""
        for field in self.fields:
            key = names.key(field.alias)
            marks = field is self._species or key in ("mask", "atommask", "nodemask", "pointmask")
            if marks and field.shape[-1:] == (self.atoms,) and (as_numpy(field.array) <= 0).any():
                return as_numpy(field.array) <= 0
            is_count = key in names.ATOM_COUNTS and field.numbers and prod(field.shape) == 1
            if is_count and self.atoms and 0 < (count := as_numpy(field.array).item()) < self.atoms:
                return np.arange(self.atoms) >= count
        return None

    @cached_property
    def kinds(self) -> dict[str, FieldKind | Doubt]:
        return {field.name: self._as_given(field) or self._kind(field) for field in self.fields}

    def _as_given(self, field: RowField) -> FieldKind | Doubt | None:
        if field.given in _AS_GIVEN:
            return None if self.reorders else _AS_GIVEN[field.given]
        if field.given == FieldKind.POSITIONS and self._is_flagged_fractional:
            return FieldKind.FRACTIONAL
        return field.given

    def _surest_places(self, worst: int) -> RowField | None:
        ranked = []
        for field in self.fields:
            if field.given in (FieldKind.POSITIONS, FieldKind.FRACTIONAL):
                ranked.append((-1, field))
            rank = None if field.given else _places_rank(field.alias)
            if rank is not None and rank <= worst and self._is_points(field, sure=rank < 3):
                ranked.append((rank, field))
        return min(ranked, key=lambda pair: pair[0], default=(0, None))[1]

    def _is_points(self, field: RowField, sure: bool = True) -> bool:
        if not field.shape or not field.numbers or sort_of(field.array) == "b":
            return False
        try:
            points = as_points(field.array, self.size)
        except MisfitError:
            return False
        is_plain = points.shape[-1] == self.size or (self.size == 3 and has_normals(points))
        return sure or (len(field.shape) > 1 and sort_of(field.array) == "f" and is_plain)

    def _is_grid(self, field: RowField) -> bool:
        shape = field.shape
        if is_picture(field.value) or is_scan(field.value):
            return len(shape) == self.size
        if len(shape) == 1 and self.size == 2:
            return (
                _grid_rank(field.alias) == 0 and shape[0] > 1 and isqrt(shape[0]) ** 2 == shape[0]
            )
        if len(shape) < self.size:
            return False
        first = first_axis(shape, self.size)
        is_sure = _grid_rank(field.alias) == 0 and (self.size == 2 or shape[-1] == shape[-3])
        is_sure = is_sure or names.core(field.alias) in names.VOLUMES
        return is_sure or min(shape[first : first + self.size]) > _LONGEST_SHORT_AXIS

    def _kind(self, field: RowField) -> FieldKind | Doubt:
        value = field.value
        if is_file(value):
            return FieldKind.SCALAR if self.reorders else _UNDECODED
        if self.grid is not None and not self.reorders:
            return self._beside_grid(field)
        if value is None or isinstance(value, int | float):
            return FieldKind.SCALAR
        if is_picture(value) or is_scan(value) or self._is_a_rendering(field):
            reason = "holds an image or a scan, on which this group does not act"
            return FieldKind.SCALAR if self.reorders else Doubt(reason, False)
        if not field.numbers:
            return self._without_numbers(field)
        if prod(field.shape) <= 1 and field.shape != (self.atoms,):
            return FieldKind.SCALAR
        return self._geometry(field) or self._label(field) or self._plain(field)

    def _is_a_rendering(self, field: RowField) -> bool:
        is_named = names.core(field.alias) in names.IMAGES | names.VOLUMES
        return is_named and len(field.shape) > 1 and min(field.shape[:2]) > _LONGEST_SHORT_AXIS

    def _without_numbers(self, field: RowField) -> FieldKind | Doubt:
        value = field.value
        is_text = isinstance(value, str) and value.count("\n") > 2
        is_object = any(hasattr(value, it) for it in ("cart_coords", "GetConformer", "vertices"))
        if is_object or (is_text and {*names.words(field.alias)} & names.STRUCTURE_WORDS):
            return STRUCTURE_TEXT if self.places is None or is_object else FieldKind.SCALAR
        parts = value if is_sequence(value) else ()
        turns = _places_rank(field.alias) in (0, 2) or named.kinds_by_name(field.alias)
        if turns and any(is_sequence(part) and len(part) and numbers_in(part) for part in parts):
            return Doubt("holds lists of unequal lengths, which cannot be turned", False)
        is_plain = is_sequence(value) or isinstance(value, str | bytes) or is_absent(value)
        if (turns or names.core(field.alias) in names.CELLS) and not is_plain:
            return Doubt(f"holds a {type(value).__name__}, which cannot be turned", False)
        return self._per_atom(field) if is_sequence(value) else FieldKind.SCALAR

    def _geometry(self, field: RowField) -> FieldKind | Doubt | None:
        name, stems, count = field.alias, named.stems(field.alias), prod(field.shape)
        rank = _places_rank(name)
        if field is self.places or (rank in (0, 2) and self._is_points(field)):
            if names.is_fractional(name) or self._is_flagged_fractional:
                return FieldKind.FRACTIONAL
            points = self.points if field is self.places else as_points(field.array, self.size)
            if self.size < 3 <= points.shape[-1]:
                return Doubt("holds points in space, on which this group does not act", False)
            if points.shape[-1] >= 2 * self.size and not has_normals(points) and not self.reorders:
                return Doubt(
                    f"has {points.shape[-1]} values for each point, of which more may turn"
                )
            return FieldKind.POSITIONS
        if names.is_fractional(name) and rank is not None:
            return FieldKind.FRACTIONAL
        if names.key(name) in _CENTRES and count == self.size:
            return FieldKind.POSITIONS
        if self._names_cell(field):
            if not count % self.size**2:
                return FieldKind.CELL
            if count in (self.size, 6) and not self.reorders and not self._needs_no_box(field):
                return Doubt("may be the lengths of a cell, which would no longer fit the atoms")
            return FieldKind.SCALAR
        if named.names_atom_indices(name):
            return FieldKind.ATOM_INDEX
        if stems & {"face", "triangle"} and sort_of(field.array) == "i":
            return FieldKind.FACES
        if "hessian" in stems and self.atoms and count == (self.size * self.atoms) ** 2:
            return FieldKind.HESSIAN
        return None

    @cached_property
    def _is_flagged_fractional(self) -> bool:
        return any(names.key(it.alias) == "cartesian" and it.value is False for it in self.fields)

    def _names_cell(self, field: RowField) -> bool:
        name, stems = field.alias, named.stems(field.alias)
        if names.core(name) in names.CELLS or name.endswith("lattice.matrix"):
            return True
        is_worded = bool(stems & {"cell", "lattice"}) and not stems & _NOT_CELLS
        is_whole = sort_of(field.array) == "i"  # such as the matrix of a supercell
        return is_worded and prod(field.shape) == self.size**2 and not is_whole

    def _needs_no_box(self, box: RowField) -> bool:
        """Lengths and angles say no more than the vectors beside them, and fractions need none."""
        vectors = (it for it in self.fields if it is not box and prod(it.shape) == self.size**2)
        if any(it.given == FieldKind.CELL or self._names_cell(it) for it in vectors):
            return True
        return self.places is None or not as_numpy(box.array).any()

    def _label(self, field: RowField) -> FieldKind | None:
        name, shape = field.alias, field.shape
        kinds = named.kinds_by_name(name)
        if not kinds or sort_of(field.array) == "b":
            return None
        words = names.words(name)
        is_each = {"atomic", "atom", "magmom"} & named.stems(name) or words[-1].endswith("ies")
        if shape == (self.atoms,) and is_each and FieldKind.ATOM_VECTOR not in kinds:
            return FieldKind.ATOM_SCALAR
        frames = 1 if self.points is None else prod(self.points.shape[:-2])
        for kind in sorted(kinds, key=lambda it: it != FieldKind.TENSOR):
            if kind == FieldKind.TENSOR:
                ends = [(self.size, self.size), (self.size**2,), *[(6,)] * named.is_voigt(name)]
            else:
                ends, kind = [(self.size,)], FieldKind.VECTOR if kind in PER_ATOM.values() else kind
            for end in ends:
                lines, rest = divmod(prod(shape), prod(end))
                is_shaped = shape[-len(end) :] == end
                is_each = bool(self.atoms) and lines in (self.atoms, frames * (self.atoms or 0))
                # The gradient of a field is a tensor, and a dipole's is too.
                is_deeper = kind != FieldKind.TENSOR and shape[-3:] == (self.atoms, *end, *end)
                if rest or (is_deeper and self.atoms != self.size and not is_each):
                    continue
                if is_each and lines > 1:
                    return PER_ATOM[kind]
                if is_shaped or lines in (1, frames) or (self.atoms is None and len(shape) == 1):
                    return kind
        return None

    def _plain(self, field: RowField) -> FieldKind | Doubt:
        name, sort = field.alias, sort_of(field.array)
        is_named = named.names_atom_scalars(name) or named.names_row_scalars(name)
        if self.reorders or sort == "b" or not self._could_turn(field):
            return self._per_atom(field)
        stems = named.stems(name)
        is_whole = sort == "i" or not (as_numpy(field.array) % 1).any()
        if stems & _FEATURES or "edge" in stems:
            is_named = is_whole
        elif stems & {"label", "weight"} or (named.kinds_by_name(name) and not is_whole):
            is_named = is_named and (is_whole or "weight" in stems or field.shape == (self.atoms,))
        elif stems & {"offset", "shift"} and sort == "i":
            is_named = True
        if is_named or (sort == "i" and field.shape == (self.atoms,)):
            return self._per_atom(field)
        return Doubt(f"has the shape {field.shape}, so it may turn with the row")

    def _could_turn(self, field: RowField) -> bool:
        size, atoms = self.size, self.atoms or 0
        shape = tuple(length for length in field.shape if length > 1)
        if not shape or 0 in field.shape:
            return False
        if shape == (atoms,) and atoms != size:
            return False
        if shape[-1] == size or shape == (size, atoms):
            return True
        if sort_of(field.array) == "i":
            return False
        widths = (size**2, size * (size + 1) // 2)
        is_tensors = shape[-1] in widths and shape[:-1] in ((), (atoms,))
        is_named = bool(named.kinds_by_name(field.alias)) and len(shape) > 1
        return is_tensors or is_named or shape in ((size * atoms,), (size * atoms,) * 2)

    def _per_atom(self, field: RowField) -> FieldKind:
        """Whether plain values follow their atoms. By its length alone, any list might."""
        shape = field.shape or (len(field.value),)
        lead = () if self.points is None else tuple(self.points.shape[:-2])
        fits = self.atoms in (shape[0], *shape[len(lead) :][:1]) and (
            lead or shape[0] == self.atoms
        )
        is_of_row = named.names_row_scalars(field.alias) and "atom" not in named.stems(field.alias)
        return FieldKind.ATOM_SCALAR if fits and not is_of_row else FieldKind.SCALAR

    def _beside_grid(self, field: RowField) -> FieldKind | Doubt:
        name, value, shape = field.alias, field.value, field.shape
        whole = FieldKind.IMAGE if self.size == 2 else FieldKind.VOLUME
        rank, is_medium = _grid_rank(name), is_picture(value) or is_scan(value)
        if is_medium and len(shape) != self.size:
            return Doubt("holds an image or a scan, on which this group does not act", False)
        is_flat = len(shape) == 1 and self.grid is not None and shape == self.grid.shape
        if field is self.grid or is_medium or is_flat or self._covers_grid(field):
            if named.stems(name) & {"flow", "normal", "velocity", "displacement", "gradient"}:
                return Doubt("holds a direction at each place, which cannot be turned", False)
            is_coded = getattr(value, "mode", "") in ("P", "1")
            if rank == 2 or is_coded:
                return FieldKind.MASK
            is_real = field.numbers and sort_of(field.array) == "f"
            if self.on_grid or rank is not None or is_real or field is self.grid:
                return whole
            return IMAGE_OR_MASK
        if value is None or (is_sequence(value) and not len(value)):
            return FieldKind.SCALAR
        if self._is_size(field):
            return FieldKind.SIZE
        is_numeric = bool(field.numbers) or (is_sequence(value) and not isinstance(value[0], str))
        is_count = isinstance(value, int) and bool(named.stems(name) & {"num", "count", "id", "n"})
        is_outline = rank == 2 and (len(shape) > 1 or not field.numbers) and is_numeric
        is_coded = name.endswith("segmentation.counts") or "rle" in named.stems(name)
        is_sole = not shape and names.key(name) in {"center", "centre", "point", "joint", "box"}
        is_drawing = named.names_a_drawing(name) and is_numeric and not (is_count or is_sole)
        if is_drawing or is_coded or (is_outline and names.core(name) not in ("label", "labels")):
            return _DRAWING
        if not field.numbers or prod(shape) <= 1 or sort_of(field.array) == "b":
            return FieldKind.SCALAR
        if (kind := self._label(field)) is not None:
            return kind
        is_named = named.names_atom_scalars(name) or named.names_row_scalars(name)
        is_box = shape[-1] in (self.size, 2 * self.size) or shape == (self.size + 1,) * 2
        if is_box and not is_named and (len(shape) > 1 or sort_of(field.array) == "f"):
            return Doubt(f"has the shape {shape}, so it may turn with the row")
        return FieldKind.SCALAR

    def _covers_grid(self, field: RowField) -> bool:
        shape = field.shape
        if len(shape) < self.size:
            return False
        first = first_axis(shape, self.size, self.sides)
        is_named = _grid_rank(field.alias) is not None and self._is_grid(field)
        is_drawing = named.names_a_drawing(field.alias) and min(self.sides) <= _LONGEST_SHORT_AXIS
        return is_named or (shape[first : first + self.size] == self.sides and not is_drawing)

    def _is_size(self, field: RowField) -> bool:
        """The spacing of its voxels, or its own width and height."""
        if field.shape != (self.size,):
            return False
        key = names.key(field.alias)
        if field.alias == SIZE_ALIAS or key in _SHAPES:
            return sorted(as_numpy(field.array).tolist()) == sorted(self.sides)
        return key in _SPACINGS
