"""What holds the rows: a Hugging Face dataset, a table, or anything that is indexed or iterated."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from numbers import Number
from os import PathLike
from typing import Any

import numpy as np
import pyarrow as pa

from ....symmetry.errors import InputError
from ....symmetry.posing.atoms import reads_as_atoms
from ..formats.arrow import columns_of, records_of
from ..formats.long_table import point_columns, structures
from ..limits import ROWS_HELD
from ..records import Column, Record
from ..records.names import split_in
from .records import record_of


@dataclass(frozen=True)
class Holder:
    """`read` gives the records at these places. `is_whole` is False for the head of a stream."""

    count: int
    read: Callable[[Sequence[int]], Iterable[Record]]
    declared: Mapping[str, Column] = field(default_factory=dict)
    is_whole: bool = True


def splits_of(data: Any) -> dict[str, Any]:
    """A mapping is one of splits if it holds sets of rows, and else one of columns."""
    if isinstance(data, Mapping) and (
        all(split_in(str(name)) for name in data)
        or any(hasattr(part, "features") or hasattr(part, "columns") for part in data.values())
        or ("train" in data and not np.isscalar(next(iter(data["train"]), 0)))
    ):
        return {str(name): part for name, part in data.items()}
    return {"train": data}


def holder_of(data: Any, most: int) -> Holder:
    """Of a stream, only the first `most` rows are taken."""
    if isinstance(data, str | bytes | PathLike):
        raise InputError("audit_data takes rows; give a path or a Hub id to `audit` instead.")
    if reads_as_atoms(data):
        raise InputError("That is one structure; give a list of them.")
    if isinstance(data, tuple) and len(data) == 2:
        raise InputError("Give each input with its label, as in list(zip(inputs, labels)).")
    holder = _holder_of(data, most)
    if not holder.count:
        raise InputError("There are no rows; give a dataset, a DataFrame or a list of rows.")
    [first] = holder.read([0])
    place = point_columns(first)
    if place and all(isinstance(first[name], Number | None) for name in place):
        return _gathered(holder, list(first))
    return holder


def _holder_of(data: Any, most: int) -> Holder:
    features = getattr(data, "features", None)
    schema = getattr(features, "arrow_schema", None)
    declared = columns_of(schema, schema.metadata) if schema else {}
    # A transform makes the rows what they are, while any other format only changes their type.
    if schema and hasattr(data, "format") and data.format["type"] != "custom":
        return Holder(len(data), _from_arrow(data.with_format("arrow").__getitem__), declared)
    if isinstance(data, pa.Table):
        return Holder(
            len(data), _from_arrow(data.take), columns_of(data.schema, data.schema.metadata)
        )
    if hasattr(data, "iloc") and data.ndim == 2:
        # An index with a name of its own is a column too, such as the id of a structure.
        data = data.reset_index([it for it in data.index.names if it and it not in data.columns])
        return Holder(len(data), lambda at: map(record_of, data.iloc[at].to_dict("records")))
    if isinstance(data, Mapping):
        return _from_columns(data)
    classes = {name: it for name, it in declared.items() if it.classes}
    if hasattr(data, "__len__") and hasattr(data, "__getitem__") and not _is_stream(data):
        rows = data.iloc if hasattr(data, "iloc") else data
        return Holder(len(data), lambda at: (record_of(rows[place]) for place in at), classes)
    if not isinstance(data, Iterable) or hasattr(data, "batch_sampler"):
        raise InputError(
            f"A {type(data).__name__} is no set of rows; give a dataset, a DataFrame or a list of "
            "rows. Of a DataLoader, give its .dataset."
        )
    head = list(map(record_of, islice(data, most + 1)))
    return Holder(
        min(len(head), most), lambda at: (dict(head[it]) for it in at), classes, len(head) <= most
    )


def _is_stream(data: Any) -> bool:
    """torch and `datasets` give their streams a `__getitem__`, which does not index rows."""
    return any(kind.__name__ == "IterableDataset" for kind in type(data).__mro__)


def _from_arrow(take: Callable[[list[int]], pa.Table]) -> Callable[..., Iterator[Record]]:
    def read(places: Sequence[int]) -> Iterator[Record]:
        for start in range(0, len(places), ROWS_HELD):
            yield from records_of(_with_its_files(take(list(places[start : start + ROWS_HELD]))))

    return read


def _with_its_files(table: pa.Table) -> pa.Table:
    """A dataset that was made from a folder holds only the paths of its pictures."""
    if all(column.kind != "image" for column in columns_of(table.schema, None).values()):
        return table
    from datasets.table import embed_table_storage

    return embed_table_storage(table)


def _from_columns(columns: Mapping[Any, Any]) -> Holder:
    lengths = {name: len(it) if hasattr(it, "__len__") else None for name, it in columns.items()}
    if len(counts := set(lengths.values())) != 1 or not (count := counts.pop()):
        raise InputError(f"Give each column one value per row; their lengths are {lengths}.")
    columns = {name: getattr(it, "iloc", it) for name, it in columns.items()}  # by place, not label
    return Holder(
        count, lambda at: (record_of({n: it[row] for n, it in columns.items()}) for row in at)
    )


def _gathered(points: Holder, header: list[str]) -> Holder:
    """From a table with a row per atom or point."""
    table = ([*map(record.get, header)] for record in points.read(range(points.count)))
    rows = list(
        structures("the table", header, table, lambda it: dict(zip(header, it, strict=True)))
    )
    return Holder(len(rows), lambda at: (rows[place]() for place in at), is_whole=points.is_whole)
