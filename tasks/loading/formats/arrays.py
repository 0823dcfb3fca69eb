"""NPZ, NPY and HDF5: named arrays, whose first axis is the rows. Nothing is ever unpickled."""

import zipfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from ....symmetry.errors import InputError
from ..limits import MAX_POINTS, check_limit
from ..records import Record, names
from . import Pending
from .piece import Piece

GROUP_COLUMN = "hdf5_group"
# Rows are read one by one, and a compressed chunk holds many.
_CHUNK_CACHE_BYTES = 64 << 20


@dataclass
class _Packed:
    """An array in an NPZ file, which is unpacked only if one of its rows is drawn."""

    archive: zipfile.ZipFile
    member: str
    shape: tuple[int, ...]
    dtype: np.dtype[Any]

    @cached_property
    def array(self) -> Any:
        with self.archive.open(self.member) as stream:
            return np.lib.format.read_array(stream, allow_pickle=False)

    def __getitem__(self, index: Any) -> Any:
        return self.array[index]


def numpy(piece: Piece) -> Iterator[Pending]:
    path = piece.on_disk()
    if piece.suffix == "npy":
        yield from _rows({"data": np.lib.format.open_memmap(path, "r")})
        return
    with zipfile.ZipFile(path) as archive:
        arrays, pickled = {}, []
        for member in archive.namelist():
            with archive.open(member) as stream:
                shape, _, dtype = _read_header(stream)
            if dtype.hasobject:
                pickled.append(member.removesuffix(".npy"))
            else:
                arrays[member.removesuffix(".npy")] = _Packed(archive, member, shape, dtype)
        if needed := [name for name in pickled if names.is_geometry(name) or not arrays]:
            raise InputError(
                f"{piece.file.path} holds {needed[0]!r} as pickled objects, which are never "
                "loaded; save it padded with zeros, or as Parquet."
            )
        yield from _rows(arrays)


def hdf5(piece: Piece) -> Iterator[Pending]:
    """Each group that holds arrays is read in turn, as in a file with one group per molecule."""
    import h5py

    groups: dict[str, dict[str, Any]] = {}

    def collect(path: str, item: Any) -> None:
        # External and virtual datasets would have us read files outside the dataset.
        if isinstance(item, h5py.Dataset) and not (item.external or item.is_virtual):
            group, _, name = path.rpartition("/")
            groups.setdefault(group, {})[name] = item.shape

    with h5py.File(piece.on_disk(), "r", locking=False, rdcc_nbytes=_CHUNK_CACHE_BYTES) as file:
        file.visititems(collect)
        shaped = [g for g, shapes in groups.items() if _main_name(shapes, _is_geometry)]
        if train := [group for group in shaped if "train" in group.split("/")]:
            groups = {group: held for group, held in groups.items() if "train" in group.split("/")}
            shaped = train
        if len(shaped) == 1:  # the other groups hold its labels
            shapes = {name: f"{g}/{name}" for g in (*groups, *shaped) for name in groups[g]}
            yield from _rows({name: file[path] for name, path in shapes.items()})
            return
        for group in shaped or groups:
            arrays = {name: file[f"{group}/{name}"] for name in groups[group]}
            shared = {**file[group or "/"].attrs, GROUP_COLUMN: group}
            for pending in _rows(arrays):
                yield partial(lambda shared, pending: shared | pending(), shared, pending)


def _read_header(stream: Any) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    old = np.lib.format.read_magic(stream) == (1, 0)
    reader = np.lib.format.read_array_header_1_0 if old else np.lib.format.read_array_header_2_0
    return reader(stream)


def _is_geometry(name: str) -> bool:
    return names.core(name) in names.POSITIONS | names.IMAGES | names.VAGUE


def _main_name(shapes: Mapping[str, Any], accept: Any) -> str | None:
    fitting = [name for name, shape in shapes.items() if len(shape or ()) > 1 and accept(name)]
    return max(fitting, key=lambda name: np.prod(shapes[name], dtype=float), default=None)


def _rows(arrays: Mapping[str, Any]) -> Iterator[Pending]:
    shapes = {name: array.shape for name, array in arrays.items() if array.shape is not None}
    main = _main_name(shapes, _is_geometry) or _main_name(shapes, bool)
    # Rows of unequal lengths, or of text, have only the first axis.
    for name in (name for name, shape in shapes.items() if len(shape) == 1):
        places = names.core(name) in names.POSITIONS | names.STRUCTURE_WORDS
        if places and arrays[name].dtype.kind in "OSU" and not (main and _is_geometry(main)):
            per_row = [other for other, shape in shapes.items() if shape[:1] == shapes[name]]
            for row in range(shapes[name][0]):
                yield partial(_record, arrays, dict.fromkeys(per_row, row))
            return
    if main is None:
        yield partial(_record, arrays, dict.fromkeys(shapes, ()))
        return
    count, *row_shape = shapes[main]
    if len(row_shape) == 1 and (row_shape[0] <= 9 or (count == 3 and row_shape[0] >= 64)):
        yield from _joined_rows(arrays, shapes, count)
        return
    if row_shape[-1] == 3 and len(row_shape) == 2:
        check_limit(row_shape[0], MAX_POINTS, "points in a row", "thin the clouds first")
    # A trajectory names its atoms once, and may have just as many frames as atoms.
    once = {
        name
        for name, shape in shapes.items()
        if (len(shape) == 1 and names.key(name) in names.SPECIES | names.MAYBE_SPECIES)
        or (names.key(name) in names.CELLS and shape in ((3, 3), (3,)))
        or (shape[:1] != (count,) and np.prod(shape, dtype=float) <= max(9, row_shape[0]))
    }
    per_row = [name for name, shape in shapes.items() if shape[:1] == (count,) and name not in once]
    shared = {name: () for name in shapes if name in once}
    for row in range(count):
        yield partial(lambda row: _record(arrays, dict.fromkeys(per_row, row) | shared), row)


def _joined_rows(
    arrays: Mapping[str, Any], shapes: Mapping[str, tuple[int, ...]], points: int
) -> Iterator[Pending]:
    """Points laid end to end beside each row's count of them; with no counts, a single row."""
    for name in (name for name in shapes if names.key(name) in {*names.ATOM_COUNTS, "batch"}):
        sizes = np.ravel(arrays[name][()])
        if names.key(name) == "batch" and (sizes[1:] >= sizes[:-1]).all():
            sizes = np.unique(sizes, return_counts=True)[1]
        if sizes.dtype.kind in "iu" and len(sizes) > 1 and sizes.sum() == points:
            ends = sizes.cumsum(dtype=np.int64)
            for row, (size, end) in enumerate(zip(sizes.tolist(), ends.tolist(), strict=True)):
                parts: dict[Any, Any] = {(len(sizes),): row, (points,): slice(end - size, end)}
                yield partial(
                    _record, arrays, {n: parts[s[:1]] for n, s in shapes.items() if s[:1] in parts}
                )
            return
    check_limit(points, MAX_POINTS, "points", "thin the cloud first")
    yield partial(_record, arrays, dict.fromkeys(shapes, ()))


def _record(arrays: Mapping[str, Any], indices: Mapping[str, Any]) -> Record:
    return {name: _plain(arrays[name][index]) for name, index in indices.items()}


def _plain(value: Any) -> Any:
    """A copy, so that a row does not keep the whole array alive."""
    if isinstance(value, np.ndarray) and value.ndim:
        return np.array(value)
    item = value.item() if isinstance(value, np.ndarray | np.generic) else value
    return item.decode(errors="replace") if isinstance(item, bytes) else item
