"""Arrow data as columns and records, and the files that `save_to_disk` writes."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from itertools import chain, starmap
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ..records import Column, ColumnKind, Record
from . import Pending
from .piece import Piece

_OTHER_MEDIA = ("Audio", "Video", "Pdf", "Nifti", "Mesh")


def batches(piece: Piece) -> Iterator[Pending]:
    with piece.binary() as stream:
        if stream.peek(6).startswith(b"ARROW1"):
            stream.read(8)  # the file format wraps the stream format
        reader = pa.ipc.open_stream(stream)
        columns = columns_of(reader.schema, reader.schema.metadata)
        for batch in reader:
            for index in range(len(batch)):
                yield partial(_record, batch, index, columns)


def parquet_rows(piece: Piece) -> Iterator[Pending]:
    """For a small table that describes other files. Data is read by row group instead."""
    import pyarrow.parquet as pq

    for record in records_of(pq.read_table(piece.on_disk())):
        yield record.copy


def columns_of(schema: pa.Schema, metadata: Mapping[bytes, bytes] | None) -> dict[str, Column]:
    features = {}
    with suppress(KeyError, TypeError, ValueError):
        features = dict(json.loads((metadata or {})[b"huggingface"])["info"]["features"])
    columns = {}
    empty = ((field.name, pa.nulls(0, field.type)) for field in schema)
    for name, values in chain.from_iterable(starmap(_leaves, empty)):
        feature = features.get(name)
        labelled = isinstance(feature, dict) and feature.get("_type") == "ClassLabel"
        classes = tuple(map(str, feature.get("names") or ())) if feature and labelled else None
        kind = _kind(values.type)
        # Audio, video and PDF files are stored in the same shape as images.
        if kind == "image" and isinstance(feature, dict) and feature.get("_type") in _OTHER_MEDIA:
            kind = "other"
        columns[name] = Column(kind, classes)
    return columns


def records_of(table: pa.Table) -> list[Record]:
    """Lists of numbers become NumPy arrays of the stored type, never Python floats."""
    columns: dict[str, list[Any]] = {}
    for stored, chunks in zip(table.column_names, table.columns, strict=True):
        for name, values in (leaf for chunk in chunks.chunks for leaf in _leaves(stored, chunk)):
            nested = _kind(values.type) == "array"
            columns.setdefault(name, []).extend(_nested(values) if nested else values.to_pylist())
    return [{name: values[row] for name, values in columns.items()} for row in range(len(table))]


def _record(batch: pa.RecordBatch, index: int, columns: dict[str, Column]) -> Record:
    [record] = records_of(pa.Table.from_batches([batch.take([index])]))
    for name, column in columns.items():
        if column.classes:
            record[name] = dict(enumerate(column.classes)).get(record[name])
    return record


def _leaves(name: str, values: pa.Array) -> Iterator[tuple[str, pa.Array]]:
    """Records become dotted columns, and a list of records a list in each of those."""
    if not _holds_records(values.type):
        yield name, values
    elif _is_list(values.type):
        offsets = np.concatenate([[0], _lengths(values).cumsum()])
        for leaf, items in _leaves(name, values.flatten()):
            yield leaf, pa.LargeListArray.from_arrays(offsets, items)
    else:
        for field, items in zip(values.type, values.flatten(), strict=True):
            yield from _leaves(f"{name}.{field.name}", items)


def _holds_records(stored: pa.DataType) -> bool:
    if _is_list(stored):
        return _holds_records(stored.value_type)
    return pa.types.is_struct(stored) and stored.get_field_index("bytes") < 0


def _lengths(lists: pa.Array) -> NDArray[np.int64]:
    return pc.list_value_length(lists).fill_null(0).to_numpy()


def _is_list(stored: pa.DataType) -> bool:
    types = pa.types
    return types.is_list(stored) or types.is_large_list(stored) or types.is_fixed_size_list(stored)


def _kind(stored: pa.DataType) -> ColumnKind:
    types = pa.types
    if isinstance(stored, pa.BaseExtensionType):
        return _kind(stored.storage_type)
    if types.is_dictionary(stored):
        return _kind(stored.value_type)
    if _is_list(stored):
        return "array"
    if types.is_integer(stored) or types.is_floating(stored) or types.is_boolean(stored):
        return "number"
    if types.is_string(stored) or types.is_large_string(stored) or types.is_string_view(stored):
        return "text"
    if types.is_struct(stored) or types.is_binary(stored) or types.is_large_binary(stored):
        return "image"
    return "number" if types.is_decimal(stored) else "other"


def _nested(array: pa.Array) -> Any:
    """One value per element: a single NumPy array when they all have one shape, else a list."""
    if isinstance(array, pa.FixedShapeTensorArray) and not array.null_count and len(array):
        return array.to_numpy_ndarray()
    if isinstance(array, pa.ExtensionArray):
        return _nested(array.storage)
    if not _is_list(array.type):
        return array.to_numpy(zero_copy_only=False)
    inner = _nested(array.flatten())
    lengths = _lengths(array)
    if isinstance(inner, np.ndarray) and len(inner) and (lengths == lengths[0]).all():
        return inner.reshape(len(array), lengths[0], *inner.shape[1:])
    ends = lengths.cumsum().tolist()
    return [inner[end - length : end] for end, length in zip(ends, lengths.tolist(), strict=True)]
