"""What a row is about: its positions, image or volume, by which its other fields are measured."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from math import isqrt, prod

import numpy as np
from numpy.typing import NDArray

from .. import names
from . import field_kinds as named
from .field_kinds import GRIDS, FieldKind
from .fields import RowField
from .grids import MOST_CHANNELS, first_axis
from .points import MisfitError, as_points, has_normals
from .values import Array, as_numpy, is_sequence, sort_of

# How surely a name is that of the row's data: such as pos, R, pos_relaxed and inputs.
GIVEN, NAMED, BRIEF, QUALIFIED, VAGUE, OF_A_MASK = range(6)
_ABOUT_AN_IMAGE = {"embed", "embedding", "feat", "feature", "id", "size", "shape", "hash"}


@lru_cache(maxsize=8192)
def places_rank(name: str) -> int | None:
    words, core = {*names.words(name)}, names.core(name)
    if names.is_fractional(name):
        return BRIEF if words & {*names.PLACES, "abc"} else None
    if core in names.POSITIONS:
        return BRIEF if core == "r" else NAMED
    if words & names.NOT_POSITIONS or named.names_scalars(name) or named.kinds_by_name(name):
        return None
    return QUALIFIED if words & names.PLACES else VAGUE if core in names.VAGUE else None


@lru_cache(maxsize=8192)
def grid_rank(name: str) -> int | None:
    words, core = {*names.words(name)}, names.core(name)
    if named.stems(name) & _ABOUT_AN_IMAGE:
        return None
    if {core, *words} & names.MASKS:
        return OF_A_MASK
    if {core, *words} & (names.IMAGES | names.VOLUMES | names.SCANS):
        return NAMED
    return VAGUE if core in names.VAGUE else None


class RowSubject:
    """`dimension` is that of the group, and None for one that reorders. A group that is not
    `on_grid` resamples, so it must know a mask from an image.
    """

    def __init__(self, fields: Sequence[RowField], dimension: int | None, on_grid: bool) -> None:
        self.fields, self.on_grid = fields, on_grid
        self.size, self.reorders = dimension or 3, dimension is None
        self._arrays = [
            field for field in fields if (field.given or field.shape) and 0 not in field.shape
        ]

    @cached_property
    def grid(self) -> RowField | None:
        if self.reorders or (self.size != 2 and self._surest_places(QUALIFIED)):
            return next((it for it in self._arrays if it.given in GRIDS), None)
        ranked = []
        for field in self._arrays:
            rank = grid_rank(field.alias)
            if field.given in GRIDS:
                ranked.append(((GIVEN, field.given == FieldKind.MASK), field))
            elif not field.given and (rank or field.medium) and self.is_grid(field):
                ranked.append(((rank or VAGUE, len(field.shape) < self.size), field))
        return min(ranked, key=lambda pair: pair[0])[1] if ranked else None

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
        return self._surest_places(VAGUE if self.grid is None else GIVEN)

    @cached_property
    def species(self) -> RowField | None:
        fitting = (it for it in self.fields if names.key(it.alias) in names.SPECIES)
        lists = (it for it in fitting if is_sequence(it.value) and it.medium is None)
        return next((it for it in lists if len(it.value)), None)

    @cached_property
    def points(self) -> Array | None:
        """(..., atoms, values) of `places`."""
        if self.places is None or self.places.numbers is None or not (shape := self.places.shape):
            return None
        count = (self.species.shape or [len(self.species.value)])[-1] if self.species else 0
        is_stated = count and (count in shape[-2:] or shape[-1] == count * self.size)
        try:
            return as_points(self.places.array, self.size, count if is_stated else None)
        except MisfitError:
            return None

    @cached_property
    def atoms(self) -> int | None:
        if self.points is not None:
            return self.points.shape[-2]
        return None if self.species is None else len(self.species.value)

    @cached_property
    def frames(self) -> tuple[int, ...]:
        """The axes before those of the atoms."""
        return () if self.points is None else tuple(self.points.shape[:-2])

    @cached_property
    def edges(self) -> int | None:
        found = (it for it in self._arrays if named.names_atom_indices(it.alias) and it.shape)
        return next((it.shape[-1] for it in found), None)

    @cached_property
    def absent(self) -> NDArray[np.bool_] | None:
        """The places for which the species, a mask or the count of atoms has no atom."""
        for field in self.fields:
            key = names.key(field.alias)
            marks = field is self.species or key in names.PRESENCE
            if marks and field.shape[-1:] == (self.atoms,) and (as_numpy(field.array) <= 0).any():
                return as_numpy(field.array) <= 0
            is_count = key in names.ATOM_COUNTS and field.numbers and prod(field.shape) == 1
            if is_count and self.atoms and 0 < (count := as_numpy(field.array).item()) < self.atoms:
                return np.arange(self.atoms) >= count
        return None

    def is_points(self, field: RowField, rank: int) -> bool:
        """The vaguer its name, the plainer its shape must be."""
        if not min(field.shape, default=0) or not field.numbers or sort_of(field.array) == "b":
            return False
        try:
            points = as_points(field.array, self.size)
        except MisfitError:
            return False
        if rank < VAGUE:
            return True
        is_plain = points.shape[-1] == self.size or (self.size == 3 and has_normals(points))
        return len(field.shape) > 1 and sort_of(field.array) == "f" and is_plain

    def is_grid(self, field: RowField) -> bool:
        shape, is_named = field.shape, grid_rank(field.alias) == NAMED
        if field.medium is not None:
            return len(shape) == self.size
        if len(shape) == 1 and self.size == 2:
            return is_named and shape[0] > 1 and isqrt(shape[0]) ** 2 == shape[0]
        if len(shape) < self.size:
            return False
        if is_named and (self.size == 2 or len({*shape[-3:]}) == 1):
            return True
        first = first_axis(shape, self.size)
        is_thick = min(shape[first : first + self.size]) > MOST_CHANNELS
        return is_thick or names.core(field.alias) in names.VOLUMES

    def _surest_places(self, worst: int) -> RowField | None:
        ranked = []
        for field in self._arrays:
            if field.given in (FieldKind.POSITIONS, FieldKind.FRACTIONAL):
                # A centre may be named as positions too.
                ranked.append(((GIVEN, prod(field.shape) <= self.size), field))
            rank = None if field.given else places_rank(field.alias)
            if rank is not None and rank <= worst and self.is_points(field, rank):
                ranked.append(((rank, len(field.shape) < 2), field))
        return min(ranked, key=lambda pair: pair[0])[1] if ranked else None
