"""What a format yields: rows of named values, and the plain meaning of those names and values."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from ....symmetry.results import Caveat

Record = dict[str, Any]
ColumnKind = Literal["number", "text", "array", "image", "other"]
# The key of a record's Declaration, which is no column.
DECLARED = "\0"
# The role of numbers that a format allows to be either elements or types of atom.
NUMBERED = "numbered"
# The role of a picture that may only show the array in a file of the same name.
BESIDE = "beside"


@dataclass(frozen=True)
class Declaration:
    """What a format knows of its row: each role's column, what was left out, and class names."""

    roles: Mapping[str, str]
    notes: tuple[Caveat, ...] = ()
    classes: Mapping[str, tuple[str, ...]] = field(default_factory=dict)


@dataclass(frozen=True)
class Column:
    """What a file or card declares: the `classes` that its integers stand for, and its `role`."""

    kind: ColumnKind
    classes: tuple[str, ...] | None = None
    role: str | None = None


@dataclass(frozen=True)
class Row:
    """where: the row as a user would look for it. problem: why it could not be parsed."""

    number: int
    cluster: int
    where: str
    values: Record
    problem: str | None = None
    file: str = ""
