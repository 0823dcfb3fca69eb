"""Tables with one row per atom or point, regrouped into one row per structure."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain, groupby, islice

from ....symmetry.errors import InputError
from ..limits import MAX_POINTS, check_limit
from ..records import Column, Record, names
from ..records.fields import Fields
from . import Pending

_STRUCTURE_ID = re.compile(
    r"(molecule|mol|structure|frame|conformer|conf|config|configuration|cloud|shape|object|model"
    r"|sample|system|snapshot|step|timestep|time|event|jet|compound|material|scan|pdb|entry)"
    r"(id|name|index|idx|number|no)?"
)
_ATOM_NUMBER = re.compile(r"(atom|point|site|particle)(id|index|idx|no)")
_PER_ATOM = names.SPECIES | names.MAYBE_SPECIES | {"tag", "tags"}


def structures(
    header: list[str], table: Iterator[list[str]], parse: Callable[[list[str]], Record]
) -> Iterator[Pending]:
    """Rows pass through, unless they hold one number each for x, y and z."""
    fields = Fields(dict.fromkeys(header, Column("number"))).all
    triples = [field for field in fields if field.joined == "components"]
    places = [field for field in triples if field.core in names.POSITIONS]
    start = list(islice(table, 20))
    table = chain(start, table)
    others = {field.core for field in fields if field.joined == "no"}
    arrays = others & (names.POSITIONS | names.STRUCTURE_WORDS - {"mol", "structure"})
    if arrays or not places or not _holds_numbers(start, header.index(places[0].columns[0])):
        yield from (partial(parse, cells) for cells in table)
        return
    per_atom = {column for field in triples for column in field.columns}
    per_atom |= {name for name in header if names.key(name) in _PER_ATOM}
    # A line of units under the header has neither an id nor a number.
    if not any(re.search(r"\d", cell) for cell in start[0]):
        next(table)
        start = start[1:]
    ids = _id_columns(header, start)
    numbering = [i for i, name in enumerate(header) if _ATOM_NUMBER.fullmatch(names.key(name))]
    seen = set()
    for name, group in groupby(table, lambda cells: tuple(_cell(cells, i) for i in ids)):
        if ids and not any(name):
            raise InputError(
                f"A row has no {header[ids[0]]!r}; fill that column in for every atom."
            )
        if name in seen:
            raise InputError(
                f"The rows of {header[ids[0]]} {name[0]!r} are not adjacent; "
                f"sort the table by {header[ids[0]]!r}."
            )
        seen.add(name)
        rows = list(islice(group, MAX_POINTS + 1))
        check_limit(len(rows), MAX_POINTS, "points or more", "thin the cloud first")
        for column in numbering:
            if len({_cell(cells, column) for cells in rows}) < len(rows):
                raise InputError(
                    f"{header[column]!r} repeats within a structure; give the column that tells "
                    "the structures apart the name structure_id."
                )
        yield partial(_gather, rows, parse, per_atom)


def _cell(cells: Sequence[str], index: int) -> str:
    return cells[index].strip() if index < len(cells) else ""


def _holds_numbers(rows: list[list[str]], index: int) -> bool:
    return any(re.fullmatch(r"\S?[\d.,]+([eE]\S?\d+)?\S?", _cell(cells, index)) for cells in rows)


def _id_columns(header: list[str], start: list[list[str]]) -> list[int]:
    """None at all means that the file is one cloud. A bare `id` may number the atoms instead."""
    keys = [names.key(name) for name in header]
    return [i for i, key in enumerate(keys) if _STRUCTURE_ID.fullmatch(key)] or [
        i
        for i, key in enumerate(keys)
        if key in ("id", "name", "index", "idx")
        and len({_cell(cells, i) for cells in start}) <= len(start) / 2
        and _cell(start[0], i) == _cell(start[1], i)
    ]


def _gather(
    rows: list[list[str]], parse: Callable[[list[str]], Record], per_atom: set[str]
) -> Record:
    """A column with one value, in every row or in the first alone, describes the structure."""
    atoms = [parse(cells) for cells in rows]
    record: Record = {}
    for name in atoms[0]:
        values = [atom[name] for atom in atoms]
        shared = name not in per_atom and all(value in (values[0], None) for value in values[1:])
        record[name] = values[0] if shared else values
    return record
