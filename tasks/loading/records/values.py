"""One stored value as an array, however it was written."""

import json
import re
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ....symmetry.kinds.clouds.elements import SYMBOLS
from ..errors import BadRowError

_NUMBERS = {symbol.lower(): number for number, symbol in enumerate(SYMBOLS)} | {"d": 1, "t": 1}
_NUMBERS |= dict.fromkeys(("", "none", "pad", "<pad>", "[pad]"), 0)
_SITE_LABEL = re.compile(r"([a-z]{1,2})[\d+-]+")
_TOKEN = re.compile(r"[^\s,;\[\]()'\"]+")
_INNERMOST = re.compile(r"[\[(]([^\[\]()]*)[\])]")
_TRUTH = {"t": 1, "true": 1, "f": 0, "false": 0}


def is_missing(value: Any) -> bool:
    if isinstance(value, np.ndarray):
        return not value.size
    if isinstance(value, str):
        return not value.strip()
    return value is None or value != value or (isinstance(value, list | bytes) and not value)


def as_array(value: Any, column: str) -> NDArray[Any]:
    """Text may hold the array: as JSON, as Python or NumPy print it, or as bare values."""
    if is_missing(value):
        raise BadRowError(f"has nothing in {column!r}")
    if isinstance(value, str):
        value = _parse(value, column)
    try:
        return np.asarray(value)
    except ValueError:
        raise BadRowError(f"has lists of unequal lengths in {column!r}") from None


def as_numbers(value: Any, column: str) -> NDArray[Any]:
    """Stored floats keep their type; they widen exactly later."""
    array = as_array(value, column)
    if array.dtype.kind in "fiub":
        return array
    try:
        return array.astype(np.float64)
    except (TypeError, ValueError) as error:
        found = re.search(r"'.{1,30}'", str(error)) if isinstance(error, ValueError) else None
        example = f", such as {found[0]}" if found else ""
        raise BadRowError(f"has something other than numbers in {column!r}{example}") from None


def as_flags(value: Any, column: str) -> NDArray[np.bool_]:
    array = as_array(value, column).ravel()
    if array.dtype.kind in "UO":
        array = as_numbers([_TRUTH.get(str(item).lower(), item) for item in array], column)
    return array != 0


def as_species(value: Any, column: str) -> NDArray[np.int64]:
    """Atomic numbers from symbols, integers or whole floats. Padding becomes 0."""
    if isinstance(value, str) and re.fullmatch(r"([A-Z][a-z]?)+", value):
        value = re.findall(r"[A-Z][a-z]?", value)
    array = np.atleast_1d(as_array(value, column))
    if array.dtype.kind not in "fiu":
        found = [species_number(item) for item in array.ravel().tolist()]
        array = np.array(found).reshape(array.shape)
    if array.dtype.kind in "iu" and array.min() >= 0 and array.max() < len(SYMBOLS):
        return array.astype(np.int64)
    valid = (array >= -1) & (array < len(SYMBOLS)) & (array == np.round(array))
    if not valid.all():
        raise BadRowError(f"has something other than elements in {column!r}")
    return np.maximum(array, 0).astype(np.int64)


def species_number(item: Any) -> float:
    """NaN for what is no element."""
    text = (item.decode(errors="replace") if isinstance(item, bytes) else str(item)).strip().lower()
    if text in _NUMBERS:
        return _NUMBERS[text]
    if site := _SITE_LABEL.fullmatch(text):
        return _NUMBERS.get(site[1], np.nan)
    try:
        return float(text)
    except ValueError:
        return np.nan


def _parse(text: str, column: str) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    if re.fullmatch(r"\s*[-+]?\d{1,3}(,\d{3})+(\.\d*)?\s*", text):
        return text  # one number with separators or several without spaces: do not guess
    if re.fullmatch(r"\s*\([\d.,]*\d\)\s*", text):
        return text  # a spreadsheet's negative number, or just brackets
    if "..." in text:
        raise BadRowError(f"has an array shortened with '...' in {column!r}; save it in full")
    text = re.sub(r"np\.\w+\(([^()]*)\)|array|tensor|,\s*dtype=[^)]*", r"\1", text)
    if text.count("[") != text.count("]"):
        raise BadRowError(f"has an array that is cut off in {column!r}")
    lines = _INNERMOST.findall(text) or [text]
    rows = [_TOKEN.findall(line) for line in lines]
    nested = len(rows) > 1 or re.match(r"\s*\[\s*\[", text)
    return rows if nested else rows[0]
