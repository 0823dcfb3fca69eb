"""The fields of one row: its values, with those that are spread over columns put together."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from math import prod
from typing import Any

import numpy as np

from .. import names
from ..spread import Spread, spread_over, stem_of
from .field_kinds import REFUSED, FieldKind
from .points import MisfitError
from .values import Array, Numbers, is_picture, medium_in, numbers_in, stacked

_TENSOR_PART = re.compile(r"(.*?)([xyz]{2})")
_NINE = tuple(a + b for a in "xyz" for b in "xyz")
_VOIGT = ("xx", "yy", "zz", "yz", "xz", "xy")
SIZE_ALIAS, VOIGT_SUFFIX = "width and height", " voigt"


@dataclass
class RowField:
    """alias: the name to judge it by. A `spread` one has the list of its columns' values."""

    name: str
    alias: str
    value: Any
    given: FieldKind | None = None
    spread: Spread | None = None

    @property
    def columns(self) -> tuple[str, ...]:
        return self.spread.columns if self.spread else (self.name,)

    @cached_property
    def numbers(self) -> Numbers | None:
        return _joined(self.spread, self.value) if self.spread else numbers_in(self.value)

    @property
    def medium(self) -> Any:
        return None if self.spread else medium_in(self.value)

    @property
    def array(self) -> Array:
        assert self.numbers is not None
        return self.numbers.array

    @cached_property
    def shape(self) -> tuple[int, ...]:
        """Empty for one number, and for what is no array."""
        if self.value is None or isinstance(self.value, int | float):
            return ()
        if (medium := self.medium) is not None:
            return (medium.height, medium.width) if is_picture(medium) else medium.shape[:3]
        return tuple(self.array.shape) if self.numbers else ()

    def stored(self, value: Any) -> dict[str, Any]:
        """What its columns hold if it has this value."""
        return dict(zip(self.columns, value, strict=True)) if self.spread else {self.name: value}


def fields_of(values: Mapping[str, Any], given: Mapping[str, FieldKind]) -> list[RowField]:
    numbers = tuple(name for name, value in values.items() if _is_one_number(value))
    found = []
    for name, alias, spread in _plan(tuple(values), numbers, tuple(given)):
        value = [values.get(column) for column in spread.columns] if spread else values[name]
        field = RowField(name, alias, value, kind_given(name, given), spread)
        if spread and spread.joined == "components" and not (field.given or field.numbers):
            # Columns of different shapes are no components, whatever they are called.
            found += [RowField(it, it, values[it], kind_given(it, given)) for it in spread.columns]
        else:
            found.append(field)
    return found


def kind_given(name: str, given: Mapping[str, FieldKind]) -> FieldKind | None:
    """A nested field also goes by its last part, and is left alone with the record around it."""
    if "." not in name:
        return given.get(name)
    parts = name.split(".")
    inner = (".".join(parts[start:]) for start in range(len(parts)))
    outer = (".".join(parts[:end]) for end in range(len(parts) - 1, 0, -1))
    around = (it for it in outer if given.get(it) in (FieldKind.SCALAR, *REFUSED))
    return next((given[it] for it in (*inner, *around) if it in given), None)


def _is_one_number(value: Any) -> bool:
    return value is None or isinstance(value, int | float) or getattr(value, "ndim", 1) == 0


@lru_cache(maxsize=64)
def _plan(
    columns: tuple[str, ...], numbers: tuple[str, ...], given: tuple[str, ...]
) -> list[tuple[str, str, Spread | None]]:
    """Each column is in one field. What the user named comes first."""
    free, plan = set(columns) - set(given), []
    listed = [tuple(part.strip() for part in it.split(",")) for it in given if it not in columns]
    asked = [
        Spread(name, stem_of(parts), parts, "components")
        for name, parts in zip((it for it in given if it not in columns), listed, strict=True)
        if len(parts) > 1 and {*parts} <= {*columns}
    ]
    evident = [*_tensors(columns), *spread_over(columns, numbers), *_sizes(numbers)]
    # The nine numbers of a cell also look like three vectors.
    evident.sort(key=lambda spread: (spread.name not in given, -len(spread.columns)))
    for spread in [*asked, *evident]:
        # Features, targets and atomic numbers are also called x, y and z.
        is_graph = spread.columns == ("x", "y", "z") and {"pos", "edge_index"} & {*columns}
        if {*spread.columns} <= free and (spread.name in given or not is_graph):
            free -= {*spread.columns}
            plan.append((spread.name, spread.alias, spread))
    return [*plan, *((it, it, None) for it in columns if it in free or it in given)]


def _tensors(columns: tuple[str, ...]) -> list[Spread]:
    found: dict[str, dict[str, str]] = defaultdict(dict)
    for name in columns:
        if match := _TENSOR_PART.fullmatch(names.key(name)):
            found[match[1]][match[2]] = name
    spreads = []
    for stem, parts in found.items():
        order = _NINE if len(parts) == len(_NINE) else _VOIGT
        cells = tuple(parts.get(it) or parts.get(it[::-1], "") for it in order)
        if all(cells):
            alias = " ".join(names.words(cells[0])).removesuffix("xx") or stem
            alias += VOIGT_SUFFIX * (order == _VOIGT)
            spreads.append(Spread(f"{cells[0]}..{cells[-1]}", alias, cells, "components"))
    return spreads


def _sizes(numbers: tuple[str, ...]) -> list[Spread]:
    pairs = ((re.sub("width$", "height", name), name) for name in numbers if name.endswith("width"))
    return [Spread(",".join(it), SIZE_ALIAS, it, "components") for it in pairs if it[0] in numbers]


def _joined(spread: Spread, cells: list[Any]) -> Numbers | None:
    parts = [part for it in cells if (part := numbers_in(np.nan if it is None else it))]
    if len(parts) < len(cells) or len({tuple(part.array.shape) for part in parts}) > 1:
        return None
    # Each column of a cell holds a whole vector.
    axis = 0 if names.key(spread.alias) in names.CELLS else -1
    array = stacked([part.array for part in parts], axis)
    shape = array.shape

    def restore(moved: Array) -> list[Any]:
        if prod(moved.shape) != prod(shape):
            raise MisfitError("room for the nine numbers of a turned cell")
        moved = moved.reshape(shape)
        each = (moved[n, ...] if axis == 0 else moved[..., n] for n in range(len(parts)))
        return [
            None if cell is None and bool(new != new) else part.restore(new)
            for cell, part, new in zip(cells, parts, each, strict=True)
        ]

    is_points = spread.joined == "points" and len(shape) == 1
    return Numbers(array.reshape(-1, 3) if is_points else array, restore)
