"""`RandomPose`: the augmentation that an audit advises."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from .. import names
from ..errors import InputError, unknown_name
from ..groups.exact import ExactGroup
from ..groups.phrases import listed
from .batches import (
    Values,
    graph_batch,
    graphs_in,
    is_collated,
    known_to_be_batched,
    rows_in,
    stacked_batch,
)
from .containers import is_record, values_of, with_values
from .field_kinds import UNTURNED, field_kind
from .fields import fields_of
from .moving import reorder_row, turn_row
from .reading import RowReading
from .streams import Stream
from .values import as_numpy, is_picture, is_scan, is_sequence, like

if TYPE_CHECKING:
    from ..groups.base import MatrixGroup

Row = TypeVar("Row")
# The element for a row, from its number among so many rows, and its count of atoms.
_Choose = Callable[[int, int, int | None], NDArray[Any]]

_ORIGINS = ("stored", "centroid")
# A matrix that was printed with four decimals still passes as orthogonal.
_TOLERANCE = 1e-3


class RandomPose:
    """Puts a row in a random pose: one element of `group` moves all its fields.

    group: a name from a report, such as "so3", "so2-z" or "d4", a list of them, or a
        `MatrixGroup`. An oblique one, such as "so2-axis", needs its `axis`; several need a dict.
    fields: the kind of each field whose name does not tell, such as {"mu": "vector"}.
    origin: "stored" turns x into g @ x. "centroid" keeps the centre of a row that has no cell.
    batched: whether it gets batches, if their shapes would not tell.
    """

    def __init__(
        self,
        group: "str | Sequence[str] | MatrixGroup",
        *,
        seed: int | None = None,
        fields: Mapping[str, str] | None = None,
        axis: Sequence[float] | Mapping[str, Sequence[float]] | None = None,
        origin: str = "stored",
        batched: bool | None = None,
    ) -> None:
        if origin not in _ORIGINS:
            raise unknown_name("origin", str(origin), _ORIGINS)
        if not isinstance(fields, Mapping | None):
            raise InputError(
                "Give `fields` as a dict of names and kinds, such as {'mu': 'vector'}."
            )
        self._group, self._stream = ExactGroup(group, axis), Stream(seed)
        self._fields = {str(name): field_kind(kind) for name, kind in (fields or {}).items()}
        self._origin, self._batched = origin, batched

    def __repr__(self) -> str:
        fields = {name: kind.value for name, kind in self._fields.items()}
        return f"RandomPose({self._group.name!r}{f', fields={fields}' if fields else ''})"

    def __call__(self, row: Row) -> Row:
        """A new row of the same type. Each row of a batch gets an element of its own."""
        return self._posed(row, lambda number, count, atoms: self._drawn(atoms))

    def draw(self, row: Any = None) -> NDArray[Any]:
        """A float64 matrix g, which sends x to g @ x.

        A permutation needs the `row`, and lists the new place of each of its atoms.
        """
        reorders = self._group.dimension is None and row is not None
        return self._drawn(self._read(values_of(self._named(row))).atoms if reorders else None)

    def apply(self, row: Row, element: Any) -> Row:
        """The row under a known element. A batch takes one element, or one for each row."""
        depth = 1 if self._group.dimension is None else 2
        inner = element
        for _ in range(depth):
            inner = inner[0] if is_sequence(inner) and len(inner) else None

        def choose(number: int, count: int, atoms: int | None) -> NDArray[Any]:
            if not is_sequence(inner):
                return self._checked(element, atoms)
            if len(element) != count:
                raise InputError(f"There are {len(element)} elements for {count} row(s).")
            return self._checked(element[number], atoms)

        return self._posed(row, choose)

    def _drawn(self, atoms: int | None) -> NDArray[Any]:
        if self._group.dimension is not None:
            return self._group.draw(self._stream.generator())
        if atoms is None:
            raise InputError(
                "A permutation needs a row with positions or species. Give it to `draw`, and name "
                "its positions in `fields` if need be."
            )
        return self._stream.generator().permutation(atoms)

    def _checked(self, element: Any, atoms: int | None) -> NDArray[Any]:
        try:
            array = as_numpy(element).astype(np.float64)
        except (TypeError, ValueError):
            array = np.zeros(())
        if (size := self._group.dimension) is None:
            is_whole = array.ndim == 1 and np.array_equal(np.sort(array), np.arange(len(array)))
            if not is_whole or atoms is None or len(array) < atoms:
                raise InputError("The element must list the new place of each atom, from 0.")
            return array.astype(np.int64)
        if array.shape == (size, size) and abs(array @ array.T - np.eye(size)).max() < _TOLERANCE:
            return array
        raise InputError(f"The element must be an orthogonal {size} x {size} matrix.")

    def _read(self, values: Values) -> RowReading:
        fields = fields_of(values, self._fields)
        return RowReading(fields, self._group.dimension, self._group.on_grid)

    def _named(self, row: Any) -> Any:
        """A bare array or image is the data, and so is the first item of a tuple."""
        if is_record(row):
            return row
        is_tuple = isinstance(row, tuple) and row and not isinstance(row[0], tuple | int | float)
        if is_tuple or is_collated(row, self._group.dimension or 3):
            return dict(zip(names.of_items(len(row)), row, strict=True))
        if is_sequence(row) or is_picture(row) or is_scan(row):
            return {"data": row}
        raise InputError(
            f"RandomPose takes a dict, ASE's Atoms, a PyG-style object, an image or an array, and "
            f"not a {type(row).__name__}. For a dataset, pass it to `map` or `with_transform`."
        )

    def _posed(self, row: Any, choose: _Choose) -> Any:
        if isinstance(row, list | tuple) and len(row) and all(map(is_record, row)):
            return like(
                row,
                [
                    self._posed(item, lambda _, __, atoms, n=n: choose(n, len(row), atoms))  # type: ignore[misc]
                    for n, item in enumerate(row)
                ],
            )
        named = self._named(row)
        batched = self._batched if (known := known_to_be_batched(row)) is None else known
        made = with_values(named, self._changes(values_of(named), choose, batched))
        if named is row:
            return made
        return made["data"] if named["data"] is row else _as_items(row, made)

    def _changes(self, values: Values, choose: _Choose, batched: bool | None) -> dict[str, Any]:
        if batched is False:
            return self._moved(values, choose)
        if {"batch", "ptr"} & values.keys():
            whole = self._read(values)
            if (owners := graphs_in(values, whole)) is not None:
                if whole.reorders:  # within each graph, so that `batch` stays as it is
                    order = np.lexsort((choose(0, 1, len(owners))[: len(owners)], owners))
                    places = np.empty_like(order)
                    places[order] = np.argsort(owners, kind="stable")
                    return reorder_row(whole, places)
                return self._each(graph_batch(values, owners, self._fields), choose)
        lengths = [len(value) for value in values.values() if is_sequence(value)]
        count = (
            max(lengths, key=lengths.count, default=0) if batched else rows_in(values, self._read)
        )
        if count is None:
            return self._moved(values, choose)
        return self._each(stacked_batch(values, count), choose)

    def _each(self, batch: Any, choose: _Choose) -> dict[str, Any]:
        count = len(batch.rows)
        return batch.join([self._moved(it, choose, n, count) for n, it in enumerate(batch.rows)])

    def _moved(
        self, values: Values, choose: _Choose, number: int = 0, count: int = 1
    ) -> dict[str, Any]:
        reading = self._read(values)
        if _has_no_data(reading):
            if len(values) > 1 and not any(map(_is_missing, values.values())):
                raise InputError(
                    f"None of the fields {listed([*map(repr, values)], 12)} moves under "
                    f"{self._group.name}. Name the one that holds the data, as in "
                    "fields={'name': 'positions'} or 'image', or give a group that acts on it."
                )
            return {}
        element = choose(number, count, reading.atoms)
        if reading.reorders:
            return reorder_row(reading, element)
        return turn_row(reading, element, self._origin == "centroid")


def _as_items(row: Any, made: Values) -> Any:
    return list(made.values()) if isinstance(row, list) else tuple(made.values())


def _has_no_data(reading: RowReading) -> bool:
    if reading.reorders:
        return reading.atoms is None
    return all(kind in UNTURNED for kind in reading.kinds.values())


def _is_missing(value: Any) -> bool:
    """One row of a dataset may lack its data, and `dataset["energy"]` asks for one column."""
    return value is None or (is_sequence(value) and not len(value))
