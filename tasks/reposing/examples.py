"""The rows by which the columns of a config are judged."""

from collections.abc import Collection, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..loading.formats.arrow import is_list, leaf_types, leaves, list_lengths, records_of
from ..loading.limits import ROWS_HELD
from ..loading.records import Row
from ..loading.records.values import is_missing
from .stored import BATCH_BYTES, Pass, StoredBatch, StoredSplit, bytes_of

# Fewer rows than an audit holds, if they are large photos.
_MOST_BYTES = 4 * BATCH_BYTES


def first_rows(
    splits: Sequence[StoredSplit], schema: pa.Schema, wanted: Collection[str]
) -> list[Row]:
    """Those that hold something in one of the `wanted` leaves."""
    found: list[Row] = []
    size = 0
    with closing(_batches(splits, schema, "head")) as batches:
        for start, batch in batches:
            for row in _rows(batch, start, _filled(batch.rows, wanted)):
                found.append(row)
                size += bytes_of(row.values)
                if len(found) == ROWS_HELD or size > _MOST_BYTES:
                    return found
    return found


def late_rows(
    splits: Sequence[StoredSplit],
    schema: pa.Schema,
    model: Row,
    empty: Collection[str],
    beside: Collection[str],
) -> Iterator[tuple[str, list[Row]]]:
    """For each leaf that is `empty` in the first rows, some in which it is not, such as rare boxes.

    Only the leaves `beside` it are read too. The `model` row stands in for the others.
    """
    left = set(empty)
    with closing(_batches(splits, part_of(schema, {*empty, *beside}), "search")) as batches:
        for start, batch in batches if left else ():
            for name in sorted(left):
                rows = _rows(batch, start, _filled(batch.rows, [name]))
                if rows := [row for row in rows if not is_missing(row.values[name])]:
                    left.remove(name)
                    yield name, [replace(row, values=model.values | row.values) for row in rows]
            if not left:
                return


def part_of(schema: pa.Schema, wanted: Collection[str]) -> pa.Schema:
    """The columns that hold these leaves."""
    return pa.schema(
        [f for f in schema if not leaf_types(pa.schema([f])).keys().isdisjoint(wanted)]
    )


def _batches(
    splits: Sequence[StoredSplit], schema: pa.Schema, how: Pass
) -> Generator[tuple[int, StoredBatch], None, None]:
    for split in splits:
        start = 0
        for batch in split.batches(schema, how):
            yield start, batch
            start += len(batch.files)


def _filled(batch: pa.RecordBatch, wanted: Collection[str]) -> list[int]:
    filled = np.zeros(len(batch), bool)
    for column, stored in zip(batch.schema.names, batch.columns, strict=True):
        for name, values in leaves(column, stored):
            if name in wanted:
                is_set = list_lengths(values) > 0 if is_list(values.type) else pc.is_valid(values)
                filled |= np.asarray(is_set)
    return np.flatnonzero(filled)[:ROWS_HELD].tolist()


def _rows(batch: StoredBatch, start: int, places: list[int]) -> list[Row]:
    records = records_of(pa.Table.from_batches([batch.rows.take(places)])) if places else []
    return [
        Row(start + at, 0, f"row {start + at}", values, file=batch.files[at])
        for at, values in zip(places, records, strict=True)
    ]
