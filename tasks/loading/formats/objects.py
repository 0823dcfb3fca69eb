"""JSON Lines, and JSON documents: a list of rows, rows under their ids, or a table of columns."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain
from typing import Any

from ..errors import BadRowError
from ..records import Record, names
from . import Pending
from .atoms import decoded, stored_row
from .long_table import point_columns, structures
from .piece import Piece

GROUP_COLUMN = "json_group"
_NEXT_VALUE = re.compile(r"[^\s,]")
_PARTS_OF_A_ROW = {"atoms", "sites", "points", "vertices"}


def rows(piece: Piece) -> Iterator[Pending]:
    with piece.lines() as lines:
        found = _objects(lines, piece)
        if (first := next(found, None)) is None:
            return
        found, record = chain([first], found), {}
        with suppress(BadRowError, ValueError):
            record = flatten(first())
        place = point_columns(record)
        if not place or not all(isinstance(record[name], int | float) for name in place):
            as_row = _nested if piece.around.verbatim else flatten
            yield from (partial(_parsed, as_row, pending) for pending in found)
            return
        header = list(record)
        table = ([*map(flatten(pending()).get, header)] for pending in found)
        yield from structures(
            piece.file.path, header, table, lambda cells: dict(zip(header, cells, strict=True))
        )


def _parsed(as_row: Callable[[Any], Record], pending: Pending) -> Record:
    return as_row(pending())


def _nested(value: Any) -> Record:
    if not isinstance(value, dict):
        raise BadRowError("is not a JSON object")
    return {_whole_characters(key): _with_arrays(item) for key, item in value.items()}


def _with_arrays(item: Any) -> Any:
    if isinstance(item, dict) and isinstance(item := decoded(item), dict):
        return _nested(item)
    return list(map(_with_arrays, item)) if _holds_objects(item) else _whole_characters(item)


def flatten(value: Any, prefix: str = "") -> Record:
    """Nested objects become dotted names, as Parquet's structs do."""
    if not isinstance(value, dict):
        raise BadRowError("is not a JSON object")
    record: Record = {}
    for key, item in value.items():
        name, item = _whole_characters(key), _whole_characters(item)
        if isinstance(item, dict) and isinstance(item := decoded(item), dict):
            record |= flatten(item, f"{prefix}{name}.")
        elif _holds_objects(item) and all(isinstance(part, dict) for part in item):
            parts = [flatten({name: part}, prefix) for part in item]
            record |= {leaf: [part.get(leaf) for part in parts] for leaf in parts[0]}
        else:
            record[prefix + name] = item
    return record


def _whole_characters(value: Any) -> Any:
    """JSON can spell half of one, which nothing else can store."""
    if isinstance(value, str) and not value.isascii():
        return value.encode(errors="backslashreplace").decode()
    return value


def _objects(lines: Iterator[str], piece: Piece) -> Iterator[Pending]:
    """People give either kind of file either suffix, so the content decides."""
    filled = (line for line in lines if line.strip())
    start = [line for _, line in zip(range(2), filled, strict=False)]
    if len(start) == 2 and start[0].lstrip()[0] == "{" and start[0].rstrip(", \t\n")[-1] == "}":
        for line in chain(start, filled):
            if not line.endswith("\n"):
                _line(line)  # a file that was cut off is refused, not sampled
            yield partial(_line, line)
        return
    text = "".join(chain(start, filled)).strip()
    if text.startswith("["):
        if not text.endswith("]"):
            raise EOFError("its list is not closed")
        found = _values(text, 1, len(text) - 1)
    else:
        documents = list(_values(text, 0, len(text)))
        found = iter(documents)
        if len(documents) == 1 and isinstance(whole := documents[0], dict):
            if {"ids", "nextid"} <= whole.keys():
                yield from (partial(_ase_row, whole[str(number)]) for number in whole["ids"])
                return
            found = iter(_rows(_chosen_part(whole, piece)))
    yield from (partial(_itself, row) for row in found)


def _itself(row: Any) -> Record:
    return row


def _ase_row(stored: dict[str, Any]) -> Record:
    return stored_row(json.loads(json.dumps(stored), object_hook=decoded))


def _chosen_part(document: dict[str, Any], piece: Piece) -> Any:
    """The field that the card names, or one split of {"train": ..., "test": ...}."""
    if field := piece.around.card.get("field"):
        return document[field]
    parts = [name for name, v in document.items() if isinstance(v, dict) or _holds_objects(v)]
    splits = {name: names.SPLIT_OF_WORD.get(name.lower()) for name in parts}
    kept = piece.around.splits.keep(parts, splits.get)
    if kept == parts and not (len(parts) == 1 and splits[parts[0]]):
        return document
    return document[kept[0]] if kept else []


def _values(text: str, start: int, stop: int) -> Iterator[Any]:
    """One at a time: parsed, a list of rows takes many times the memory of its text."""
    decoder = json.JSONDecoder()
    while match := _NEXT_VALUE.search(text, start, stop):
        value, start = decoder.raw_decode(text, match.start())
        if start > stop:
            raise EOFError("its list is not closed")
        yield value


def _line(line: str) -> Record:
    return json.loads(line.rstrip(", \t\n"))


def _rows(document: Any) -> list[Any]:
    if isinstance(document, list):
        return document
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        return [dict(zip(document["columns"], row, strict=True)) for row in document["data"]]
    tables = [name for name, value in document.items() if _holds_objects(value)]
    if set(tables) & _PARTS_OF_A_ROW:
        return [document]
    if not _is_row(document) and len(tables) != 1 and (keyed := _keyed_rows(document)):
        return keyed
    if len(tables) == 1:
        return document[tables[0]]
    values = list(document.values())
    if len(values) > 1 and all(isinstance(value, dict) for value in values):
        if len({tuple(value) for value in values}) > 1:
            return [document]
        if not all(map(str.isdecimal, values[0])):
            return values  # rows under their ids
        values = [list(value.values()) for value in values]  # columns, as pandas writes them
    elif not all(isinstance(value, list) for value in values) or max(map(_depth, values)) == 2:
        return [document]
    if len(set(map(len, values))) > 1:
        return [document]
    return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]


def _is_row(value: Any) -> bool:
    return isinstance(value, dict) and any(map(names.is_geometry, value))


def _keyed_rows(document: dict[str, Any]) -> list[Any]:
    """As in {id: row}, {material: {frame: row}} and {material: [{"steps": [row, ...]}]}."""
    found = [
        [
            {"id": name} | row if row is value else row | {GROUP_COLUMN: name}
            for row in _rows_within(value)
        ]
        for name, value in document.items()
    ]
    # A few such entries among others are the parts of one row, or one column of a table.
    return list(chain(*found)) if sum(map(bool, found)) > 0.8 * len(document) else []


def _rows_within(value: Any) -> Iterator[Any]:
    if _is_row(value):
        yield value
    elif isinstance(value, dict) or _holds_objects(value):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _rows_within(inner)


def _holds_objects(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)


def _depth(value: Any) -> int:
    """2 is one structure's positions; a column of them is 3 deep, and one of texts 1."""
    return 1 + _depth(value[0]) if value and isinstance(value, list) else 0
