"""A field's numbers as one array, and back in the form that they came in."""

import json
import re
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

# A NumPy array or a tensor. Torch is never imported for the one, and is there for the other.
Array = Any

_NUMBER = re.compile(r"(?<![\w.])[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|\bnan\b", re.IGNORECASE)
_ARRAY_TEXT = re.compile(r"(?:[-+\d.eE\s,;\[\]()]|nan|NaN|null|array|tensor|np\.float\d\d)+")
_SYMBOL, _WORD = re.compile("[A-Z][a-z]?"), re.compile(r"""[^\s,;\[\]()'"]+""")
_INNERMOST = re.compile(r"\[([^\[\]]*)\]")


@dataclass(frozen=True)
class Numbers:
    """`restore` gives an array the form of the stored value: a list, a text or an array."""

    array: Array
    restore: Callable[[Array], Any]


def is_tensor(value: Any) -> bool:
    return "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor)


def is_picture(value: Any) -> bool:
    return "PIL.Image" in sys.modules and isinstance(value, sys.modules["PIL.Image"].Image)


def is_scan(value: Any) -> bool:
    """One of nibabel's images."""
    return hasattr(value, "dataobj") and hasattr(value, "affine")


def medium_in(value: Any) -> Any:
    """The picture or scan that it is, or the first of a list of them."""
    first = value[0] if isinstance(value, list | tuple) and value else value
    return first if is_picture(first) or is_scan(first) else None


def words_in(text: str) -> list[re.Match[str]]:
    """Those of a list that is written as text, or the elements of "CHHHH"."""
    return list((_SYMBOL if text.isalpha() else _WORD).finditer(text))


def is_sequence(value: Any) -> bool:
    if isinstance(value, np.ndarray) or is_tensor(value):
        return value.ndim > 0
    return isinstance(value, list | tuple)


def as_numpy(array: Array) -> NDArray[Any]:
    if not is_tensor(array):
        return np.asarray(array)
    plain = array.detach().cpu()
    # NumPy has no bfloat16.
    return (plain.float() if plain.is_floating_point() and plain.itemsize < 4 else plain).numpy()


def sort_of(array: Array) -> str:
    """NumPy's letter for the type: b, i, f or c."""
    if not is_tensor(array):
        return array.dtype.kind.replace("u", "i")
    if array.is_floating_point() or array.is_complex():
        return "c" if array.is_complex() else "f"
    return "b" if array.dtype is sys.modules["torch"].bool else "i"


def stacked(arrays: Sequence[Array], axis: int = 0) -> Array:
    if all(map(is_tensor, arrays)):
        return sys.modules["torch"].stack(list(arrays), axis)
    return np.stack([as_numpy(array) for array in arrays], axis)


def taken(array: Array, index: NDArray[np.int64], axis: int = 0) -> Array:
    if is_tensor(array):
        chosen = sys.modules["torch"].from_numpy(index.copy()).to(array.device)
        return array[(slice(None),) * (axis % array.ndim) + (chosen,)]
    return array.take(index, axis)


def mapped(
    lines: Array,
    matrix: NDArray[np.float64],
    shift: NDArray[np.float64] | None = None,
    still: NDArray[np.bool_] | None = None,
) -> Array:
    """`matrix` times each line plus `shift`, but for the lines that stay `still`.

    Computed in float64 and rounded once. Integers become floats.
    """
    if not is_tensor(lines):
        with np.errstate(invalid="ignore"):
            moved = lines @ matrix.T + (0.0 if shift is None else shift)
        moved = moved if still is None else np.where(still[..., None], lines, moved)
        return moved.astype(lines.dtype, copy=False) if sort_of(lines) in "fc" else moved
    torch = sys.modules["torch"]
    # Apple's GPUs have no float64.
    wide = torch.promote_types(lines.dtype, torch.float32 if lines.is_mps else torch.float64)

    def beside(array: NDArray[Any], dtype: Any = wide) -> Array:
        return torch.tensor(array, dtype=dtype, device=lines.device)

    moved = lines.to(wide) @ beside(matrix).T
    moved = moved if shift is None else moved + beside(shift)
    if still is not None:
        moved = torch.where(beside(still, torch.bool)[..., None], lines.to(wide), moved)
    return moved.to(lines.dtype if sort_of(lines) in "fc" else torch.get_default_dtype())


