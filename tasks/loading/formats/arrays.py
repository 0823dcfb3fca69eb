"""NPY, NPZ and HDF5 files, as named arrays. Nothing is ever unpickled."""

import zipfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from functools import cached_property, partial
from math import prod
from typing import Any

import numpy as np

from ....symmetry.errors import InputError
from ..containers.hdf5 import list_groups
from ..limits import SMALL_BYTES, check_unpacked
from ..records import Record, names
from . import NUMPY, Stretch, format_of
from .array_rows import main_array, rows_of
from .piece import MANY, Piece

GROUP_COLUMN = "hdf5_group"
# Rows are read one by one, and a compressed chunk holds many.
_CHUNK_CACHE_BYTES = 64 << 20


class _Packed:
    """One stored array. A large one is read, or unpacked, only where its rows are asked for."""

    def __init__(self, stream: Any, size: int, packed: int) -> None:
        old = np.lib.format.read_magic(stream) == (1, 0)
        header = np.lib.format.read_array_header_1_0 if old else np.lib.format.read_array_header_2_0
        self.shape, self._by_column, self.dtype = header(stream)
        self._stream, self._start, self.packed = stream, stream.tell(), packed
        self._size = prod(self.shape) * self.dtype.itemsize
        if not self.dtype.hasobject and self._start + self._size > size:
            raise EOFError("an array is shorter than its shape")

    @cached_property
    def _whole(self) -> Any:
        check_unpacked(self._size, self.packed)
        self._stream.seek(self._start)
        values = np.frombuffer(self._stream.read(self._size), self.dtype)
        return values.reshape(self.shape, order="F" if self._by_column else "C")

    def __getitem__(self, index: Any) -> Any:
        if index == () or self._by_column or self._size < SMALL_BYTES:
            return self._whole[index]
        line = self._size // self.shape[0]
        start, stop = (index.start, index.stop) if isinstance(index, slice) else (index, index + 1)
        self._stream.seek(self._start + start * line)
        rows = np.frombuffer(self._stream.read((stop - start) * line), self.dtype)
        rows = rows.reshape(stop - start, *self.shape[1:])
        return rows if isinstance(index, slice) else rows[0]


def numpy(piece: Piece) -> Iterator[Stretch]:
    """One file, or one for each quantity."""
    mates = {name: file for name, file in piece.mates.items() if format_of(file.path) is NUMPY}
    if piece.file not in mates.values():
        mates = {"data": piece.file} | mates
    with ExitStack() as stack:
        arrays: dict[str, Any] = {}
        for name, file in mates.items():
            arrays |= opened(Piece(file, piece.around), name, stack)
        pickled = [name for name, array in arrays.items() if array.dtype.hasobject]
        usable = {name: array for name, array in arrays.items() if name not in pickled}
        if needed := [name for name in pickled if names.is_geometry(name) or not usable]:
            raise InputError(
                f"{piece.file.path} holds {needed[0]!r} as pickled objects, which are never "
                "loaded; save it padded with zeros, or as Parquet."
            )
        size = sum(array.packed for array in arrays.values())
        has_class = "cls" in piece.mates
        piece.around.unread.update(f"the pickled {name!r}" for name in pickled)
        yield _rows(usable, piece, size, piece.around.many, has_class)


def opened(piece: Piece, name: str, stack: ExitStack) -> dict[str, Any]:
    """The arrays of an NPZ file, or that of an NPY file under this name."""
    stream = stack.enter_context((path := piece.on_disk()).open("rb"))
    if stream.peek(2).startswith(b"PK"):
        archive = zipfile.ZipFile(stream)
        return {
            member.filename.removesuffix(".npy"): _Packed(
                archive.open(member), member.file_size, member.compress_size
            )
            for member in archive.infolist()
            if member.filename.endswith(".npy")
        }
    return {name: _Packed(stream, size := path.stat().st_size, size)}


def hdf5(piece: Piece) -> Iterator[Stretch]:
    """Each group that holds samples is read in turn, as in a file with one group per molecule."""
    import h5py

    path = piece.on_disk()
    with h5py.File(path, "r", locking=False, rdcc_nbytes=_CHUNK_CACHE_BYTES) as file:
        groups, size = list_groups(file), path.stat().st_size
        shaped = [group for group, held in groups.items() if main_array(held, named=True)]
        shaped = piece.around.splits.keep(shaped, names.split_in)
        # A group that links lead to is read once.
        shaped = list({tuple(groups[group].values()): group for group in shaped}.values())
        if len(shaped) == 1:  # the other groups of its split hold its labels
            others = [g for g in groups if names.split_in(g) in (None, names.split_in(shaped[0]))]
            stored = {
                n: array for group in (*others, *shaped) for n, array in groups[group].items()
            }
            arrays = {name: file[array.path] for name, array in stored.items()}
            yield _rows(arrays, piece, size, piece.around.many)
            return
        for group in shaped or groups:
            arrays = {name: file[array.path] for name, array in groups[group].items()}
            run = _rows(arrays, piece, size, piece.around.many or len(shaped) >= MANY)
            yield Stretch(run.rows, partial(_in_group, file, group, run))


def _rows(
    stored: Mapping[str, Any], piece: Piece, size: int, many: bool, one_row: bool = False
) -> Stretch:
    run = rows_of(arrays := _of_split(stored, piece), size, many, one_row)
    if piece.around.verbatim and run.rows:
        piece.around.unread.update(f"the array {name!r}" for name in arrays.keys() - run.read(0))
    return run


def _in_group(file: Any, group: str, run: Stretch, row: int) -> Record:
    return {**file[group or "/"].attrs, GROUP_COLUMN: group} | run.read(row)


def _of_split(arrays: Mapping[str, Any], piece: Piece) -> Mapping[str, Any]:
    """As in x_train, y_train, x_test and y_test."""
    splits = [names.split_in(name) for name in arrays if names.holds_samples(name)]
    if not (chosen := piece.around.splits.choose(filter(None, splits))):
        return arrays
    return {name: array for name, array in arrays.items() if names.split_in(name) in (chosen, None)}
