"""Named arrays as rows: along the first axis, in runs of points, or all as one row."""

from collections.abc import Mapping
from functools import partial
from math import prod
from typing import Any

import numpy as np

from ..limits import MAX_POINTS, MAX_SWELLING, ROWS_HELD, check_limit, check_unpacked
from ..records import Record, names
from . import Stretch

# Deflate cannot pack tighter than this, so a larger array was reserved and never written.
_TIGHTEST_PACKING = 1100
# A volume has this many slices or more, and sides within this factor, unless it is a flat stack.
_SLICES, _MOST_OBLONG = 16, 4
# Next slices differ by less than this share of what any two do, in squares. A scan's is near 0.2.
_ALIKE = 0.55


def main_array(arrays: Mapping[str, Any], *, named: bool) -> str | None:
    """The likeliest with two axes or more, of those that are `named` as samples or else of all."""
    fitting = [name for name, array in arrays.items() if len(array.shape or ()) > 1]
    fitting = [name for name in fitting if not named or names.holds_samples(name)]

    def claim(name: str) -> tuple[bool, bool, int]:
        shape, core = arrays[name].shape, names.core(name)
        is_cloud = core in names.POSITIONS and len(shape) == 3 and shape[2] == 3
        return is_cloud, names.is_geometry(name) or core in names.VAGUE, prod(shape)

    return max(fitting, key=claim, default=None)


def rows_of(
    stored: Mapping[str, Any], file_size: int, many: bool, one_row: bool = False
) -> Stretch:
    """many: these arrays are one set of many, and so may be a single picture."""
    arrays = {name: array for name, array in stored.items() if array.shape is not None}
    count, indices = _all_as_one_row(arrays) if one_row else _layout(arrays, file_size, many)

    may_be_large = sum(_bytes(array, ()) for array in arrays.values()) > MAX_SWELLING * file_size

    def read(row: int) -> Record:
        parts = indices(row)
        if may_be_large:
            held = sum(_bytes(arrays[name], index) for name, index in parts.items())
            check_unpacked(held * min(count, ROWS_HELD), file_size)
        return {name: _plain(arrays[name][index]) for name, index in parts.items()}

    return Stretch(count, read)


def _layout(arrays: Mapping[str, Any], file_size: int, many: bool) -> tuple[int, Any]:
    """The number of rows, and a function from a row to its index in each array."""
    shapes = {name: array.shape for name, array in arrays.items()}
    main = main_array(arrays, named=True) or main_array(arrays, named=False)
    # Rows of unequal lengths, or of text, have only the first axis.
    for name in (name for name, shape in shapes.items() if len(shape) == 1):
        places = names.core(name) in names.POSITIONS | names.STRUCTURE_WORDS
        if places and arrays[name].dtype.kind in "OSU" and not (main and names.holds_samples(main)):
            _check_written(name, arrays[name], file_size)
            alike = [other for other, shape in shapes.items() if shape[:1] == shapes[name]]
            return shapes[name][0], partial(dict.fromkeys, alike)
    if main is None or (many and _is_one_picture(main, arrays[main])):
        return _all_as_one_row(arrays)
    count, *row_shape = shapes[main]
    _check_written(main, arrays[main], file_size)
    if many and _is_one_volume(arrays[main]):
        return _all_as_one_row(arrays)
    narrow = len(row_shape) == 1 and (row_shape[0] <= 9 or (count == 3 and row_shape[0] >= 64))
    if narrow and not _are_flat_rows(shapes, count, row_shape[0]):
        return _runs_of_points(arrays, shapes, count, file_size)
    if row_shape[-1] == 3 and len(row_shape) == 2:
        check_limit(row_shape[0], MAX_POINTS, "points in a row", "thin the clouds first")
    # A trajectory names its atoms once, and may have just as many frames as atoms.
    once = {
        name: ()
        for name, shape in shapes.items()
        if (len(shape) == 1 and names.key(name) in names.SPECIES | names.MAYBE_SPECIES)
        or (names.key(name) in names.CELLS and shape in ((3, 3), (3,)))
        or (shape[:1] != (count,) and prod(shape) <= max(9, row_shape[0]))
    }
    per_row = [name for name, shape in shapes.items() if shape[:1] == (count,) and name not in once]
    return count, lambda row: dict.fromkeys(per_row, row) | once


