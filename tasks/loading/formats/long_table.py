"""Tables with one row per atom or point, regrouped into one row per structure."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, groupby, islice
from operator import itemgetter
from typing import Any

from ....symmetry.errors import InputError
from ..limits import MAX_POINTS, check_limit
from ..records import Column, Record, names
from ..records.fields import Field, Fields
from ..records.values import is_missing
from . import Pending

_STRUCTURE_ID = re.compile(
    r"(molecule|mol|structure|frame|conformer|conf|config|configuration|cloud|shape|object|model"
    r"|sample|system|snapshot|step|timestep|time|event|jet|compound|material|scan|pdb|entry)"
    r"(id|name|index|idx|number|no)?"
)
_OTHER_ID = re.compile(r"(?!atom|res|chain|seg|type|element|species|tag)\w*(id|name|index|key)")
_ATOM_NUMBER = re.compile(r"(atom|point|site|particle)(id|index|idx|no)")
_PER_ATOM = names.SPECIES | names.MAYBE_SPECIES | {"tag", "tags"}
_SHARD = re.compile(r"\d-of-\d|(^|/)(part|shard|train|test)[-_]?\d*\.|(^|/)part-\d{5}")

Cells = Sequence[Any]


def point_columns(header: Iterable[str]) -> tuple[str, ...]:
    """Those for x, y and z, unless another column holds whole structures."""
    fields = _fields(header)
    whole = names.POSITIONS | names.IMAGES | names.STRUCTURE_WORDS - {"mol", "structure", "pdb"}
    if any(field.joined == "no" and field.core in whole for field in fields):
        return ()
    return next((f.columns for f in _triples(fields) if f.core in names.POSITIONS), ())


def structures(
    path: str, header: list[str], table: Iterator[Cells], parse: Callable[[Cells], Record]
) -> Iterator[Pending]:
    """Each row of the `table` has a cell for each name, and holds one point."""
    start = list(islice(table, 20))
    per_atom = {column for field in _triples(_fields(header)) for column in field.columns}
    per_atom |= {name for name in header if names.key(name) in _PER_ATOM}
    ids, seen = _id_columns(header, start), set()
    if not ids and _SHARD.search(path):  # a shard of some other table is no cloud
        yield from (partial(parse, cells) for cells in chain(start, table))
        return
    numbering = [i for i, name in enumerate(header) if _ATOM_NUMBER.fullmatch(names.key(name))]
    for name, group in groupby(chain(start, table), itemgetter(*ids) if ids else lambda _: 0):
        rows = list(islice(group, MAX_POINTS + 1))
        check_limit(len(rows), MAX_POINTS, "points or more", "thin the cloud first")
        if ids and all(is_missing(rows[0][i]) for i in ids):
            raise InputError(
                f"A row has no {header[ids[0]]!r}; fill that column in for every atom."
            )
        if name in seen:
            raise InputError(
                f"The rows of {header[ids[0]]} {rows[0][ids[0]]!r} are not adjacent; "
                f"sort the table by {header[ids[0]]!r}."
            )
        seen.add(name)
        for column in numbering:
            if len({cells[column] for cells in rows}) < len(rows):
                raise InputError(
                    f"{header[column]!r} repeats within a structure; give the column that tells "
                    "the structures apart the name structure_id."
                )
        yield partial(_gather, rows, parse, per_atom)


def _fields(header: Iterable[str]) -> Sequence[Field]:
    return Fields(dict.fromkeys(header, Column("number"))).all


def _triples(fields: Iterable[Field]) -> list[Field]:
    return [field for field in fields if field.joined == "components"]


def _id_columns(header: list[str], start: list[Cells]) -> list[int]:
    """None at all means that the file is one cloud. A bare `id` may number the atoms instead."""
    keys = [names.key(name) for name in header]
    atoms = any(key in _PER_ATOM - {"z"} for key in keys)
    named = [i for i, key in enumerate(keys) if _STRUCTURE_ID.fullmatch(key)]
    # Beside an event's id, each hit has its own time, and each point its material.
    steady = [i for i in named if keys[i] != "material" and len({c[i] for c in start[:2]}) == 1]
    if named:
        return steady or named
    return [
        i
        for i, key in enumerate(keys)
        if (key in ("id", "name", "index", "idx", "smiles") or (atoms and _OTHER_ID.fullmatch(key)))
        and 0 < len({cells[i] for cells in start}) <= len(start) / 2
        and start[0][i] == start[1][i]
    ]


def _gather(rows: list[Cells], parse: Callable[[Cells], Record], per_atom: set[str]) -> Record:
    """A column with one value, in every row or in the first alone, describes the structure."""
    atoms = [parse(cells) for cells in rows]
    record: Record = {}
    for name in atoms[0]:
        values = [atom[name] for atom in atoms]
        shared = name not in per_atom and all(value in (values[0], None) for value in values[1:])
        record[name] = values[0] if shared else values
    return record
