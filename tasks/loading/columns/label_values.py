"""A label column's stored values, as a Label whose rows match the sample's."""

import re
from collections.abc import Sequence
from dataclasses import replace
from types import NoneType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ....symmetry.errors import InputError
from ....symmetry.posing.field_kinds import is_voigt, kinds_by_name
from ....symmetry.sample import Label
from ..errors import BadRowError, listed
from ..records import Record
from ..records.structure import Structure
from ..records.values import as_numbers, is_missing
from .labels import LabelSpec, names_a_class

_NO_NUMBER = {"nan", "na", "n/a", "null", "none", "-", "?"}
_NO_NUMBER |= {"#n/a", "#div/0!", "#value!", "#num!", "#ref!", "#name?"}
_MISSPELLED_NUMBER = re.compile(r"[-+(\s]*\d[\d\s']*[.,][\d\s.,']*[-)%\s]*")
_SIZES = {"vector": (3,), "pseudovector": (3,), "tensor": (9, 6)}
_MOST_INFERRED_CLASSES = 1000
_MOST_EVIDENT_VALUES = 1000

Structures = Sequence[Structure] | None


class NotANumberError(InputError):
    """A label that is not of classes holds text that is no number."""


def stored_value(spec: LabelSpec, record: Record, asked: bool) -> Any:
    try:
        if spec.flag and spec.flag.value(record) in (False, 0):
            return None
        value = spec.field.value(record)
    except (BadRowError, ValueError):
        return None
    if type(value) is float:
        return value if value == value else None
    # A label per point or pixel is never the evident one, and would fill the memory.
    size = value.size if isinstance(value, np.ndarray) else isinstance(value, list) and len(value)
    return None if is_missing(value) or (size > _MOST_EVIDENT_VALUES and not asked) else value


def build_label(spec: LabelSpec, values: Sequence[Any], structures: Structures) -> Label:
    name = spec.field.name
    # Tables have hundreds of such columns, which need no look at each value.
    is_plain = spec.kind in (None, "scalar") and spec.field.classes is None
    if is_plain and {*map(type, values)} <= {float, NoneType}:
        numbers = np.array(values, np.float64)
        if (numbers != numbers.round())[np.isfinite(numbers)].any():
            return Label(name, "scalar", np.where(np.isfinite(numbers), numbers, np.nan))
    values = [_unwrapped(value) for value in values]
    if all(value is None for value in values):
        raise InputError(f"The label {name!r} has no value in the sampled rows; choose another.")
    if spec.kind == "class" or (spec.kind is None and _is_class(spec, values)):
        return _classes(spec, values)
    arrays = [_numbers(value, name) for value in values]
    kind = spec.kind or _numeric_kind(spec, arrays, structures)
    if kind == "atom-vector":
        return Label(name, kind, _per_atom(name, arrays, structures))
    if structures:
        arrays = [
            None if array is None else _of_frame(array, row)
            for array, row in zip(arrays, structures, strict=True)
        ]
    sizes = sorted({array.size for array in arrays if array is not None})
    if len(sizes) != 1 or sizes[0] not in _SIZES.get(kind, sizes):
        raise InputError(
            f"The label {name!r} has {listed(map(str, sizes), 4)} value(s) per row, which is not "
            f"one {kind}; give its real kind."
        )
    table = np.stack([np.full(sizes[0], np.nan) if a is None else a.ravel() for a in arrays])
    table[~np.isfinite(table).all(1)] = np.nan
    return Label.from_rows(name, kind, table)


def _unwrapped(value: Any) -> Any:
    """A list of one value is that value."""
    while isinstance(value, list | np.ndarray) and len(value) == 1 and np.ndim(value[0]) <= 1:
        if np.size(value[0]) != 1:
            break
        value = value[0]
    value = value.item() if isinstance(value, np.generic) else value
    return None if is_missing(value) else value


def is_number_text(text: str) -> bool:
    try:
        return bool(as_numbers(text, "").size)
    except BadRowError:
        return False


