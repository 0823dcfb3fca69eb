"""What the loader needs of a kind of data: how to know its column, and how to read it."""

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar, NamedTuple

from ....symmetry.errors import InputError
from ....symmetry.results import Caveat
from ....symmetry.sample import Data
from ..options import DataOptions
from ..records import Row
from ..records.fields import Field, Fields
from ..records.structure import Structure
from .candidates import GENERIC, NAMED, UNKNOWN, Candidate
from .probe import Probe


class Assembly(ABC):
    """Gathers the sample a row at a time. Labels per atom follow the `structures`."""

    structures: list[Structure] | None = None

    @abstractmethod
    def add(self, row: Row) -> None:
        """Raises BadRowError, and keeps nothing, if the row is unusable."""

    @abstractmethod
    def finish(self) -> tuple[Data, list[Caveat]]: ...


class Reading(NamedTuple):
    """fields: those that are read, by role. cost: the bytes of the files that a row names.

    kinds: how the field of a role takes a turn, where the role's name does not say it.
    """

    assembly: Assembly
    fields: Mapping[str, Field]
    caveats: Sequence[Caveat] = ()
    cost: Callable[[Row], int] | None = None
    kinds: Mapping[str, str] = {}


@dataclass(frozen=True)
class Reader(Candidate, ABC):
    """A column that may hold the data of one kind. `fields` are all those of its table."""

    holds: ClassVar[str]  # completes "the dataset has no"
    # A picture may be a preview of another column, or the other column a note on the picture.
    tolerates_others: ClassVar[bool] = True

    fields: Fields = dataclasses.field(compare=False)
    options: DataOptions

    @staticmethod
    @abstractmethod
    def rank_of(field: Field) -> int | None:
        """NAMED, QUALIFIED, GENERIC or UNKNOWN, from the name and the type. None rules it out."""

    @abstractmethod
    def read(self, row: Row, probe: Probe) -> Any:
        """The row's value. Raises BadRowError if it is not of this kind."""

    @abstractmethod
    def start(self, probe: Probe) -> Reading:
        """Called on the one reader that is chosen."""

    @staticmethod
    def hint(fields: Fields) -> str:
        """What to do, if no column was found and these are near misses."""
        return ""

    def needed(self) -> list[Field]:
        """All that must be downloaded for it."""
        return [self.field]

    def makes_needless(self, other: "Reader") -> bool:
        """Whether the schema is so clear that the other column is not even downloaded."""
        return self.rank == NAMED and other.rank == UNKNOWN

    def fits(self, probe: Probe) -> bool:
        return bool(probe.tried(partial(self.read, probe=probe)))

    def doubt(self, probe: Probe) -> str:
        """Why it is not read unasked, although it fits."""
        return ""

    def outranks(self, other: "Reader") -> bool:
        """Whether the other column, which also fits, is only a rendering of this one."""
        return False

    def is_to_blame(self) -> bool:
        """Whether its name promises so much that its faults explain why nothing fits."""
        return self.rank < GENERIC

    def refuse_atoms(self) -> None:
        if self.options.atoms is not None:
            raise InputError(f"{self.holds.capitalize()} have no atoms; leave out --atoms.")


class RowList(Assembly):
    """For rows without atoms: keeps what the reader gives for each, and joins them at the end."""

    def __init__(self, reader: Reader, probe: Probe, join: Callable[[list[Any]], Data]) -> None:
        reader.refuse_atoms()
        self._read, self._join = partial(reader.read, probe=probe), join
        self._rows: list[Any] = []

    def add(self, row: Row) -> None:
        self._rows.append(self._read(row))

    def finish(self) -> tuple[Data, list[Caveat]]:
        return self._join(self._rows), []
