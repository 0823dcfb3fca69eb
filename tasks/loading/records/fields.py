"""The columns, plus the values that are spread over several: dipole x, y and z; pixel0 onwards."""

import re
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any, Literal

import numpy as np

from ....symmetry.errors import InputError
from ....symmetry.spread import Joined, Spread, spread_over, stem_of
from ..errors import BadRowError, listed
from . import Column, ColumnKind, Record, names
from .values import as_numbers, is_missing


@dataclass(frozen=True)
class Field:
    """alias: the name to judge it by. joined: how the columns make one value."""

    name: str
    alias: str
    columns: tuple[str, ...]
    kind: ColumnKind
    classes: tuple[str, ...] | None = None
    joined: Joined | Literal["no"] = "no"
    role: str | None = None

    @property
    def key(self) -> str:
        return names.key(self.alias)

    @property
    def core(self) -> str:
        return names.core(self.alias)

    @property
    def words(self) -> set[str]:
        return set(names.words(self.alias))

    def value(self, record: Record) -> Any:
        if self.joined == "no":
            return record.get(self.name)
        cells = [record.get(column) for column in self.columns]
        if self.joined == "components":
            if any(map(is_missing, cells)):
                return None
            parts = [as_numbers(cell, self.name) for cell in cells]
            if len({part.shape for part in parts}) > 1:
                raise BadRowError(f"has unequal numbers of values in {self.name!r}")
            return np.stack(parts, axis=-1)
        while cells and is_missing(cells[-1]):  # a shorter row leaves its last cells empty
            cells.pop()
        if self.joined == "series" or not cells:
            return cells
        return as_numbers(cells + [None] * (-len(cells) % 3), self.name).reshape(-1, 3)


class Fields:
    def __init__(self, columns: dict[str, Column]) -> None:
        self.stored = list(columns)
        self.all = [
            Field(name, name, (name,), column.kind, column.classes, role=column.role)
            for name, column in columns.items()
        ]
        numbers = {name for name, column in columns.items() if column.kind == "number"}
        self.all += [
            Field(it.name, it.alias, it.columns, _kind_of(it, columns), joined=it.joined)
            for it in spread_over(columns, numbers)
        ]

    def named(self, name: str, option: str) -> Field:
        """The exact spelling, else the one field that differs from it in case or punctuation."""
        for found in (
            [field for field in self.all if field.name == name],
            [field for field in self.all if _plain(field.name) == _plain(name)],
            [field for field in self.all if field.key == names.key(name)],
        ):
            if len(found) == 1:
                return found[0]
            if found:
                options = listed(field.name for field in found)
                raise InputError(f"{option} {name!r} could be any of {options}; spell it exactly.")
        if len(parts := name.split(",")) == 3:
            columns = tuple(self.named(part.strip(), option).name for part in parts)
            return Field(",".join(columns), stem_of(columns), columns, "array", joined="components")
        spellings = {field.name.lower(): field.name for field in self.all}
        nearest = get_close_matches(name.lower(), spellings, 1)
        hint = f" Did you mean {spellings[nearest[0]]!r}?" if nearest else ""
        raise InputError(
            f"There is no column {name!r} for {option}.{hint} Columns: {listed(self.stored)}."
        )


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def _kind_of(spread: Spread, columns: dict[str, Column]) -> ColumnKind:
    kinds = {columns[name].kind for name in spread.columns if name in columns}
    is_one_point = spread.joined == "components" and "array" not in kinds and kinds != {"text"}
    return "number" if is_one_point else "array"
