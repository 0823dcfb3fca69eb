"""Moving every field of one row by one element."""

from functools import partial
from itertools import pairwise
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError, cut_short
from ..groups.exact import Matrix, is_on_grid
from . import grids
from .containers import is_file
from .doubts import Doubt
from .field_kinds import GRIDS, PER_ATOM, UNTURNED, FieldKind
from .fields import RowField
from .points import MisfitError, Motion, as_stored, is_transposed, padding_of
from .reading import RowReading
from .residues import is_protein
from .values import (
    Array,
    as_numpy,
    is_sequence,
    is_tensor,
    like,
    taken,
    words_in,
)

_OF_ATOMS = {FieldKind.POSITIONS, FieldKind.FRACTIONAL, FieldKind.ATOM_SCALAR, *PER_ATOM.values()}


def settled_kinds(reading: RowReading) -> list[tuple[RowField, FieldKind]]:
    """The fields that hold something, unless one is in doubt."""
    settled: list[tuple[RowField, FieldKind]] = []
    for field in reading.fields:
        if isinstance(kind := reading.kinds[field.name], Doubt):
            raise kind.error(field.name)
        is_empty = 0 in field.shape or (is_sequence(field.value) and not len(field.value))
        if not is_empty and field.value is not None and kind != FieldKind.SCALAR:
            settled.append((field, kind))
    return settled


def turn_row(reading: RowReading, element: Matrix, about_centroid: bool) -> dict[str, Any]:
    """The columns that change, with their new values."""
    moving = [pair for pair in settled_kinds(reading) if pair[1] not in UNTURNED]
    has_cell = any(kind == FieldKind.CELL and _is_set(field) for field, kind in moving)
    motion = _motion(reading, element, about_centroid and not has_cell)
    kinds = {kind for _, kind in moving}
    is_fractional = reading.places and reading.kinds[reading.places.name] == FieldKind.FRACTIONAL
    if is_fractional and kinds and not kinds & {FieldKind.CELL, FieldKind.POSITIONS}:
        raise InputError(
            "The positions are fractions of a cell whose vectors the row lacks, so it has no "
            "pose. Add the cell as a 3 x 3 field."
        )
    changed: dict[str, Any] = {}
    for field, kind in moving:
        try:
            changed |= field.stored(_turned(field, kind, motion, reading))
        except MisfitError as error:
            raise _misfit_error(field, kind, error) from None
    return changed


def reorder_row(reading: RowReading, places: NDArray[np.int64]) -> dict[str, Any]:
    """`places` has the new place of each atom. Padding stays where it is."""
    count = reading.atoms or 0
    padded: Any = np.zeros(count, bool)
    if (padding := _motion(reading, np.eye(3), False).padding) is not None:
        padded = padding.reshape(-1, count).any(0)
    real, former = np.flatnonzero(~padded), np.arange(count)
    former[real] = real[np.argsort(places[real], kind="stable")]
    changed: dict[str, Any] = {}
    for field, kind in settled_kinds(reading):
        try:
            if kind in (*_OF_ATOMS, FieldKind.ATOM_INDEX, FieldKind.FACES, FieldKind.HESSIAN):
                changed |= field.stored(_reordered(field, kind, former, reading))
        except MisfitError as error:
            # A second set of points, such as a centre, is no list of the atoms.
            if field.given and kind != FieldKind.POSITIONS:
                raise _misfit_error(field, kind, error) from None
    return changed


def _is_set(field: RowField) -> bool:
    return bool(field.numbers and as_numpy(field.array).any())


def _motion(reading: RowReading, element: Matrix, about_centroid: bool) -> Motion:
    if reading.points is None or not prod(reading.points.shape):
        return Motion(element, reading.atoms)
    points = as_numpy(reading.points)[..., : len(element)]
    padding, centre = padding_of(points, reading.absent), None
    if about_centroid:
        axes = (0, 1) if is_protein(points) else (-2,)
        real = ~padding[..., None]
        total = np.where(real, points, 0).sum(axes, np.float64, keepdims=True)
        centre = total / np.maximum(real.sum(axes, keepdims=True), 1)
    return Motion(
        element, reading.atoms, reading.absent, padding if padding.any() else None, centre
    )


