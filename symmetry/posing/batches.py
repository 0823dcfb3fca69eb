"""Telling a batch from a row, taking it apart, and putting it together again.

Where the shapes allow both, it is a row. One element for a whole batch falsifies nothing, while
one for each channel of an image or each residue of a protein would.
"""

import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from math import prod
from types import FrameType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import names
from ..errors import InputError
from .containers import is_file
from .field_kinds import PER_ATOM, UNTURNED, FieldKind, kinds_by_name, stems
from .fields import RowField, kind_given
from .grids import MOST_CHANNELS
from .points import has_normals
from .reading import RowReading
from .residues import is_protein
from .values import as_numpy, is_sequence, is_tensor, like, numbers_in, taken

Values = Mapping[str, Any]
Read = Callable[[Values], RowReading]

# A point may have this many values, such as its colour, but then a cloud has many points.
_MOST_POINT_VALUES, _FEWEST_WIDE_POINTS = 12, 512
# 16 x 16. A shorter list may be one line of an image.
_FEWEST_FLAT_PIXELS = 256
_PLAIN = (FieldKind.SCALAR, FieldKind.ATOM_SCALAR)
_BY_GRAPH = {FieldKind.CELL, *PER_ATOM}
_LABELS = {*_BY_GRAPH, *PER_ATOM.values()}
_BATCHED_BY_TYPE = {"LazyRow": False, "LazyBatch": True, "DataFrame": True}


@dataclass(frozen=True)
class Batch:
    """`join` takes the columns that changed in each of the `rows`, and gives the batch's."""

    rows: list[dict[str, Any]]
    join: Callable[[Sequence[Values]], dict[str, Any]]


def known_to_be_batched(given: Any) -> bool | None:
    """Whether `datasets` or pandas made it as a batch or as a row. None leaves it to the shapes."""
    # `with_transform` always hands over a batch, but as a plain dict: only its caller shows that.
    frame: FrameType | None = sys._getframe()
    while frame is not None:
        if frame.f_code.co_name == "format_batch" and frame.f_locals.get("batch") is given:
            return True
        frame = frame.f_back
    return _BATCHED_BY_TYPE.get(type(given).__name__)


def is_collated(given: Any, dimension: int) -> bool:
    """Whether a list is the [inputs, labels] that a DataLoader makes of tuples, and not of rows."""
    if not (isinstance(given, list) and given[1:] and is_tensor(given[0]) and given[0].ndim):
        return False
    shape = tuple(given[0].shape)
    if not all(is_sequence(item) and len(item) == shape[0] for item in given):
        return False
    if any(getattr(item, "ndim", None) != len(shape) for item in given):
        return True
    if dimension == len(shape) == 3:
        return shape[2] <= _MOST_POINT_VALUES < shape[1] or shape[2] == 3  # else they are volumes
    has_channels = min(shape[0], shape[-1]) <= MOST_CHANNELS
    return len(shape) > dimension + has_channels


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


def _sole_turning(reading: RowReading) -> RowField | None:
    return next((it for it in reading.fields if reading.kinds[it.name] in _LABELS), None)


def _is_batch(first: RowReading, main: RowField, split: Values) -> bool:
    """`first` is what the first row would be, and `main` its positions, image or volume."""
    value = split[main.columns[0]]
    if main.medium is not None or is_file(item := _first(value)) or isinstance(item, str):
        return True
    if len({len(it) for it in value if is_sequence(it)}) > 1:
        return True
    own = [it for it in first.fields if it is not main and it.columns[0] in split]
    shared = [it for it in first.fields if it.columns[0] not in split]
    still = (FieldKind.SCALAR,) if first.reorders else (*UNTURNED, FieldKind.FACES)
    if any(first.kinds[it.name] not in still for it in shared) or any(
        _is_cut(it, first, len(value)) for it in own
    ):
        return False
    has_scalars = any(first.kinds[it.name] in _PLAIN for it in own)
    if main.spread:
        return main.spread.joined != "components" or len(main.shape) > 1 or main is not first.places
    if main is first.grid:
        return _are_grids(value, main.shape, first.size, has_scalars)
    if main is not first.places:
        # The forces on the atoms of one row have the shape of one vector for each of several.
        kinds = (main.given,) if main.given else kinds_by_name(main.alias)
        return has_scalars and (len(main.shape) > 1 or FieldKind.ATOM_VECTOR not in kinds)
    if len(main.shape) > 1:
        whole = numbers_in(value)
        return not (whole and is_protein(as_numpy(whole.array)))
    return prod(main.shape) > first.size and not shared and _are_flat(value, main, own, first)