def numbers_in(value: Any) -> Numbers | None:
    """None for what is not one array of numbers, such as a word or lists of unequal lengths."""
    if is_tensor(value) or (isinstance(value, np.ndarray) and value.dtype.kind in "fiubc"):
        return Numbers(value, _same)
    if isinstance(value, str):
        return _in_text(value)
    if isinstance(value, int | float | np.number):
        one = np.asarray(value)  # an id may be too large for any of NumPy's types
        return None if one.dtype == object else Numbers(one, lambda it: _one_number(it, value))
    if hasattr(value, "__array__") and not is_sequence(value) and medium_in(value) is None:
        return _in_array_like(value)
    if not is_sequence(value) or medium_in(value) is not None:
        return None
    if len(value) and (is_tensor(value[0]) or (is_sequence(value[0]) and not _is_nested(value))):
        return _in_parts(value)
    try:
        array = np.array(value.tolist() if isinstance(value, np.ndarray) else value)
        if has_gaps := array.dtype == object and not any(isinstance(it, str) for it in array.flat):
            array = array.astype(np.float64)
    except (ValueError, TypeError):
        return None
    if array.dtype.kind not in "fiubc":
        return None

    def restore(moved: NDArray[Any]) -> Any:
        nested = np.where(np.isnan(moved), None, moved) if has_gaps else moved  # type: ignore[call-overload]
        return like(value, nested.tolist())

    return Numbers(array, restore)


def like(stored: Any, items: Sequence[Any]) -> Any:
    """The items in the type of sequence that was stored."""
    if isinstance(stored, list | tuple):
        if isinstance(stored, tuple) and stored and isinstance(stored[0], tuple):
            items = [like(stored[0], it) if isinstance(it, list) else it for it in items]
        return tuple(items) if isinstance(stored, tuple) else list(items)
    is_plain = is_tensor(stored) or stored.dtype != object
    # A quarter turn of oblong images leaves rows of two shapes.
    if is_plain and len({np.shape(item) for item in items}) == 1:
        return stacked(items)
    if is_plain:
        return list(items)
    boxed = np.empty(len(items), object)
    for place, item in enumerate(items):
        boxed[place] = item
    return boxed


def _same(array: Array) -> Array:
    return array


def _is_nested(value: Any) -> bool:
    return isinstance(value[0], list | tuple)


def _one_number(array: NDArray[Any], stored: Any) -> Any:
    return array[()] if isinstance(stored, np.number) else array.item()


def _in_array_like(value: Any) -> Numbers | None:
    """ASE's `Cell` stays one. Others, such as an array of JAX, come back as NumPy's."""
    array = np.asarray(value)
    if array.dtype.kind not in "fiubc":
        return None
    return Numbers(array, type(value) if hasattr(value, "cellpar") else _same)


def _in_parts(value: Any) -> Numbers | None:
    """A list of arrays, or the array of arrays that pandas makes of nested lists."""
    parts = [part for part in map(numbers_in, value) if part]
    if len(parts) < len(value) or len({tuple(part.array.shape) for part in parts}) > 1:
        return None
    return Numbers(
        stacked([part.array for part in parts]),
        lambda moved: like(value, [parts[0].restore(line) for line in moved]),
    )


def _in_text(text: str) -> Numbers | None:
    """As a CSV file holds an array: in JSON, as Python or NumPy print it, or as bare numbers."""
    if not _ARRAY_TEXT.fullmatch(text) or "..." in text:
        return None
    if text.lstrip().startswith("["):
        try:
            found = numbers_in(json.loads(text))
        except (ValueError, RecursionError):
            pass
        else:
            return found and Numbers(found.array, lambda it: json.dumps(found.restore(it)))
    tokens = _NUMBER.findall(text)
    # Dates and versions have digits too.
    if len(tokens) < 2 or re.search(r"\d[-+]|\.\d*\.", text):
        return None
    is_whole = all(token.lstrip("+-").isdigit() and len(token) < 19 for token in tokens)
    array = np.array(tokens).astype(np.int64 if is_whole else np.float64)
    if (lines := len(_INNERMOST.findall(text))) > 1 and not len(array) % lines:
        array = array.reshape(lines, -1)

    def restore(moved: NDArray[Any]) -> str:
        if moved.shape != array.shape:
            return json.dumps(moved.tolist())
        spelled = map(repr, moved.ravel().tolist())
        return _NUMBER.sub(lambda _: next(spelled), text)

    return Numbers(array, restore)
