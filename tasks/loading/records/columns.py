"""The columns of rows that have no schema, as their values show them."""

from collections.abc import Mapping
from functools import cache
from numbers import Number

import numpy as np

from ....symmetry.results import Caveat
from . import DECLARED, Column, ColumnKind, Declaration, Record

# A column is of the richest kind that one of its values has.
_RICHNESS: dict[ColumnKind, int] = {"other": 0, "number": 1, "text": 2, "array": 3, "image": 4}
_NOTHING_DECLARED = Declaration({})


def learn_columns(
    columns: dict[str, Column], values: Record, declared: Mapping[str, Column]
) -> tuple[Caveat, ...]:
    """Add what one row shows to `columns`. Its declaration is taken out, for its notes."""
    stated: Declaration = values.pop(DECLARED, _NOTHING_DECLARED)
    for name, value in values.items():
        kind, known = _kind(type(value)), columns.get(name)  # type: ignore[arg-type]
        if known is None or _RICHNESS[kind] > _RICHNESS[known.kind]:
            role = next((role for role, column in stated.roles.items() if column == name), None)
            card = declared.get(name, Column(kind))
            kind = "image" if card.kind == "image" else kind
            columns[name] = Column(kind, card.classes or stated.classes.get(name), role)
    return stated.notes


@cache
def _kind(stored: type) -> ColumnKind:
    if issubclass(stored, list | tuple | np.ndarray):
        return "array"
    if issubclass(stored, Number | np.bool_):
        return "number"
    if issubclass(stored, bytes | dict):
        return "image"
    return "text" if issubclass(stored, str) else "other"
