"""Tables with a line for each file: metadata.csv, id_prop.csv, train.txt and the like."""

import json
import posixpath
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cache, partial
from operator import itemgetter

from ....symmetry.errors import InputError
from ...runtime.errors import is_fault_of_data
from ..errors import BadRowError, reading
from ..formats import CSV, JSON, TEXT, Stretch, format_of
from ..formats.piece import Piece, SplitContext
from ..records import DECLARED, Record, names
from ..sources.split_files import is_sidecar

ARCHIVE = re.compile(r"\.(zip|tar|tgz|tbz2?|txz)(\.\w+)?$", re.IGNORECASE)
_NAMES_A_FILE = {"id", "name", "file", "filename", "path", "image", "img", "fname", "uid"}


def read_sidecar(
    piece: Piece, paths: list[str], namesakes: Iterable[str]
) -> tuple[str, dict[str, Record]]:
    """The column that names the `paths`, and each one's line.

    A name that one of the `namesakes` has too is taken for neither.
    """
    from ..formats.delimited import typed

    table, records, exact = piece.file.path, list[Record](), set(paths)
    try:
        with reading(piece.file, "as a table"):
            records = _lines(piece)
    except InputError as error:
        # Any other table is only a guess, and may be anything.
        if is_sidecar(table) or not is_fault_of_data(error):
            raise
    if not records:
        return "", {}
    home, spellings = posixpath.dirname(table), cache(partial(_spellings, paths, namesakes))

    def file_of(value: object) -> str | None:
        value = value.get("path") if isinstance(value, dict) else value
        relative = posixpath.normpath(str(value).strip().replace("\\", "/"))
        whole = posixpath.normpath(posixpath.join(home, relative))
        tried = (whole, relative, posixpath.basename(relative))
        return whole if whole in exact else next(filter(None, map(spellings().get, tried)), None)

    def files_named(column: str) -> int:
        # A running number may match the names of the files by chance.
        if str(records[0][column]).isdecimal() and not _NAMES_A_FILE & {*names.words(column)}:
            return 0
        return len({file_of(record.get(column)) for record in records} - {None})

    columns = [name for name in records[0] if names.key(name) == "filename"] or list(records[0])
    count, column = max(((files_named(name), name) for name in columns), key=itemgetter(0))
    if not count or not (is_sidecar(table) or 2 * count > min(len(records), len(paths))):
        return column, {}
    lines = {path: each for each in records if (path := file_of(each.get(column)))}
    if format_of(table) in (CSV, TEXT):
        value_of = partial(typed, verbatim=piece.around.verbatim)
        lines = {path: {k: value_of(v) for k, v in line.items()} for path, line in lines.items()}
    return column, {path: line | {column: path} for path, line in lines.items()}


def _lines(piece: Piece) -> list[Record]:
    """Cells stay text, since 1.10 names another file than 1.1."""
    form = format_of(piece.file.path)
    assert form is not None
    if form is TEXT:
        split = (line.split() for line in piece.text().splitlines() if line.strip())
        return [
            dict(zip(("name", "label"), cells[: 1 + (len(cells) == 2)], strict=False))
            for cells in split
        ]
    if form is JSON:
        return [
            each if isinstance(each, dict) else {"name": each} for each in json.loads(piece.text())
        ]
    options: Record = {"dtype": str}
    if "id_prop.csv" in piece.file.path.lower():  # it has no header
        first = next(line for line in piece.text().splitlines() if line.strip())
        separator = next((mark for mark in ";\t, " if mark in first), ",")
        more = [f"target {n + 1}" for n in range(1, first.count(separator))]
        options |= {"names": ["id", "target", *more], "sep": separator}
    records: list[Record] = []
    for each in form.records(Piece(piece.file, SplitContext(piece.around.scratch, card=options))):
        with suppress(BadRowError):
            records += map(each.read, range(each.rows)) if isinstance(each, Stretch) else [each()]
    return [{name: value for name, value in each.items() if name != DECLARED} for each in records]


def _spellings(paths: list[str], namesakes: Iterable[str]) -> dict[str, str | None]:
    """Each file by any end of its path, with or without suffix, or by a folder of its own."""
    found: dict[str, str | None] = {}
    for path, meant in {**dict.fromkeys(namesakes), **{path: path for path in paths}}.items():
        parts = [part for part in path.split("/") if not ARCHIVE.search(part)]
        ends = {"/".join(parts[start:]) for start in range(len(parts))} | {path}
        # POSCAR_7 is the structure 7.
        stems = {re.sub(r"(\.[A-Za-z]\w*){1,2}$", "", end) for end in ends}
        stems |= {re.sub("[-_.]?(POS|CONT)CAR[-_.]?", "", stem) for stem in stems}
        for spelling in (ends | stems | {*map(posixpath.dirname, ends)}) - {""}:
            found[spelling] = None if spelling in found else meant
    return found
