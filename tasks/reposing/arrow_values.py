"""Putting changed values back into Arrow's columns, with the types that those had."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from ..loading.formats.arrow import holds_records, is_list, list_lengths

MEDIA = pa.struct({"bytes": pa.binary(), "path": pa.string()})


def innermost(stored: pa.DataType) -> pa.DataType:
    if isinstance(stored, pa.BaseExtensionType):
        return innermost(stored.storage_type)
    is_wrapped = is_list(stored) or pa.types.is_dictionary(stored)
    return innermost(stored.value_type) if is_wrapped else stored


def lists_of(item: pa.DataType, depth: int) -> pa.DataType:
    return pa.list_(lists_of(item, depth - 1)) if depth else item


def loosened(stored: pa.DataType, item: pa.DataType | None = None) -> pa.DataType:
    """As plain lists of any length, of `item` if that is given."""
    if isinstance(stored, pa.FixedShapeTensorType):
        return lists_of(item or stored.value_type, len(stored.shape))
    if isinstance(stored, pa.BaseExtensionType):
        return loosened(stored.storage_type, item)
    if is_list(stored):
        return pa.list_(loosened(stored.value_type, item))
    return item or innermost(stored)


def column_of(values: Sequence[Any], stored: pa.DataType) -> pa.Array:
    """Like `pa.array`, but NumPy arrays may have several axes, and make no Python objects."""
    if isinstance(stored, pa.FixedShapeTensorType):
        order = stored.permutation and np.argsort(stored.permutation)
        values = [None if v is None else np.transpose(v, order).ravel() for v in values]
    if isinstance(stored, pa.BaseExtensionType):
        return pa.ExtensionArray.from_storage(stored, column_of(values, stored.storage_type))
    present = [value for value in values if value is not None]
    is_numeric = all(isinstance(v, np.ndarray) and v.dtype.kind in "fiub" for v in present)
    if not (present and is_numeric and {v.ndim for v in present} == {_depth(stored)} != {0}):
        return pa.array(list(map(_plain, values)), stored)
    shapes = np.array([value.shape for value in present])
    flat = np.concatenate([value.ravel() for value in present])
    column = pa.array(flat).cast(innermost(stored), safe=False)
    for axis in reversed(range(shapes.shape[1])):
        lengths = shapes[:, axis].repeat(shapes[:, :axis].prod(1))
        column = pa.ListArray.from_arrays(_offsets(lengths), column)
    if len(present) < len(values):
        missing = np.array([value is None for value in values])
        column = column.take(pa.array((~missing).cumsum() - 1, mask=missing))
    return column.cast(stored)


def grafted(name: str, values: pa.Array, changed: Mapping[str, pa.Array | None]) -> pa.Array | None:
    """The inverse of `leaves`: the column with these of its leaves replaced. None drops one."""
    if name in changed:
        return changed[name]
    below = {leaf: new for leaf, new in changed.items() if leaf.startswith(f"{name}.")}
    if not below or not holds_records(values.type):
        return values
    if is_list(values.type):
        flat = {leaf: None if new is None else new.flatten() for leaf, new in below.items()}
        if (items := grafted(name, values.flatten(), flat)) is None:
            return None
        offsets = _offsets(list_lengths(values))
        return pa.ListArray.from_arrays(offsets, items, mask=values.is_null())
    parts = {
        field.name: part
        for field, items in zip(values.type, values.flatten(), strict=True)
        if (part := grafted(f"{name}.{field.name}", items, below)) is not None
    }
    mask = values.is_null()
    return pa.StructArray.from_arrays([*parts.values()], [*parts], mask=mask) if parts else None


def _depth(stored: pa.DataType) -> int:
    return 1 + _depth(stored.value_type) if is_list(stored) else 0


def _offsets(lengths: Any) -> pa.Array:
    return pa.array(np.concatenate([[0], lengths.cumsum()]), pa.int32())


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, list) and value and not isinstance(value[0], float | int | str):
        return list(map(_plain, value))
    return value
