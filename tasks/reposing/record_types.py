"""One Arrow type for each column of a format that has no schema."""

import json
from collections.abc import Iterable, Sequence
from functools import reduce
from typing import Any

import numpy as np
import pyarrow as pa

from .arrow_values import column_of, lists_of

_PLAIN = {
    type(None): pa.null(),
    bool: pa.bool_(),
    int: pa.int64(),
    float: pa.float64(),
    str: pa.string(),
    bytes: pa.binary(),
}
# As pandas reads them. Among numbers, they do not make the column one of text.
_NO_VALUE = {"NA", "N/A", "n/a", "#N/A", "<NA>", "null", "NULL", "None"}
_INT64 = np.iinfo(np.int64)


def type_of(values: Sequence[Any]) -> pa.DataType:
    """The narrowest that holds them all. Where none does, text."""
    found = []
    for kind in dict.fromkeys(map(type, values)):
        found.append(_type_of_alike(kind, [value for value in values if type(value) is kind]))
    return reduce(widest, found, pa.null())


def _type_of_alike(kind: type, values: list[Any]) -> pa.DataType:
    if kind is str and _NO_VALUE.issuperset(values):
        return pa.null()
    if kind is int and not _INT64.min <= min(values) <= max(values) <= _INT64.max:
        return pa.string()
    if issubclass(kind, np.ndarray | np.generic):
        shapes = dict.fromkeys((value.dtype, value.ndim) for value in values)
        if all(dtype.kind in "fiub" for dtype, _ in shapes):
            native = ((dtype.newbyteorder("="), depth) for dtype, depth in shapes)
            return reduce(widest, (lists_of(pa.from_numpy_dtype(t), n) for t, n in native))
        return type_of([_listed(value) for value in values])
    if issubclass(kind, list | tuple):
        return pa.list_(type_of([item for value in values for item in value]))
    if issubclass(kind, dict):
        return pa.struct(types_of(values))
    return next((_PLAIN[plain] for plain in kind.__mro__ if plain in _PLAIN), pa.string())


def types_of(records: Sequence[dict[str, Any]]) -> dict[str, pa.DataType]:
    names = dict.fromkeys(name for record in records for name in record)
    return {name: type_of([record.get(name) for record in records]) for name in names}


def widest(first: pa.DataType, second: pa.DataType) -> pa.DataType:
    types = pa.types
    if first == second or types.is_null(second):
        return first
    if types.is_null(first):
        return second
    if types.is_list(first) and types.is_list(second):
        return pa.list_(widest(first.value_type, second.value_type))
    if types.is_struct(first) and types.is_struct(second):
        return pa.struct(merged([{f.name: f.type for f in each} for each in (first, second)]))
    if all(types.is_integer(t) or types.is_floating(t) or t == pa.bool_() for t in (first, second)):
        return pa.from_numpy_dtype(np.result_type(*(t.to_pandas_dtype() for t in (first, second))))
    return pa.string()


def merged(columns: Iterable[dict[str, pa.DataType]]) -> dict[str, pa.DataType]:
    found: dict[str, pa.DataType] = {}
    for each in columns:
        found |= {name: widest(found.get(name, pa.null()), t) for name, t in each.items()}
    return found


def storable(found: pa.DataType) -> pa.DataType:
    """Parquet has no record without fields."""
    if pa.types.is_list(found):
        return pa.list_(storable(found.value_type))
    if pa.types.is_struct(found):
        return pa.struct({f.name: storable(f.type) for f in found}) if len(found) else pa.string()
    return found


def typed_column(values: Sequence[Any], stored: pa.DataType) -> pa.Array:
    try:
        return column_of(values, stored)
    except (pa.ArrowException, TypeError, ValueError, OverflowError):
        return column_of([_as(value, stored) for value in values], stored)


def _as(value: Any, stored: pa.DataType) -> Any:
    """A value of a narrower type than its column has."""
    if (value := _listed(value)) is None:
        return None
    if isinstance(value, str) and not pa.types.is_string(stored):
        return None  # one of the words for that
    if pa.types.is_list(stored):
        return [_as(item, stored.value_type) for item in value]
    if pa.types.is_struct(stored):
        return {field.name: _as(value.get(field.name), field.type) for field in stored}
    if pa.types.is_string(stored):
        if isinstance(value, list | tuple | dict):
            return json.dumps(value, default=lambda item: _listed(item, str))
        return value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)
    if pa.types.is_floating(stored):
        return float(value)
    return int(value) if pa.types.is_integer(stored) else value


def _listed(value: Any, otherwise: Any = lambda value: value) -> Any:
    if not isinstance(value, np.ndarray | np.generic):
        return otherwise(value)
    # HDF5 and NumPy keep text as bytes.
    return (
        np.char.decode(np.asarray(value), errors="replace") if value.dtype.kind == "S" else value
    ).tolist()
