"""Telling a batch from a row, taking it apart, and putting it together again.

Where the shapes allow both, it is a row. One element for a whole batch falsifies nothing, while
one for each channel of an image or each residue of a protein would.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from math import isqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import names
from ..errors import InputError
from .containers import is_file
from .field_kinds import GRIDS, PER_ATOM, FieldKind, kinds_by_name, stems
from .fields import kind_given
from .reading import RowReading
from .residues import is_protein
from .values import as_numpy, is_picture, is_scan, is_sequence, is_tensor, like, numbers_in, taken

Values = Mapping[str, Any]
Read = Callable[[Values], RowReading]

# An image has up to this many channels, and a point up to this many values.
_MOST_CHANNELS, _MOST_POINT_VALUES = 4, 12
_BY_GRAPH = {FieldKind.CELL, *PER_ATOM}


@dataclass(frozen=True)
class Batch:
    """`join` takes the columns that changed in each of the `rows`, and gives the batch's."""

    rows: list[dict[str, Any]]
    join: Callable[[Sequence[Values]], dict[str, Any]]


def stacked_batch(values: Values, count: int) -> Batch:
    """What has another length is shared by all the rows, and so cannot change."""
    split = {name for name, it in values.items() if is_sequence(it) and len(it) == count}
    rows = [{k: v[n] if k in split else v for k, v in values.items()} for n in range(count)]

    def join(changes: Sequence[Values]) -> dict[str, Any]:
        changed = dict.fromkeys(name for change in changes for name in change)
        if shared := [name for name in changed if name not in split]:
            raise _shared_error(shared[0], count)
        pairs = list(zip(changes, rows, strict=True))
        return {k: like(values[k], [new.get(k, old[k]) for new, old in pairs]) for k in changed}

    return Batch(rows, join)


def rows_in(values: Values, read: Read) -> int | None:
    """How many rows there are, if the values are a batch with an axis for its rows."""
    present = {name: value for name, value in values.items() if value is not None}
    if not present or not all(map(is_sequence, present.values())):
        return None
    lengths = [len(value) for value in present.values()]
    for count in sorted({*lengths} - {0}, key=lengths.count, reverse=True):
        split = {name: value for name, value in present.items() if len(value) == count}
        first = read({**present, **{name: _first(value) for name, value in split.items()}})
        main = first.grid or first.places or _sole_turning(first)
        if main is not None and main.columns[0] in split and _is_batch(first, main, split):
            return count
    return None


def _first(items: Any) -> Any:
    filled = (it for it in items if it is not None and not (is_sequence(it) and not len(it)))
    return next(filled, items[0])


def _sole_turning(reading: RowReading) -> Any:
    kinds = reading.kinds
    still = (FieldKind.SCALAR, FieldKind.ATOM_SCALAR)
    return next((it for it in reading.fields if kinds[it.name] not in still), None)


def _is_batch(first: RowReading, main: Any, split: Values) -> bool:
    """`first` is what the first row would be, and `main` its positions, image or volume."""
    value = split[main.columns[0]]
    item = _first(value)
    if is_picture(item) or is_scan(item) or is_file(item) or isinstance(item, str):
        return True
    if len({len(it) for it in value if is_sequence(it)}) > 1:
        return True
    others = [it for it in first.fields if it is not main]
    for field in others:
        kind = first.kinds[field.name]
        turns = kind in _BY_GRAPH or kind in (*GRIDS, *PER_ATOM.values())
        is_shared = field.columns[0] not in split
        is_cut = not is_shared and _is_cut(field, first)
        if is_cut or (is_shared and (turns or (first.reorders and kind == FieldKind.ATOM_SCALAR))):
            return False
    beside = [it for it in others if it.columns[0] in split]
    plain = [
        it for it in beside if first.kinds[it.name] in (FieldKind.SCALAR, FieldKind.ATOM_SCALAR)
    ]
    shape, is_list = main.shape, isinstance(value, list)
    if main.spread:
        return main.spread.joined != "components" or len(shape) > 1 or main is not first.places
    if main is first.grid:
        if len(shape) == 1:
            return (
                shape[0] > _MOST_CHANNELS**2
                and shape[0] != len(value)
                and bool(plain or (is_list and isqrt(shape[0]) > _MOST_CHANNELS**2))
            )
        if len(shape) > first.size:
            return True
        if len(shape) < first.size or min(shape) <= _MOST_CHANNELS:
            return False
        return bool(plain) and (is_list or len(value) > _MOST_CHANNELS)
    if main is not first.places:
        return bool(plain)
    if len(shape) > 1:
        whole = numbers_in(value)
        return not (whole and is_protein(as_numpy(whole.array)))
    if not shape or shape[0] == first.size:
        return False
    # Flat rows, or one row that is transposed or has further values for each point.
    if any(
        it.shape == (first.atoms,) or (is_sequence(it.value) and len(it.value) == first.atoms)
        for it in plain
    ):
        return True
    if len(value) == first.size:
        return bool(plain) or is_list
    return shape[0] > _MOST_POINT_VALUES and len(beside) == len(others)


