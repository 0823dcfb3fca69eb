"""Columns of image and NIfTI files. The copy holds each file itself, even where a row named one."""

import posixpath
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa

from ..loading.columns.probe import Probe
from ..loading.containers.files import DataFile
from ..loading.errors import BadRowError
from ..loading.readers.volume.nifti import is_nifti
from ..loading.records import Record, Row
from ..loading.records.values import is_missing
from ..loading.sources.quantities import bare
from .arrow_values import MEDIA, innermost, loosened
from .values import Turn
from .values.pictures import blank_picture, turned_picture
from .values.scans import blank_scan, turned_scan

_Change = Callable[[bytes], tuple[bytes, str]]


@dataclass
class Media:
    """kinds: how each column turns; None if it is only copied. scans: the columns of NIfTI.

    used: the files that rows named.
    """

    files: Mapping[str, DataFile]
    kinds: dict[str, str | None] = field(default_factory=dict)
    scans: set[str] = field(default_factory=set)
    used: set[str] = field(default_factory=set)

    def blank(self, value: Any, row: Row) -> Any:
        """An empty image or array with the shape of the cell's first file, if that is one."""
        for item in _items(value):
            if content := self._content(item, row):
                return blank_scan(content) if is_nifti(content) else blank_picture(content)
        return None

    def moved(self, row: Row, turn: Turn, element: Any) -> Record:
        def change(kind: str) -> _Change:
            return lambda content: (
                turned_scan(content, kind, turn, element)
                if len(element) == 3 and is_nifti(content)
                else turned_picture(content, kind, turn)
            )

        return {
            name: self._written(row.values[name], row, change(kind) if kind else None)
            for name, kind in self.kinds.items()
        }

    def as_stored(self, row: Row) -> Record:
        return {name: self._written(row.values[name], row, None) for name in self.kinds}

    def _written(self, value: Any, row: Row, change: _Change | None) -> Any:
        if is_missing(value):
            return None
        if isinstance(value, list | np.ndarray):
            return [self._written(item, row, change) for item in value]
        content, path = self._content(value, row), _path(value)
        if change and content:
            content, suffix = change(content)
            path = path and posixpath.basename(bare(path)) + suffix
        elif change and path:
            raise BadRowError(
                f"names a file that is not in the dataset, {posixpath.basename(path)[:60]!r}"
            )
        if isinstance(value, bytes):
            return content
        return (value if isinstance(value, dict) else {}) | {"bytes": content, "path": path}

    def _content(self, value: Any, row: Row) -> bytes | None:
        content = value.get("bytes") if isinstance(value, dict) else value
        if isinstance(content, bytes) and content:
            return content
        if (path := _path(value)) and (file := Probe([], self.files).file_named(path, row)):
            self.used.add(file.path)
            return file.read()
        return None


def is_bytes(stored: pa.DataType) -> bool:
    item, types = innermost(stored), pa.types
    return types.is_struct(item) or types.is_binary(item) or types.is_large_binary(item)


def embedding(stored: pa.DataType) -> pa.DataType:
    """The column's type once it holds its files."""
    item = innermost(stored)
    is_whole = item == MEDIA or (is_bytes(item) and not pa.types.is_struct(item))
    others = (
        {f.name: f.type for f in item if f.name not in MEDIA.names}
        if pa.types.is_struct(item)
        else {}
    )
    return (
        stored
        if is_whole
        else loosened(stored, pa.struct({f.name: f.type for f in MEDIA} | others))
    )


def _items(value: Any) -> Iterator[Any]:
    if isinstance(value, list | np.ndarray):
        for item in value:
            yield from _items(item)
    else:
        yield value


def _path(value: Any) -> str | None:
    path = value.get("path") if isinstance(value, dict) else value
    return path if isinstance(path, str) else None