def _turned(field: RowField, kind: FieldKind, motion: Motion, reading: RowReading) -> Any:
    element, value = motion.element, field.value
    how = {"nearest": kind == FieldKind.MASK, "keep_frame": not reading.on_grid}
    wanted = {FieldKind.IMAGE: 2, FieldKind.VOLUME: 3}.get(kind, len(element))
    if field.medium is not None:
        wanted = len(field.shape)
    if kind in GRIDS and wanted != len(element):
        raise InputError(
            f"The field {cut_short(field.name)!r} has {wanted} axes, and the group acts in "
            f"{len(element)} dimensions; give one that fits, as its report does."
        )
    if kind in GRIDS and field.medium is not None:
        turn = partial(
            grids.turn_picture if wanted == 2 else grids.turn_scan, element=element, **how
        )
        return turn(value) if value is field.medium else like(value, [*map(turn, value)])
    if (
        field.numbers is None
        and kind in GRIDS
        and (is_file(value) or isinstance(value, str | bytes))
    ):
        raise InputError(
            f"The field {cut_short(field.name)!r} holds a path or a file. Decode it first, as "
            "with dataset.cast_column(name, datasets.Image())."
        )
    if field.numbers is None:
        raise MisfitError("one array of numbers")
    array = field.array
    if kind in GRIDS:
        square = grids.unflattened(array, wanted)
        first = grids.first_axis(tuple(square.shape), wanted, reading.sides)
        moved = grids.turn_grid(square, element, first, **how)
        return field.numbers.restore(moved if square is array else moved.reshape(-1))
    if kind == FieldKind.SIZE:
        if field.shape[-1:] != (wanted,):
            raise MisfitError(f"one number for each of {wanted} axes")
        swaps = reading.on_grid and is_on_grid(element)
        return (
            field.numbers.restore(taken(array, grids.source_axes(element), -1)) if swaps else value
        )
    return field.numbers.restore(motion.turned(array, kind))


def _reordered(
    field: RowField, kind: FieldKind, former: NDArray[np.int64], reading: RowReading
) -> Any:
    count, value = len(former), field.value
    if field.numbers is None and isinstance(value, str) and len(words := words_in(value)) == count:
        gaps = [value[a.end() : b.start()] for a, b in pairwise(words)] + [value[words[-1].end() :]]
        moved = (words[place][0] + gap for place, gap in zip(former, gaps, strict=True))
        return value[: words[0].start()] + "".join(moved)
    if field.numbers is None:
        if not is_sequence(value) or len(value) != count:
            raise MisfitError(f"one value for each of {count} atoms")
        if isinstance(value, np.ndarray):
            return value[former]
        return like(value, [value[place] for place in former])
    array = field.array
    if kind in (FieldKind.ATOM_INDEX, FieldKind.FACES):
        return field.numbers.restore(_renumbered(array, np.argsort(former)))
    if kind == FieldKind.HESSIAN:
        if prod(field.shape) != (3 * count) ** 2:
            raise MisfitError("a matrix of 3 lines and columns for each atom")
        is_blocks = field.shape == (count, count, 3, 3) and count != 3
        blocks = array if is_blocks else array.reshape(count, 3, count, 3)
        moved = taken(taken(blocks, former), former, 1 if is_blocks else 2)
        return field.numbers.restore(moved.reshape(array.shape))
    if not field.shape:
        raise MisfitError(f"one value for each of {count} atoms")
    if field is reading.places and reading.points is not None:
        return field.numbers.restore(as_stored(taken(reading.points, former, -2), array))
    lead, shape = reading.frames, field.shape
    if kind != FieldKind.ATOM_SCALAR and is_transposed(shape, 3) and shape[-1] == count:
        return field.numbers.restore(taken(array, former, -1))
    if lead and shape[: len(lead) + 1] == (*lead, count):
        return field.numbers.restore(taken(array, former, len(lead)))
    frames = prod(lead) if shape[0] != count and kind != FieldKind.ATOM_SCALAR else 1
    if prod(shape) % (frames * count) or (
        kind != FieldKind.ATOM_SCALAR and prod(shape) < 3 * count
    ):
        raise MisfitError(f"one value for each of {count} atoms")
    return field.numbers.restore(taken(array.reshape(frames, count, -1), former, 1).reshape(shape))


def _renumbered(indices: Array, places: NDArray[np.int64]) -> Array:
    stored = as_numpy(indices)
    if not (stored < len(places)).all():
        raise MisfitError(f"numbers of {len(places)} atoms, counted from 0")
    moved = np.where(stored < 0, stored, places[stored.astype(np.int64).clip(0)]).astype(
        stored.dtype
    )
    return indices.new_tensor(moved) if is_tensor(indices) else moved


def _misfit_error(field: RowField, kind: FieldKind, error: MisfitError) -> InputError:
    found = (
        f"has the shape {field.shape}" if field.numbers else f"is a {type(field.value).__name__}"
    )
    return InputError(
        f"The field {cut_short(field.name)!r} {found}, which is not {error}, so it cannot move as "
        f"{kind.value!r}. Give its real kind in `fields`."
    )
