"""A column with one value per row, such as a unit, source or class, of which some are missing."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .errors import InputError

NO_SOURCE = "(no value)"
# What a missing value turns into in a column of text.
_MISSING_AS_TEXT = {"nan", "none", "null", "<na>", "n/a"}


def is_absent(value: Any) -> bool:
    """None, NaN, NaT, pandas' NA, a masked entry, or blank text."""
    if isinstance(value, str | bytes):
        return not value.strip()
    if value is None or value is np.ma.masked:
        return True
    try:
        return bool(np.isscalar(value) or not np.ndim(value)) and bool(value != value)
    except TypeError:  # pandas' NA is neither equal nor unequal to itself
        return True


def unwrapped(value: Any) -> Any:
    """An array or list of one value is that value, and a missing one is None."""
    while isinstance(value, list | tuple | np.ndarray) and np.size(np.asarray(value, object)) == 1:
        value = value[0] if np.ndim(value) else np.ma.asarray(value).tolist()
    if is_absent(value):
        return None
    return value.item() if isinstance(value, np.generic) else value


def single_values(values: Iterable[Any], what: str) -> list[Any]:
    singles = [unwrapped(value) for value in values]
    if any(isinstance(value, list | np.ndarray | dict) for value in singles):
        raise InputError(f"A row has several values for {what}; give one per row.")
    return singles


def names_no_unit(value: Any) -> bool:
    value = unwrapped(value)
    return value is None or (isinstance(value, str) and value.strip().lower() in _MISSING_AS_TEXT)


def unit_ids(values: Iterable[Any]) -> NDArray[np.int64]:
    """Equal values get equal numbers. A row without a value is a unit of its own."""
    singles = single_values(values, "units")
    alone = np.array([names_no_unit(value) for value in singles], bool)
    named = [value for value, lacking in zip(singles, alone, strict=True) if not lacking]
    numeric = all(isinstance(value, int | float) for value in named)
    known, codes = np.unique(named if numeric else [*map(str, named)], return_inverse=True)
    ids = len(known) + alone.cumsum() - 1
    ids[~alone] = codes
    return ids


def source_names(values: Iterable[Any], what: str) -> NDArray[np.str_]:
    """Each value as text. The rows without one share a name."""

    def name(value: Any) -> str:
        if isinstance(value, bytes):
            return value.decode(errors="replace")
        whole = isinstance(value, float) and value.is_integer()
        return NO_SOURCE if value is None else str(int(value) if whole else value)

    return np.array([name(value) for value in single_values(values, what)], str)
