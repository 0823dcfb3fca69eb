"""Values that are spread over several columns: dipole x, y and z; pixel0 onwards."""

import re
from collections import defaultdict
from collections.abc import Collection
from typing import Literal, NamedTuple

from . import names

Joined = Literal["components", "points", "series"]

_COMPONENT = re.compile(r"(?P<stem>\D*?)(?P<before>\d*)(?P<axis>[xyz])(?P<after>\d*)")
_AXIS_FIRST = re.compile(r"([xyz])(coord|coordinate|pos|position)")
# The x, y and z of one of these are its place.
_OWNERS = ("atom", "atoms", "point", "site", "sites", "node", "nodes", "vertex")
_SERIES = (names.SPECIES | names.MAYBE_SPECIES | {"pixels"}) - {"z"}
_CELL_PART = re.compile(r"(?:cell|lattice)(?:vectors?|matrix)?([abc\d]|\d\d|[abcxyz][xyz])")
_CELL_PARAMETERS = ("a", "b", "c", "alpha", "beta", "gamma")
_NUMBERED = re.compile(r"(\D+)(\d+)")


class Spread(NamedTuple):
    """alias: the name to judge it by. joined: how the columns make one value."""

    name: str
    alias: str
    columns: tuple[str, ...]
    joined: Joined


def spread_over(columns: Collection[str], numbers: Collection[str]) -> list[Spread]:
    """`numbers` are those of the columns that hold one number in each row."""
    return _vectors(columns) + _series(columns) + _cells(columns, numbers)


def stem_of(columns: tuple[str, ...]) -> str:
    """What the components' names share: 'dipole' of 'dipole x', 'dipole y' and 'dipole z'."""
    first, second = columns[:2]
    differ = next((i for i, (a, b) in enumerate(zip(first, second, strict=False)) if a != b), 0)
    stem = (first[:differ].rstrip(" ._-") + first[differ + 1 :]).strip(" ._-")
    return stem if re.match(r"\w", stem) else "xyz"


def _run(alias: str, cells: tuple[str, ...], joined: Joined) -> Spread:
    return Spread(f"{cells[0]}..{cells[-1]}", alias, cells, joined)


def _vectors(columns: Collection[str]) -> list[Spread]:
    found: dict[str, dict[int, dict[str, str]]] = defaultdict(lambda: defaultdict(dict))
    for name in columns:
        if match := _COMPONENT.fullmatch(_AXIS_FIRST.sub(r"\2\1", names.key(name))):
            index = int(match["before"] + match["after"] or -1)
            found[match["stem"]][index].setdefault(match["axis"], name)
    spreads = []
    for stem, by_index in found.items():
        whole = {i: (v["x"], v["y"], v["z"]) for i, v in sorted(by_index.items()) if len(v) == 3}
        if triple := whole.pop(-1, None):
            alias = stem_of(triple)
            name = alias if stem and alias not in columns else ",".join(triple)
            spreads.append(Spread(name, "xyz" if stem in _OWNERS else alias, triple, "components"))
        if len(whole) > 1:
            # A column that is missing makes its point not finite, and does not just drop it.
            indices = sorted(by_index.keys() - {-1})
            cells = tuple(by_index[i].get(axis, f"{axis}{i}") for i in indices for axis in "xyz")
            spreads.append(_run("xyz" if stem in ("", "p", *_OWNERS) else stem, cells, "points"))
    return spreads


def _series(columns: Collection[str]) -> list[Spread]:
    found: dict[str, dict[int, str]] = defaultdict(dict)
    for name in columns:
        if match := _NUMBERED.fullmatch(names.key(name)):
            found[match[1]][int(match[2])] = name
    spreads = []
    for stem, by_index in found.items():
        alias = "pixels" if stem in ("pixel", "pix", "px") and "py" not in found else stem
        if len(by_index) > 1 and alias in _SERIES:
            cells = tuple(name for _, name in sorted(by_index.items()))
            spreads.append(_run(alias, cells, "series"))
    return spreads


def _cells(columns: Collection[str], numbers: Collection[str]) -> list[Spread]:
    """Three vectors, nine numbers, or three lengths and three angles."""
    keys = {names.key(name): name for name in columns}
    parts = {match[1]: name for key, name in keys.items() if (match := _CELL_PART.fullmatch(key))}
    cells = tuple(name for _, name in sorted(parts.items()))
    if len(cells) != (9 if all(name in numbers for name in cells) else 3):
        bare = {re.sub("^(cell|lattice)(length|angle)?", "", key): keys[key] for key in keys}
        if not bare.keys() >= set(_CELL_PARAMETERS):
            return []
        cells = tuple(bare[key] for key in _CELL_PARAMETERS)
    return [_run("cell", cells, "series")]
