"""A row of any type as named values, and a copy of it with some of them changed.

What is nested gets a dotted name, and a list of records counts as a record of lists.
"""

import copy
from collections.abc import Mapping, MutableMapping
from dataclasses import is_dataclass
from typing import Any

import numpy as np

from . import atoms
from .values import is_picture, is_scan, is_sequence, is_tensor, like

_PLAIN = (str, bytes, int, float, list, tuple, np.ndarray, np.generic, type(None))


def values_of(row: Any, name: str | None = None) -> dict[str, Any]:
    if is_record(row):
        nested = (values_of(part, _joined(name, key)) for key, part in _parts_of(row).items())
        return {inner: value for values in nested for inner, value in values.items()}
    if not _holds_records(row):
        return {name or "": row}
    each = [values_of(it, name) if is_record(it) or _holds_records(it) else {} for it in row]
    named = dict.fromkeys(inner for values in each for inner in values)
    return {inner: [values.get(inner) for values in each] for inner in named}


def with_values(row: Any, changed: Mapping[str, Any], name: str | None = None) -> Any:
    """Only the records are copied. The values that stay as they are, are shared."""
    if is_record(row):
        parts = _parts_of(row)
        made = {key: with_values(part, changed, _joined(name, key)) for key, part in parts.items()}
        return _with_parts(row, {key: new for key, new in made.items() if new is not parts[key]})
    if not _holds_records(row):
        return row if (new := changed.get(name or "")) is None else new
    within = {it: new for it, new in changed.items() if it.startswith(f"{name}.") and new}
    if not within:
        return row
    each = ({inner: new[number] for inner, new in within.items()} for number in range(len(row)))
    return like(row, [with_values(*pair, name) for pair in zip(row, each, strict=True)])


def _joined(outer: str | None, key: Any) -> str:
    return str(key) if outer is None else f"{outer}.{key}"


def is_record(value: Any) -> bool:
    if (isinstance(value, _PLAIN) and not hasattr(value, "_asdict")) or is_tensor(value):
        return False
    if isinstance(value, Mapping):
        return not is_file(value)
    if is_picture(value) or is_scan(value) or isinstance(value, type):
        return False
    if hasattr(value, "iloc"):  # a DataFrame, or one of its rows
        return value.ndim == 2 or all(isinstance(name, str) for name in value.index)
    is_graph = hasattr(value, "pos") or hasattr(value, "positions") or hasattr(value, "edge_index")
    has_fields = is_dataclass(value) or hasattr(value, "_asdict")
    return atoms.is_atoms(value) or is_graph or has_fields


def is_file(value: Any) -> bool:
    """How `datasets` holds an image or a scan that it has not decoded."""
    return isinstance(value, Mapping) and len(value) == 2 and {*value} == {"bytes", "path"}


def _parts_of(row: Any) -> Mapping[Any, Any]:
    if isinstance(row, Mapping):
        return row
    if atoms.is_atoms(row):
        return atoms.parts_of(row)
    if hasattr(row, "iloc") and row.ndim == 2:
        return {name: column.tolist() for name, column in row.items()}
    for method in ("to_dict", "_asdict"):
        if callable(getattr(row, method, None)):
            return getattr(row, method)()
    slots = getattr(row, "__slots__", ())
    return getattr(row, "__dict__", None) or {name: getattr(row, name) for name in slots}


def _with_parts(row: Any, parts: Mapping[Any, Any]) -> Any:
    if atoms.is_atoms(row):
        return atoms.with_parts(row, parts)
    if hasattr(row, "_asdict"):
        return row._replace(**parts)
    if hasattr(row, "iloc"):
        is_table = row.ndim == 2
        return row.assign(**parts) if is_table else type(row)({**row, **parts}, name=row.name)
    if isinstance(row, Mapping) and not isinstance(row, MutableMapping):
        return {**row, **parts}
    if isinstance(row, MutableMapping):
        # A shallow copy of any other mapping may share the table that it writes to.
        is_copyable = isinstance(row, dict) or hasattr(row, "__copy__")
        mapping = copy.copy(row) if is_copyable else dict(row)
        for key, value in parts.items():
            mapping[key] = value
        return mapping
    made = copy.copy(row)
    assign = object.__setattr__ if is_dataclass(row) else setattr  # it may be frozen
    for key, value in parts.items():
        assign(made, key, value)
    return made


def _holds_records(value: Any) -> bool:
    if not is_sequence(value) or str(getattr(value, "dtype", "object")) != "object":
        return False
    first = next((item for item in value if item is not None and not _is_empty(item)), None)
    return is_record(first) or _holds_records(first)


def _is_empty(value: Any) -> bool:
    return isinstance(value, list) and not value
