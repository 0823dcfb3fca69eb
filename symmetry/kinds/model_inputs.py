"""Rows as a user's model is to see them: as stored, with nothing centred, reduced or rounded."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from importlib import import_module
from importlib.util import find_spec
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..sample import Data
from . import KINDS
from .base import Kind
from .rows import Arrays

Row = dict[str, Any]


@dataclass(frozen=True)
class ModelInputs(Data):
    """Each of `rows` is what the model gets, or a function that decodes it."""

    # How the values of a row turn, as `RandomPose` takes it. The first is the data itself.
    fields: ClassVar[Mapping[str, str]]
    # A batch ends once it holds this many numbers.
    batch_values: ClassVar[int]
    # Whether a turn rounds the values of a row, and so whether it can be `nudged`.
    rounds: ClassVar[bool] = False

    rows: Sequence[Row | Callable[[], Row]]

    @classmethod
    @abstractmethod
    def from_arrays(cls, given: Arrays) -> tuple[Self, Any] | None:
        """The rows and the `atom_vectors` that go with them, if the arrays are of this kind."""

    @classmethod
    def from_records(cls, records: Sequence[Mapping[str, Any]], given: Arrays) -> tuple[Self, Any]:
        """From dicts such as the model gets."""
        main = next(iter(cls.fields))
        return cls([{main: np.asarray(record[main])} for record in records]), given.atom_vectors

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, index: int) -> Row:
        row = self.rows[index]
        return row() if callable(row) else row

    def take(self, index: NDArray[np.int64]) -> Self:
        return replace(self, rows=[self.rows[number] for number in index])

    def points(self, index: int) -> int | None:
        """How many values an output per atom has."""
        return None

    def nudged(self, row: Row, rng: np.random.Generator) -> Row:
        """The row, changed by little more than float32 would round it."""
        return row

    def exact_part(self, group: str) -> str | None:
        """If turns of this group interpolate: its largest subgroup whose turns do not."""
        return None

    def inscribed(self, row: Row) -> Row:
        """Without what an interpolating turn would cut off or blur."""
        return row

    def example(self, index: int) -> dict[str, Any]:
        """The `sketch` or `picture` of an `Example`."""
        return {}


def inputs_from(given: Arrays) -> tuple[ModelInputs, Any]:
    """From arrays, or from dicts. Also the `atom_vectors` that go with the rows."""
    types = [found for kind in KINDS if (found := _inputs_of(kind))]
    mains = {next(iter(each.fields)): each for each in types}
    if isinstance(given.data[0], Mapping):
        for main, each in mains.items():
            if all(isinstance(row, Mapping) and main in row for row in given.data):
                return each.from_records(given.data, given)
        raise InputError(f"Give every row the same one of the keys {', '.join(mains)}.")
    # The first kind takes any arrays, so it is asked last.
    return next(filter(None, (each.from_arrays(given) for each in types[::-1])))


def _inputs_of(kind: Kind) -> type[ModelInputs] | None:
    if not find_spec(".model_inputs", kind.package):
        return None
    return import_module(".model_inputs", kind.package).INPUTS
