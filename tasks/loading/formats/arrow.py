"""Arrow and Parquet data as columns and records."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ....symmetry.names import APPLIED_POSE
from ..containers.files import DataFile, HeadEnded
from ..errors import reading
from ..limits import MAX_SWELLING, check_unpacked
from ..records import DECLARED, Column, ColumnKind, Declaration, Record
from . import Pending, Stretch
from .arrow_stream import WeighedStream
from .long_table import point_columns, structures
from .piece import Piece

TAIL_BYTES = 4096
# A copy by `symaudit repose` keeps here the roles that the original's format declared, by column.
ROLES_KEY = b"symaudit.roles"
# Parquet packs a run of equal values into a few bytes, and masks and padding have long runs.
_MOST_VALUES_PER_BYTE = 1000
_OTHER_MEDIA = ("Audio", "Video", "Pdf", "Mesh")


def batches(piece: Piece) -> Iterator[Pending | Stretch]:
    with arrow_reader(piece) as reader:
        yield from _rows(piece.file.path, reader, columns_of(reader.schema, reader.schema.metadata))


@contextmanager
def arrow_reader(piece: Piece) -> Iterator[pa.RecordBatchReader]:
    with piece.binary() as stream:
        if stream.peek(6).startswith(b"ARROW1"):
            stream.read(8)  # the file format wraps the stream format
        yield pa.ipc.open_stream(WeighedStream(stream, piece.file.size, _MOST_VALUES_PER_BYTE))


def parquet_rows(piece: Piece) -> Iterator[Pending | Stretch]:
    """In order, for a table with a row per atom or per file. Others are read by row group."""
    footer = footer_of(piece.file)
    shards = (_in_order(file, piece.stop) for file in piece.mates.values() or [piece.file])
    columns = columns_of(footer.schema.to_arrow_schema(), footer.metadata)
    yield from _rows(piece.file.path, chain.from_iterable(shards), columns)


def _in_order(file: DataFile, stop: int | None) -> Iterator[pa.RecordBatch]:
    import pyarrow.parquet as pq

    footer = footer_of(file)
    groups = [footer.row_group(number) for number in range(footer.num_row_groups)]
    check_values(groups, file.size, MAX_SWELLING)  # each value becomes an object
    within = [number for number, group in enumerate(groups) if _end(group) <= (stop or file.size)]
    with pq.ParquetFile(file.fetch(stop), metadata=footer) as shard:
        yield from shard.iter_batches(row_groups=within, use_threads=False)
    if len(within) < len(groups):
        raise HeadEnded


def footer_of(file: DataFile) -> Any:
    """Read just the footer: Arrow would fetch 64 kB of every shard, however small."""
    import pyarrow.parquet as pq

    with reading(file, "Parquet"):
        tail = file.read(max(0, file.size - TAIL_BYTES))
        length = int.from_bytes(tail[-8:-4], "little") + 8
        if not tail.endswith(b"PAR1") or length > file.size:
            raise EOFError("its footer is missing")
        if length > len(tail):
            tail = file.read(file.size - length, file.size - len(tail)) + tail
        return pq.read_metadata(pa.BufferReader(tail))


def check_values(groups: Iterable[Any], file_size: int, most: int = _MOST_VALUES_PER_BYTE) -> None:
    chunks = [group.column(leaf) for group in groups for leaf in range(group.num_columns)]
    size = max(sum(c.num_values for c in chunks), sum(c.total_uncompressed_size for c in chunks))
    check_unpacked(size, file_size, most, "leave out the rows that only repeat")


def has_row_per_point(columns: Mapping[str, Column]) -> bool:
    place = point_columns(columns)
    scalars = all(column.kind not in ("array", "image") for column in columns.values())
    return scalars and bool(place) and all(columns[name].kind == "number" for name in place)


def _end(group: Any) -> int:
    chunks = map(group.column, range(group.num_columns))
    return max(
        (c.dictionary_page_offset or c.data_page_offset) + c.total_compressed_size for c in chunks
    )


def _rows(
    path: str, stored: Iterable[pa.RecordBatch], columns: dict[str, Column]
) -> Iterator[Pending | Stretch]:
    if not has_row_per_point(columns):
        yield from (Stretch(len(batch), partial(_record, batch, columns)) for batch in stored)
        return

    def cells(batch: pa.RecordBatch) -> Iterator[tuple[Any, ...]]:
        flat = chain.from_iterable(map(leaves, batch.schema.names, batch.columns))
        # NumPy is many times quicker, but has no null.
        lists = (v.to_pylist() if v.null_count else np.asarray(v).tolist() for _, v in flat)
        return zip(*lists, strict=True)

    def parse(row: Iterable[Any]) -> Record:
        return _named(dict(zip(columns, row, strict=True)), columns)

    yield from structures(path, [*columns], chain.from_iterable(map(cells, stored)), parse)


def columns_of(schema: pa.Schema, metadata: Mapping[bytes, bytes] | None) -> dict[str, Column]:
    features, columns = features_of(metadata), {}
    roles: dict[str, str] = {}
    with suppress(KeyError, TypeError, ValueError):
        roles = {
            name: str(role) for name, role in dict(json.loads((metadata or {})[ROLES_KEY])).items()
        }
    for name, stored in leaf_types(schema).items():
        feature = features.get(name)
        labelled = isinstance(feature, dict) and feature.get("_type") == "ClassLabel"
        classes = tuple(map(str, feature.get("names") or ())) if feature and labelled else None
        kind = _kind(stored)
        # Audio, video and PDF files are stored in the same shape as images.
        if kind == "image" and isinstance(feature, dict) and feature.get("_type") in _OTHER_MEDIA:
            kind = "other"
        kind = "other" if APPLIED_POSE.fullmatch(name) else kind
        columns[name] = Column(kind, classes, roles.get(name))
    return columns


def features_of(metadata: Mapping[bytes, bytes] | None) -> dict[str, Any]:
    """Each column's feature, as `datasets` writes it."""
    with suppress(KeyError, TypeError, ValueError):
        return dict(json.loads((metadata or {})[b"huggingface"])["info"]["features"])
    return {}


