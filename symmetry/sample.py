"""Rows as they were stored: the input of every test."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .columns import single_values, unwrapped
from .errors import InputError, unknown_name
from .results import LABEL_KINDS


@dataclass(frozen=True)
class Data(ABC):
    """The rows of one kind, in NumPy arrays. Its fields are all that the fingerprint covers."""

    @property
    @abstractmethod
    def kind(self) -> str:
        """What a report calls this data: one of the `nouns` of a `Kind`."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def take(self, index: NDArray[np.int64]) -> Self:
        """These rows, in this order."""

    def joined(self, other: Self) -> Self:
        """These rows and then the other's. An array that either of the two lacks is left out."""
        arrays: dict[str, Any] = {}
        for field in fields(self):
            pair = getattr(self, field.name), getattr(other, field.name)
            if any(part is None for part in pair):
                arrays[field.name] = None
            elif isinstance(pair[0], np.ndarray):
                if pair[0].shape[1:] != pair[1].shape[1:]:
                    shapes = " and ".join(str(part.shape[1:]) for part in pair)
                    raise InputError(f"The two sets have rows of other shapes, {shapes}.")
                arrays[field.name] = np.concatenate(pair)
        return replace(self, **arrays)

    def spoiled(self) -> NDArray[np.bool_]:
        """Per row, whether it holds a fill value, such as 1e20 or -9999, in place of a number."""
        return np.zeros(len(self), bool)

    @property
    def side(self) -> int | None:
        """For rows on a grid: the cells along each axis of the one that they were brought to."""
        return None

    def sizes_in_words(self) -> str:
        return ""

    def atoms(self) -> tuple[NDArray[np.int64], NDArray[np.int64] | None]:
        """For a label per atom: the count of each row's atoms, and their species if known."""
        raise InputError("These rows have no atoms; give the atom-vector label another kind.")


@dataclass(frozen=True)
class Label:
    """One label of every row.

    values, by kind: class (rows,) indices into `classes`, -1 if missing; scalar (rows,) or
    (rows, n); vector and pseudovector (rows, 3); tensor (rows, 3, 3); atom-vector (points, 3).
    A missing number is NaN.
    """

    name: str
    kind: str
    values: NDArray[Any]
    classes: tuple[str, ...] = ()

    @classmethod
    def from_rows(cls, name: str, kind: str, rows: Sequence[Any] | NDArray[Any]) -> Self:
        """Take one value per row: a class name or None, a number, or an array (Voigt too)."""
        if kind not in LABEL_KINDS:
            raise unknown_name("label kind", kind, LABEL_KINDS)
        if kind == "class":
            given = single_values(rows, f"the class {name!r}")
            known = {value for value in given if value is not None}
            ordered = sorted(known, key=lambda value: (isinstance(value, str), value))
            codes = {value: code for code, value in enumerate(ordered)}
            indices = np.array([codes.get(value, -1) for value in given])
            return cls(name, kind, indices, tuple(map(str, ordered)))
        try:
            if kind == "atom-vector":
                values = np.concatenate([np.asarray(row, np.float64) for row in rows])
            else:
                values = np.asarray([*map(unwrapped, rows)], np.float64)
            return cls(name, kind, _shaped(kind, values))
        except (ValueError, TypeError) as error:
            raise InputError(
                f"The label {name!r} does not hold one {kind} per row; give its real kind."
            ) from error


@dataclass(frozen=True, eq=False)
class Sample:
    """The audited rows.

    units: (rows,) values; rows that share one are never split apart.
    clusters: (rows,) the block, such as a row group, that each row was drawn with, when only some
    blocks were read. It widens the intervals.
    sources: (rows,) the name of where each row is from, such as its lab or subset.
    """

    data: Data
    labels: tuple[Label, ...] = ()
    units: NDArray[Any] | None = None
    clusters: NDArray[Any] | None = None
    sources: NDArray[Any] | None = None

    def __post_init__(self) -> None:
        for what in ("units", "clusters", "sources"):
            if (values := getattr(self, what)) is not None and len(values) != len(self):
                raise InputError(f"There are {len(values)} {what} for {len(self)} rows.")
        for label in self.labels:
            expected, per = len(self), "rows"
            if label.kind == "atom-vector":
                expected, per = int(self.data.atoms()[0].sum()), "atoms"
            if len(label.values) != expected:
                raise InputError(
                    f"The label {label.name!r} has {len(label.values)} values for {expected} {per}."
                )

    def __len__(self) -> int:
        return len(self.data)

    def take(self, index: NDArray[np.int64]) -> Self:
        """These rows, in this order, with all that belongs to them."""

        def places(label: Label) -> NDArray[np.int64]:
            if label.kind != "atom-vector":
                return index
            sizes = self.data.atoms()[0]
            shifts = (sizes.cumsum() - sizes)[index] - (sizes[index].cumsum() - sizes[index])
            return np.arange(sizes[index].sum()) + shifts.repeat(sizes[index])

        labels = tuple(replace(label, values=label.values[places(label)]) for label in self.labels)
        columns = (self.units, self.clusters, self.sources)
        taken = (None if column is None else column[index] for column in columns)
        return type(self)(self.data.take(index), labels, *taken)

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the rows, units, clusters and sources. It leaves the labels out."""
        parts = [getattr(self.data, field.name) for field in fields(self.data)]
        digest = hashlib.sha256()
        for part in (*parts, self.units, self.clusters, self.sources):
            array = np.asarray(part)
            array = array.astype(str) if array.dtype == object else array
            digest.update(f"{array.dtype}{array.shape}".encode())
            digest.update(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)
        return digest.hexdigest()


def shape_range(shapes: NDArray[np.int64]) -> str:
    """The smallest and the largest of (rows, axes) sizes."""
    ends = shapes[[shapes.prod(1).argmin(), shapes.prod(1).argmax()]].tolist()
    return " to ".join(dict.fromkeys(" x ".join(f"{n:,}" for n in shape) for shape in ends))


_VOIGT = np.array([[0, 5, 4], [5, 1, 3], [4, 3, 2]])


def _shaped(kind: str, values: NDArray[np.float64]) -> NDArray[np.float64]:
    flat = values.reshape(len(values), -1)
    if kind == "scalar":
        return flat[:, 0] if flat.shape[1] == 1 else flat
    if kind == "tensor":
        return flat[:, _VOIGT] if flat.shape[1] == 6 else flat.reshape(len(flat), 3, 3)
    if flat.shape[1] < 2:
        raise ValueError("a vector has several components")
    return flat
