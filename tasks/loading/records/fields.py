"""The columns, plus the values that are spread over several: dipole x, y and z; pixel0 onwards."""

import re
from collections import defaultdict
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any, Literal

import numpy as np

from ....symmetry.errors import InputError
from ..errors import BadRowError, listed
from . import Column, ColumnKind, Record, names
from .values import as_numbers, is_missing

_COMPONENT = re.compile(r"(?P<stem>\D*?)(?P<before>\d*)(?P<axis>[xyz])(?P<after>\d*)")
_AXIS_FIRST = re.compile(r"([xyz])(coord|coordinate|pos|position)")
# The x, y and z of one of these are its place.
_OWNERS = ("atom", "atoms", "point", "site", "sites", "node", "nodes", "vertex")
_SERIES = (names.SPECIES | names.MAYBE_SPECIES | {"pixels"}) - {"z"}
_CELL_PART = re.compile(r"(?:cell|lattice)(?:vectors?|matrix)?([abc\d]|\d\d|[abcxyz][xyz])")
_CELL_PARAMETERS = ("a", "b", "c", "alpha", "beta", "gamma")
_NUMBERED = re.compile(r"(\D+)(\d+)")


@dataclass(frozen=True)
class Field:
    """alias: the name to judge it by. joined: how the columns make one value."""

    name: str
    alias: str
    columns: tuple[str, ...]
    kind: ColumnKind
    classes: tuple[str, ...] | None = None
    joined: Literal["no", "components", "points", "series"] = "no"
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
        self.all += _vectors(columns) + _series(columns) + _cells(columns)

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
            return Field(",".join(columns), _stem(columns), columns, "array", joined="components")
        spellings = {field.name.lower(): field.name for field in self.all}
        nearest = get_close_matches(name.lower(), spellings, 1)
        hint = f" Did you mean {spellings[nearest[0]]!r}?" if nearest else ""
        raise InputError(
            f"There is no column {name!r} for {option}.{hint} Columns: {listed(self.stored)}."
        )


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def _stem(columns: tuple[str, ...]) -> str:
    """What the components' names share: 'dipole' of 'dipole x', 'dipole y' and 'dipole z'."""
    first, second = columns[:2]
    differ = next((i for i, (a, b) in enumerate(zip(first, second, strict=False)) if a != b), 0)
    stem = (first[:differ].rstrip(" ._-") + first[differ + 1 :]).strip(" ._-")
    return stem if re.match(r"\w", stem) else "xyz"


def _vectors(columns: dict[str, Column]) -> list[Field]:
    found: dict[str, dict[int, dict[str, str]]] = defaultdict(lambda: defaultdict(dict))
    for name in columns:
        if match := _COMPONENT.fullmatch(_AXIS_FIRST.sub(r"\2\1", names.key(name))):
            index = int(match["before"] + match["after"] or -1)
            found[match["stem"]][index].setdefault(match["axis"], name)
    fields = []
    for stem, by_index in found.items():
        whole = {i: (v["x"], v["y"], v["z"]) for i, v in sorted(by_index.items()) if len(v) == 3}
        if triple := whole.pop(-1, None):
            alias = _stem(triple)
            name = alias if stem and alias not in columns else ",".join(triple)
            alias = "xyz" if stem in _OWNERS else alias
            scalars = all(columns[column].kind != "array" for column in triple)
            kind: ColumnKind = "number" if scalars and not _has_text(triple, columns) else "array"
            fields.append(Field(name, alias, triple, kind, joined="components"))
        if len(whole) > 1:
            # A column that is missing makes its point not finite, and does not just drop it.
            indices = sorted(by_index.keys() - {-1})
            cells = tuple(by_index[i].get(axis, f"{axis}{i}") for i in indices for axis in "xyz")
            alias = "xyz" if stem in ("", "p", *_OWNERS) else stem
            fields.append(Field(f"{cells[0]}..{cells[-1]}", alias, cells, "array", joined="points"))
    return fields


def _has_text(triple: tuple[str, ...], columns: dict[str, Column]) -> bool:
    return all(columns[column].kind == "text" for column in triple)


def _series(columns: dict[str, Column]) -> list[Field]:
    found: dict[str, dict[int, str]] = defaultdict(dict)
    for name in columns:
        if match := _NUMBERED.fullmatch(names.key(name)):
            found[match[1]][int(match[2])] = name
    fields = []
    for stem, by_index in found.items():
        alias = "pixels" if stem in ("pixel", "pix", "px") and "py" not in found else stem
        if len(by_index) > 1 and alias in _SERIES:
            cells = tuple(name for _, name in sorted(by_index.items()))
            fields.append(Field(f"{cells[0]}..{cells[-1]}", alias, cells, "array", joined="series"))
    return fields


def _cells(columns: dict[str, Column]) -> list[Field]:
    """Three vectors, nine numbers, or three lengths and three angles."""
    keys = {names.key(name): name for name in columns}
    parts = {match[1]: name for key, name in keys.items() if (match := _CELL_PART.fullmatch(key))}
    cells = tuple(name for _, name in sorted(parts.items()))
    if len(cells) != (9 if all(columns[name].kind == "number" for name in cells) else 3):
        bare = {re.sub("^(cell|lattice)(length|angle)?", "", key): keys[key] for key in keys}
        if not bare.keys() >= set(_CELL_PARAMETERS):
            return []
        cells = tuple(bare[key] for key in _CELL_PARAMETERS)
    return [Field(f"{cells[0]}..{cells[-1]}", "cell", cells, "array", joined="series")]
