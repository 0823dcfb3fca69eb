"""Every row of a split, in order, as Arrow's batches."""

import os
import pickle
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ...symmetry.errors import InputError
from ..loading.containers.files import DataFile, RangeReader
from ..loading.errors import brief, reading
from ..loading.formats import IMAGE, PARQUET
from ..loading.formats.arrow import (
    arrow_reader,
    check_values,
    columns_of,
    features_of,
    footer_of,
    has_row_per_point,
)
from ..loading.formats.piece import Piece
from ..loading.records import Column, Record, Row
from ..loading.tables.folders import FILE_COLUMN
from ..loading.tables.opening import OpenSplit
from ..loading.tables.table import Request
from .partners import Partners
from .record_types import merged, storable, typed_column, types_of

# A batch is held several times over while it is turned, partly as Python's objects.
BATCH_BYTES, _BATCH_ROWS = 8 << 20, 2048
_READ_BYTES = 1 << 18
# The head downloads only what it reads. A search keeps its downloads, and the last pass does not.
Pass = Literal["head", "search", "last"]


class StoredBatch(NamedTuple):
    """files: the one that each row is from."""

    rows: pa.RecordBatch
    files: Sequence[str]


class StoredSplit(ABC):
    """columns: what the format knows beyond the types. folders: the classes that folders gave.

    unreadable: the rows that could not be parsed, which are left empty.
    """

    count: int
    features: dict[str, Any]
    columns: dict[str, Column]
    folders: Collection[str] | None = None
    unreadable: Sequence[str] = ()

    def __init__(self, opened: OpenSplit) -> None:
        self.opened = opened

    @classmethod
    @abstractmethod
    def common_schema(cls, splits: Sequence[Any]) -> pa.Schema:
        """`datasets` wants the same columns and types in all the splits of a config."""

    @abstractmethod
    def batches(self, schema: pa.Schema, how: Pass) -> Iterator[StoredBatch]:
        """With the columns of `schema`."""


def stored_split(
    opened: OpenSplit, request: Request, partners: Partners, progress: Callable[[float], None]
) -> StoredSplit:
    if opened.files.format.reader.startswith("arrow."):
        split = _ArrowSplit(opened)
        if not has_row_per_point(split.columns):
            return split
    return _SpooledSplit(opened, request, partners, progress)


class _ArrowSplit(StoredSplit):
    """Parquet and Arrow files, whose types are kept."""

    def __init__(self, opened: OpenSplit) -> None:
        super().__init__(opened)
        self._files = [opened.around.files[path] for path in opened.files.paths]
        self._is_parquet = opened.files.format is PARQUET
        described = list(map(self._describe, self._files))
        self._schemas = [schema for schema, _ in described]
        self.count, first = sum(rows for _, rows in described), self._schemas[0]
        self.features, self.columns = features_of(first.metadata), columns_of(first, first.metadata)

    @classmethod
    def common_schema(cls, splits: Sequence["_ArrowSplit"]) -> pa.Schema:
        schemas = [schema for split in splits for schema in split._schemas]
        try:
            schema = pa.unify_schemas(schemas, promote_options="permissive")
        except pa.ArrowException as error:
            raise InputError(
                f"The files of one config disagree on their columns ({brief(error)}); mend "
                "them, or copy one part at a time with --split or --config PATH."
            ) from error
        return pa.schema({field.name: _without_map(field.type) for field in schema})

    def batches(self, schema: pa.Schema, how: Pass) -> Iterator[StoredBatch]:
        for file in self._files:
            read = self._parquet(file, schema, how) if self._is_parquet else self._arrow(file)
            for batch in filter(len, read):
                columns = [
                    batch[field.name].cast(field.type)
                    if field.name in batch.schema.names
                    else pa.nulls(len(batch), field.type)
                    for field in schema
                ]
                yield StoredBatch(pa.record_batch(columns, schema=schema), [file.path] * len(batch))

    def _describe(self, file: DataFile) -> tuple[pa.Schema, int]:
        if self._is_parquet:
            footer = footer_of(file)
            return footer.schema.to_arrow_schema().with_metadata(
                footer.metadata or {}
            ), footer.num_rows
        with reading(file, "Arrow"), arrow_reader(Piece(file, self.opened.around)) as reader:
            return reader.schema, sum(map(len, reader))

    def _arrow(self, file: DataFile) -> Iterator[pa.RecordBatch]:
        with reading(file, "Arrow"), arrow_reader(Piece(file, self.opened.around)) as reader:
            for batch in reader:
                size = _rows_at_once(len(batch), batch.nbytes)
                yield from (batch.slice(start, size) for start in range(0, len(batch), size))

    def _parquet(self, file: DataFile, schema: pa.Schema, how: Pass) -> Iterator[pa.RecordBatch]:
        """A page at a time, since one row group may be the whole file."""
        source = RangeReader(file) if file.remote and how == "head" else file.fetch()
        with (
            reading(file, "Parquet"),
            pq.ParquetFile(source, pre_buffer=False, buffer_size=_READ_BYTES) as shard,
        ):
            held = shard.schema_arrow.names
            wanted = [name for name in held if name in schema.names]
            for number in range(shard.num_row_groups):
                group, count = shard.metadata.row_group(number), 0
                check_values([group], file.size)
                size = _rows_at_once(group.num_rows, _decoded_bytes(group))
                for batch in shard.iter_batches(
                    size, [number], wanted if wanted != held else None, use_threads=False
                ):
                    count += len(batch)
                    yield batch
                    release_memory()
                if wanted and count != group.num_rows:
                    raise EOFError("a row group is shorter than the footer says")
        if file.remote and how == "last":
            file.fetch().unlink()  # so that the disk holds one shard at a time