def _all_as_one_row(arrays: Mapping[str, Any]) -> tuple[int, Any]:
    return 1, lambda row: dict.fromkeys(arrays, ())


def _check_written(name: str, array: Any, file_size: int) -> None:
    remedy = f"cut {name!r} to the rows that were written"
    check_unpacked(_bytes(array, ()), file_size, _TIGHTEST_PACKING, remedy)


def _are_flat_rows(shapes: Mapping[str, tuple[int, ...]], count: int, width: int) -> bool:
    """Frames of two or three atoms, and not one cloud with 6 or 9 values per point."""
    species = [shape for name, shape in shapes.items() if names.key(name) in names.SPECIES]
    return width > 3 and any(shape in ((width / 3,), (count, width / 3)) for shape in species)


def _is_one_picture(name: str, array: Any) -> bool:
    shape = array.shape
    if names.core(name) in names.POSITIONS or len(shape) > 3 or sorted(shape)[-2] < 10:
        return False
    coloured = len(shape) == 3 and shape[2] <= 4
    if coloured and (array.dtype.kind == "u" or names.core(name) in names.IMAGES):
        return True
    return len({*shape[len(shape) == 3 and shape[0] <= 4 :]}) == 1 or (
        len(shape) == 3 and names.key(name) in names.VOLUMES
    )


def _is_one_volume(array: Any) -> bool:
    """And not a batch of pictures, in which one is no more like the next than like any other."""
    shape = array.shape
    if len(shape) == 4 and shape[0] <= 4 < min(shape[1:]):
        return True
    # A clip of colour video has the shape of a volume with its channels last.
    if len(shape) == 4 and shape[3] <= 4 and array.dtype != np.uint8:
        shape = shape[:3]
    if len(shape) != 3 or min(shape) < _SLICES or array.dtype.kind not in "fiub":
        return False
    if max(shape) > _MOST_OBLONG * min(shape) and shape[0] != shape[1]:
        return False
    places = np.linspace(0, shape[0] - 2, _SLICES).astype(int)
    pairs = np.nan_to_num(np.array([array[at : at + 2] for at in places.tolist()], np.float32))
    pairs = pairs.reshape(_SLICES, 2, -1)
    if (np.ptp(pairs, axis=2) == 0).mean() > 0.5:
        return True  # a mask, most of whose slices are empty
    firsts, seconds = (pairs - pairs.mean(2, keepdims=True)).swapaxes(0, 1)
    apart = np.array([np.square(seconds - first).mean(1) for first in firsts])
    return bool(apart.diagonal().mean() < _ALIKE * apart.mean())


def _runs_of_points(
    arrays: Mapping[str, Any], shapes: Mapping[str, tuple[int, ...]], points: int, file_size: int
) -> tuple[int, Any]:
    """Points laid end to end beside each row's count of them; with no counts, a single row."""
    for name in (name for name in shapes if names.key(name) in {*names.ATOM_COUNTS, "batch"}):
        check_unpacked(_bytes(arrays[name], ()), file_size)
        sizes = np.ravel(arrays[name][()])
        if names.key(name) == "batch" and (sizes[1:] >= sizes[:-1]).all():
            sizes = np.unique(sizes, return_counts=True)[1]
        if sizes.dtype.kind in "iu" and len(sizes) > 1 and sizes.sum() == points:
            break
    else:
        check_limit(points, MAX_POINTS, "points", "thin the cloud first")
        return _all_as_one_row(arrays)
    ends = sizes.cumsum(dtype=np.int64)

    def indices(row: int) -> dict[str, Any]:
        end = int(ends[row])
        parts: dict[Any, Any] = {(len(sizes),): row, (points,): slice(end - int(sizes[row]), end)}
        return {name: parts[shape[:1]] for name, shape in shapes.items() if shape[:1] in parts}

    return len(sizes), indices


def _bytes(array: Any, index: Any) -> int:
    lines = index.stop - index.start if isinstance(index, slice) else 1
    return lines * prod(array.shape[index != () :]) * array.dtype.itemsize


def _plain(value: Any) -> Any:
    """A copy, so that a row does not keep the whole array alive."""
    if isinstance(value, np.ndarray) and value.ndim:
        return np.array(value)
    item = value.item() if isinstance(value, np.ndarray | np.generic) else value
    return item.decode(errors="replace") if isinstance(item, bytes) else item