def records_of(table: pa.Table) -> list[Record]:
    """Lists of numbers become NumPy arrays of the stored type, never Python floats."""
    columns: dict[str, list[Any]] = {}
    for stored, chunks in zip(table.column_names, table.columns, strict=True):
        for name, values in (leaf for chunk in chunks.chunks for leaf in leaves(stored, chunk)):
            nested = _kind(values.type) == "array"
            columns.setdefault(name, []).extend(
                row_values(values) if nested else values.to_pylist()
            )
    return [{name: values[row] for name, values in columns.items()} for row in range(len(table))]


def _record(batch: pa.RecordBatch, columns: dict[str, Column], index: int) -> Record:
    return _named(records_of(pa.Table.from_batches([batch.take([index])]))[0], columns)


def _named(record: Record, columns: dict[str, Column]) -> Record:
    declared = {name: column.classes for name, column in columns.items() if column.classes}
    return record | {DECLARED: Declaration({}, classes=declared)} if declared else record


def leaves(name: str, values: pa.Array) -> Iterator[tuple[str, pa.Array]]:
    """Records become dotted columns, and a list of records a list in each of those."""
    if not holds_records(values.type):
        yield name, values
    elif is_list(values.type):
        offsets = np.concatenate([[0], list_lengths(values).cumsum()])
        for leaf, items in leaves(name, values.flatten()):
            yield leaf, pa.LargeListArray.from_arrays(offsets, items)
    else:
        for field, items in zip(values.type, values.flatten(), strict=True):
            yield from leaves(f"{name}.{field.name}", items)


def leaf_types(schema: pa.Schema) -> dict[str, pa.DataType]:
    empty = (leaves(field.name, pa.nulls(0, field.type)) for field in schema)
    return {name: values.type for column in empty for name, values in column}


def holds_records(stored: pa.DataType) -> bool:
    if is_list(stored):
        return holds_records(stored.value_type)
    return pa.types.is_struct(stored) and stored.get_field_index("bytes") < 0


def list_lengths(lists: pa.Array) -> NDArray[np.int64]:
    return pc.list_value_length(lists).fill_null(0).to_numpy()


def is_list(stored: pa.DataType) -> bool:
    types = pa.types
    return types.is_list(stored) or types.is_large_list(stored) or types.is_fixed_size_list(stored)


def _kind(stored: pa.DataType) -> ColumnKind:
    types = pa.types
    if isinstance(stored, pa.BaseExtensionType):
        return _kind(stored.storage_type)
    if types.is_dictionary(stored):
        return _kind(stored.value_type)
    if is_list(stored):
        return "array"
    if types.is_integer(stored) or types.is_floating(stored) or types.is_boolean(stored):
        return "number"
    if types.is_string(stored) or types.is_large_string(stored) or types.is_string_view(stored):
        return "text"
    if types.is_struct(stored) or types.is_binary(stored) or types.is_large_binary(stored):
        return "image"
    return "number" if types.is_decimal(stored) else "other"


def row_values(array: pa.Array) -> Any:
    """One value per element: a single NumPy array when they all have one shape, else a list."""
    if isinstance(array, pa.FixedShapeTensorArray) and not array.null_count and len(array):
        return array.to_numpy_ndarray()
    if isinstance(array, pa.ExtensionArray):
        return row_values(array.storage)
    if not is_list(array.type):
        return array.to_numpy(zero_copy_only=False)
    inner = row_values(array.flatten())
    lengths = list_lengths(array)
    if isinstance(inner, np.ndarray) and len(inner) and (lengths == lengths[0]).all():
        return inner.reshape(len(array), lengths[0], *inner.shape[1:])
    ends = lengths.cumsum().tolist()
    return [inner[end - length : end] for end, length in zip(ends, lengths.tolist(), strict=True)]