def _are_grids(value: Any, shape: tuple[int, ...], size: int, has_scalars: bool) -> bool:
    """Or the channels of one, or its lines. A list is likelier a batch than an array is."""
    is_list = isinstance(value, list)
    if len(shape) == 1:
        is_long = shape[0] > MOST_CHANNELS**2 and shape[0] != len(value)
        return is_long and (has_scalars or (is_list and shape[0] >= _FEWEST_FLAT_PIXELS))
    if len(shape) != size or min(shape) <= MOST_CHANNELS:
        return len(shape) > size
    return has_scalars and (is_list or len(value) > MOST_CHANNELS)


def _are_flat(value: Any, main: RowField, own: list[RowField], first: RowReading) -> bool:
    """Or one row that is transposed, or that has further values for each point."""
    if first.species is not None and len(first.species.value) == first.atoms:
        return True
    has_scalars = any(first.kinds[it.name] in _PLAIN for it in own)
    if len(value) == first.size:
        return has_scalars or isinstance(value, list)
    has_vectors = any(first.kinds[it.name] in PER_ATOM.values() for it in own)
    if has_vectors or main.shape[0] > _MOST_POINT_VALUES or len(value) == 1:
        return True
    whole = numbers_in(value)
    if (
        (own or main.given)
        and len(value) < _FEWEST_WIDE_POINTS
        and not (whole and has_normals(whole.array))
    ):
        raise InputError(
            f"The field {main.name!r} may hold {len(value)} flat rows, or as many points with "
            f"{main.shape[0]} values each. Say which, with batched=True or batched=False."
        )
    return False


def _is_cut(field: RowField, first: RowReading, count: int) -> bool:
    """Whether a row's vector or cell would fall apart into the rows of a batch."""
    if field.given == FieldKind.CELL or names.core(field.alias) in ("cell", "lattice"):
        return field.shape == (first.size,) == (count,)
    is_number = field.numbers is not None and not field.shape
    return is_number and field.given in (*PER_ATOM, *PER_ATOM.values())


def graphs_in(values: Values, whole: RowReading) -> NDArray[np.int64] | None:
    """The row of each atom, if several rows are laid end to end, as PyG batches them."""
    marks = {name: numbers_in(values.get(name)) for name in ("batch", "ptr")}
    arrays = {name: as_numpy(it.array) for name, it in marks.items() if it and it.array.ndim == 1}
    arrays = {name: it for name, it in arrays.items() if it.dtype.kind in "iu" and len(it)}
    if not arrays or whole.points is None or whole.points.ndim != 2:
        return None
    owners, ptr = arrays.get("batch"), arrays.get("ptr")
    if (
        owners is None
        and ptr is not None
        and (sizes := np.diff(ptr.astype(np.int64))).min(initial=0) >= 0
    ):
        owners = np.repeat(np.arange(len(sizes)), sizes.tolist())
    if owners is None or len(owners) != whole.atoms or owners.min() < 0:
        return None
    return owners.astype(np.int64)


def graph_batch(values: Values, owners: NDArray[np.int64], given: Mapping[str, FieldKind]) -> Batch:
    ptr = values.get("ptr", ())  # it also counts graphs without atoms
    count = max(int(owners.max()) + 1, len(ptr) - 1 if is_sequence(ptr) else 0)
    linking = {name: _first_ends(values.get(name), owners) for name in ("edge_index", "face")}
    edge_owners = linking["edge_index"]
    # PyG joins tensors, and lists all else.
    listed = {k: v for k, v in values.items() if isinstance(v, list) and len(v) == count}
    listed = {
        k: v
        for k, v in listed.items()
        if isinstance(v[0], np.ndarray | list) and count != len(owners)
    }
    stack = stacked_batch(listed, count)
    rows, pieces = [dict(row) for row in stack.rows], {}
    for name, value in values.items():
        kind = kind_given(name, given)
        if name in listed or name in ("batch", "ptr") or kind == FieldKind.SCALAR:
            continue
        if not (numbers := numbers_in(value)):
            continue
        array, axis = numbers.array, 0
        if (owned := linking.get(name)) is not None:
            axis = 1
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
        joined = stack.join([{k: v for k, v in it.items() if k in listed} for it in changes])
        for name in {name for change in changes for name in change} - listed.keys():
            if name not in pieces:
                raise _shared_error(name, count)
            numbers, axis, order = pieces[name]
            parts = [new.get(name, old[name]) for new, old in zip(changes, rows, strict=True)]
            joined[name] = numbers.restore(taken(_end_to_end(parts, axis), np.argsort(order), axis))
        return joined

    return Batch(rows, join)


def _first_ends(links: Any, owners: NDArray[np.int64]) -> NDArray[np.int64] | None:
    """The row of each edge or face, from its first atom."""
    if not (numbers := numbers_in(links)) or numbers.array.ndim != 2 or not len(numbers.array):
        return None
    first = as_numpy(numbers.array)[0]
    return owners[first.astype(np.int64)] if ((first >= 0) & (first < len(owners))).all() else None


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
