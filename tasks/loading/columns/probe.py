"""The first rows drawn, on which each candidate for a role is tried."""

import posixpath
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, chain
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from ....symmetry.errors import InputError
from ..containers.files import DataFile
from ..errors import BadRowError, listed
from ..limits import ROWS_HELD, LimitError
from ..records import Row
from ..records.fields import Field
from ..records.values import as_numbers, is_missing
from .candidates import Candidate

T = TypeVar("T")
C = TypeVar("C", bound=Candidate)


@dataclass(frozen=True)
class Probe:
    """files: those of the dataset that a stored path may name."""

    rows: Sequence[Row]
    files: Mapping[str, DataFile]

    def tried(self, read: Callable[[Row], T]) -> list[T]:
        """What `read` gives for the rows on which it works."""
        results = []
        for row in self.rows:
            try:
                results.append(read(row))
            except BadRowError:
                continue
            except LimitError as error:
                raise error.about(row.where) from None
        return results

    def file_named(self, path: str, row: Row) -> DataFile | None:
        """From the dataset's root, or from any folder above the row's own file."""
        folders = accumulate(row.file.split("/")[:-1], posixpath.join, initial="")
        paths = (posixpath.normpath(posixpath.join(f, path.replace("\\", "/"))) for f in folders)
        return next(filter(None, map(self.files.get, paths)), None)

    def file_in(self, field: Field, row: Row) -> DataFile | None:
        """The file that a cell names, if it holds no bytes of its own."""
        path = path_or_value(field, row) if self.files and field.joined == "no" else None
        return self.file_named(path, row) if isinstance(path, str) else None

    def values(self, field: Field, convert: Callable[[Any, str], T]) -> list[T]:
        return self.tried(lambda row: convert(field.value(row.values), field.name))

    def arrays(self, field: Field) -> list[NDArray[Any]]:
        return self.values(field, as_numbers)

    def only(self, fitting: list[C], convert: Callable[[Any, str], Any]) -> C:
        """The best ranked. Several may share that rank only if they hold the same values."""

        def agree(first: Field, second: Field, row: Row) -> bool:
            one, other = (convert(f.value(row.values), f.name).ravel() for f in (first, second))
            return np.array_equal(one, other)

        best, *rivals = [c for c in fitting if c.rank == min(c.rank for c in fitting)]
        for rival in rivals:
            same = self.tried(partial(agree, best.field, rival.field))
            if not same or not all(same):
                raise ambiguous([best, *rivals])
        return best


def probe_of(
    rows: Iterator[Row], geometry: Sequence[Candidate], files: Mapping[str, DataFile]
) -> tuple[Probe, Iterator[Row]]:
    """The first rows that hold something, and all the rows again."""
    seen, filled = [], []
    for row in rows:
        seen.append(row)
        if any(_starts_well(row.values.get(c.field.columns[0])) for c in geometry):
            filled.append(row)
            if len(filled) == ROWS_HELD:
                break
    return Probe(filled or seen[:1], files), chain(seen, rows)


def path_or_value(field: Field, row: Row) -> Any:
    """Media come as a pair of bytes and a path, of which one is enough."""
    value = field.value(row.values)
    return value.get("bytes") or value.get("path") if isinstance(value, dict) else value


def ambiguous(candidates: Sequence[Candidate]) -> InputError:
    found = listed((repr(c.field.name) for c in candidates), 6)
    options = " or ".join(f"--column {c.role}={listed([c.field.name])}" for c in candidates[:6])
    return InputError(f"Several columns fit ({found}); choose with {options}.")


def _starts_well(value: Any) -> bool:
    while isinstance(value, list | np.ndarray) and len(value):
        value = value[0]
    return not is_missing(value)
