"""What a format yields: rows of named values, and the plain meaning of those names and values."""

from dataclasses import dataclass
from typing import Any, Literal

Record = dict[str, Any]
ColumnKind = Literal["number", "text", "array", "image", "other"]


@dataclass(frozen=True)
class Column:
    """classes: the names that the column's integers stand for, when the file declares them."""

    kind: ColumnKind
    classes: tuple[str, ...] | None = None


@dataclass(frozen=True)
class Row:
    """where: the row as a user would look for it. problem: why it could not be parsed."""

    number: int
    cluster: int
    where: str
    values: Record
    problem: str | None = None