def _is_cut(field: Any, first: RowReading) -> bool:
    """Whether a row's vector or cell would fall apart into the rows of a batch."""
    if field.value is None or (is_sequence(field.value) and not len(field.value)):
        return False
    is_cell = field.given == FieldKind.CELL or names.core(field.alias) in ("cell", "lattice")
    if is_cell:
        return field.shape == (first.size,)
    return field.given in (*PER_ATOM, *PER_ATOM.values()) and not field.shape


def graphs_in(values: Values, whole: RowReading) -> NDArray[np.int64] | None:
    """The row of each atom, if several rows are laid end to end, as PyG batches them."""
    marks = {name: numbers_in(values.get(name)) for name in ("batch", "ptr")}
    arrays = {name: as_numpy(it.array) for name, it in marks.items() if it and it.array.ndim == 1}
    arrays = {name: it for name, it in arrays.items() if it.dtype.kind in "iu" and len(it)}
    if not arrays or whole.points is None or whole.points.ndim != 2:
        return None
    if len(arrays.get("batch", ())) == whole.atoms:
        return arrays["batch"].astype(np.int64)
    if "ptr" in arrays and arrays["ptr"][-1] == whole.atoms:
        return np.repeat(np.arange(len(arrays["ptr"]) - 1), np.diff(arrays["ptr"]))
    return None


def graph_batch(values: Values, owners: NDArray[np.int64], given: Mapping[str, FieldKind]) -> Batch:
    count = len(values["ptr"]) - 1 if values.get("ptr") is not None else int(owners.max()) + 1
    edges = values.get("edge_index")
    edge_owners = None if edges is None else owners[as_numpy(edges)[0].astype(np.int64)]
    rows: list[dict[str, Any]] = [{} for _ in range(count)]
    pieces = {}
    for name, value in values.items():
        kind = kind_given(name, given)
        is_bookkeeping = name in ("batch", "ptr", "edge_index") or name.startswith("_slice_dict")
        if is_bookkeeping or kind == FieldKind.SCALAR or not (numbers := numbers_in(value)):
            continue
        array, axis = numbers.array, 0
        if name == "face":
            owned, axis = owners[as_numpy(array)[0]], 1
        elif not array.ndim or not len(array):
            continue
        else:
            owned = _owners_of(name, kind, array.shape, count, owners, edge_owners)
        if owned is None:
            rows = [row | {name: value} for row in rows]
            continue
        order = np.argsort(owned, kind="stable")
        ends = np.searchsorted(owned[order], np.arange(count + 1))
        pieces[name] = (numbers, axis, order)
        for row, start, end in zip(rows, ends, ends[1:], strict=False):
            row[name] = taken(array, order[start:end], axis)

    def join(changes: Sequence[Values]) -> dict[str, Any]:
        joined = {}
        for name in dict.fromkeys(name for change in changes for name in change):
            if name not in pieces:
                raise _shared_error(name, count)
            numbers, axis, order = pieces[name]
            parts = [new.get(name, old[name]) for new, old in zip(changes, rows, strict=True)]
            joined[name] = numbers.restore(taken(_end_to_end(parts, axis), np.argsort(order), axis))
        return joined

    return Batch(rows, join)


def _owners_of(
    name: str,
    kind: FieldKind | None,
    shape: Sequence[int],
    count: int,
    atoms: NDArray[np.int64],
    edges: NDArray[np.int64] | None,
) -> NDArray[np.int64] | None:
    """The row of each line of a field. Lengths may agree by chance, so the name comes first."""
    lines = shape[0]
    is_cell = kind == FieldKind.CELL or names.core(name) in names.CELLS
    kinds = {kind} if kind else {*kinds_by_name(name)[:1]}
    is_of_graph = is_cell or (
        kinds & _BY_GRAPH
        and (len(shape) == 1 or (FieldKind.TENSOR in kinds and len(shape) == 2 and shape[1] == 3))
    )
    is_of_edges = edges is not None and lines == len(edges)
    if edges is not None and is_of_edges and stems(name) & {"edge", "shift", "offset", "distance"}:
        return edges
    if lines == len(atoms) and not (is_of_graph and not lines % count):
        return atoms
    if edges is not None and is_of_edges and lines != count and not is_of_graph:
        return edges
    return None if lines % count else np.arange(lines) * count // lines


def _end_to_end(parts: Sequence[Any], axis: int) -> Any:
    if is_tensor(parts[0]):
        import torch

        return torch.cat(list(parts), axis)
    return np.concatenate(parts, axis)


def _shared_error(name: str, count: int) -> InputError:
    return InputError(
        f"The field {name!r} does not divide among the {count} rows of the batch, so they cannot "
        "each take a pose. Repeat it for each row, or give batched=False for one pose."
    )