def _is_class(spec: LabelSpec, values: Sequence[Any]) -> bool:
    if spec.field.classes is not None:
        return True
    present = [value for value in values if value is not None]
    if not all(isinstance(value, str | int | float) for value in present):
        return False
    texts = {value for value in present if isinstance(value, str)}
    words = {t for t in texts if t.strip().lower() not in _NO_NUMBER and not is_number_text(t)}
    if words:
        if all(map(_MISSPELLED_NUMBER.fullmatch, words)):
            return False
        # A few words among numbers are typing slips, to be named, not classes.
        mostly = sum(value in words for value in present) >= len(present) / 2
        whole = not any(isinstance(value, float) for value in present)
        return whole and (mostly or names_a_class(spec.field))
    numbers = {value for value in present if not isinstance(value, str)}
    codes = {text for text in texts if text.isdecimal()}
    if any(text.strip().lower() not in _NO_NUMBER for text in texts - codes):
        return False
    if not all(float(number).is_integer() for number in numbers):
        return False
    distinct = len(numbers) + len(codes)
    if spec.field.core in ("y", "target", "targets"):
        return distinct <= min(_MOST_INFERRED_CLASSES, max(2, len(present) // 5))
    return names_a_class(spec.field) or distinct == 2 or isinstance(present[0], bool)


def _classes(spec: LabelSpec, values: Sequence[Any]) -> Label:
    name, declared = spec.field.name, spec.field.classes
    if not all(value is None or isinstance(value, str | int | float) for value in values):
        raise InputError(f"The label {name!r} has several values per row, so it is not a class.")
    values = [int(v) if isinstance(v, float) and v.is_integer() else v for v in values]
    if not declared or any(isinstance(value, str) for value in values):
        return Label.from_rows(name, "class", values)
    # `datasets` stores an unlabelled row as -1.
    label = Label.from_rows(
        name, "class", [v if v in range(len(declared)) else None for v in values]
    )
    if not label.classes:
        raise InputError(f"The label {name!r} has no value in the sampled rows; choose another.")
    return replace(label, classes=tuple(declared[int(code)] for code in label.classes))


def _numbers(value: Any, name: str) -> NDArray[np.float64] | None:
    if value is None or (isinstance(value, str) and value.strip().lower() in _NO_NUMBER):
        return None
    try:
        array = as_numbers(value, name).astype(np.float64)
    except BadRowError as error:
        raise NotANumberError(
            f"The label {name!r} holds {str(value)[:30]!r}, which is not a number; "
            f"mend it, or write --label {name}:class."
        ) from error
    return array if array.size else None


def _of_frame(array: NDArray[Any], row: Structure) -> NDArray[Any]:
    if row.frames == 1 or array.size % row.frames:
        return array
    return array.reshape(row.frames, -1)[row.frame]


def _numeric_kind(
    spec: LabelSpec, arrays: Sequence[NDArray[Any] | None], structures: Structures
) -> str:
    rows: Sequence[Structure | None] = structures or [None] * len(arrays)
    present = [(a, row) for a, row in zip(arrays, rows, strict=True) if a is not None]
    sizes = {(_of_frame(array, row) if row else array).size for array, row in present}
    if sizes == {1}:
        return "scalar"
    for kind in kinds_by_name(spec.field.alias):
        if kind == "atom-vector":
            matched = [row is not None and row.follow(a, 3) is not None for a, row in present]
            if np.mean(matched) > 0.5:
                return kind.value
        elif sizes == {_SIZES[kind][0]} or (sizes == {6} and is_voigt(spec.field.alias)):
            return kind.value
    name = spec.field.name
    raise InputError(
        f"The label {name!r} has several values per row, and its name does not say whether they "
        f"turn with the sample; write --label {name}:KIND, with scalar, vector, pseudovector, "
        "tensor or atom-vector."
    )


def _per_atom(
    name: str, arrays: Sequence[NDArray[Any] | None], structures: Structures
) -> NDArray[np.float64]:
    if structures is None:
        raise InputError(f"Images have no atoms; give {name!r} another kind.")
    parts, matched = [], 0
    for array, row in zip(arrays, structures, strict=True):
        if array is not None and array.ndim == 2 and array.shape[0] == 3 != array.shape[1]:
            array = array.T
        vectors = None if array is None else row.follow(array, 3)
        matched += vectors is not None
        if vectors is None or not np.isfinite(vectors).all():
            vectors = np.full((len(row.positions), 3), np.nan)
        parts.append(vectors)
    if matched <= sum(array is not None for array in arrays) / 2:
        raise InputError(f"The label {name!r} does not hold 3 values per atom; give its real kind.")
    return np.concatenate(parts)