class _SpooledSplit(StoredSplit):
    """Any other format. Only the last row settles the types, so the rows wait on disk till then."""

    def __init__(
        self,
        opened: OpenSplit,
        request: Request,
        partners: Partners,
        progress: Callable[[float], None],
    ) -> None:
        super().__init__(opened)
        table = opened.table(request)
        draw = table.draw(table.columns, ())
        if draw.total != draw.count or draw.clustered:
            raise InputError(f"Not all of {opened.files.paths[0]} can be read; unpack it first.")
        self.count, self.features, self.columns = draw.count, {}, table.columns
        self._types: dict[str, pa.DataType] = {}
        self._partners, self._chunks = partners, 0
        self._unreadable: list[str] = []
        self._folders: set[str | None] = set()
        descriptor, self._spool = tempfile.mkstemp(dir=opened.around.scratch)
        with os.fdopen(descriptor, "wb") as spool:
            for rows in _chunks(draw.rows):
                records = list(map(self._record, rows))
                self._types = merged([self._types, types_of(records)])
                pickle.dump((records, [row.file for row in rows]), spool)
                self._chunks += 1
                progress(rows[-1].number / self.count)
        self.unreadable = self._unreadable
        self.folders = None if None in self._folders else set(map(str, self._folders))

    @classmethod
    def common_schema(cls, splits: Sequence["_SpooledSplit"]) -> pa.Schema:
        types = merged(split._types for split in splits)
        return pa.schema({name: storable(found) for name, found in types.items()})

    def batches(self, schema: pa.Schema, how: Pass) -> Iterator[StoredBatch]:
        with open(self._spool, "rb") as spool:  # noqa: PTH123
            for _ in range(self._chunks):
                # Written just above, in a folder that no other user can enter.
                records, files = pickle.load(spool)
                columns = [typed_column([r.get(f.name) for r in records], f.type) for f in schema]
                yield StoredBatch(pa.record_batch(columns, schema=schema), files)

    def _record(self, row: Row) -> Record:
        files, record = self.opened.files, dict(row.values)
        if row.problem:
            self._unreadable.append(f"{row.where} {row.problem}")
            return {FILE_COLUMN: row.file} if FILE_COLUMN in self.columns else {}
        if files.format is IMAGE:
            record["image"] = {"bytes": record["image"], "path": row.file}
        # One of several pictures is the row's own file, which it holds already.
        for name, path in files.mates.get(row.file, {}).items():
            if path == row.file and isinstance(record.get(name), str):
                del record[name]
        if (label := record.get("label")) is not None:
            is_folder = isinstance(label, str) and f"/{label}" in f"/{row.file}".rpartition("/")[0]
            self._folders.add(label if is_folder else None)
        return record | self._partners.columns(row.file, record)


def _without_map(stored: pa.DataType) -> pa.DataType:
    """`datasets` has no feature for one."""
    if not pa.types.is_map(stored):
        return stored
    return pa.list_(pa.struct({"key": stored.key_type, "value": stored.item_type}))


def release_memory() -> None:
    """Arrow keeps what it frees, which for a page of photos is hundreds of MB."""
    pa.default_memory_pool().release_unused()


def _chunks(rows: Iterable[Row]) -> Iterator[list[Row]]:
    chunk, size = [], 0
    for row in rows:
        chunk.append(row)
        size += bytes_of(row.values)
        if size >= BATCH_BYTES or len(chunk) == _BATCH_ROWS:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def bytes_of(value: Any) -> int:
    """Roughly: a list is judged by its first item."""
    if isinstance(value, dict):
        return sum(map(bytes_of, value.values()))
    if isinstance(value, list):
        return len(value) and len(value) * bytes_of(value[0])
    if isinstance(value, np.ndarray):
        return value.nbytes
    return len(value) if isinstance(value, str | bytes) else 8


def _decoded_bytes(group: pq.RowGroupMetaData) -> int:
    values = sum(group.column(leaf).num_values for leaf in range(group.num_columns))
    return max(group.total_byte_size, 8 * values)


def _rows_at_once(rows: int, size: int) -> int:
    return int(np.clip(BATCH_BYTES * rows // max(size, 1), 1, _BATCH_ROWS))
