"""What a file's place says about its rows: its class, its split, and its line in a table."""

import posixpath
import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from sys import maxunicode

from ....symmetry.results import Caveat
from ..errors import listed
from ..formats import format_of
from ..formats.piece import Piece, SplitContext
from ..records import Record, names
from ..sources.split_files import SplitFiles, is_sidecar
from .sidecars import ARCHIVE, read_sidecar

FILE_COLUMN = "file"
# From a file's path to the columns that all its rows share.
Describe = Callable[..., Record]

_NO_CLASS = re.compile(
    "|".join(names.SPLIT_OF_WORD)
    + r"|(.*[-_ ])?(part|shard|chunk|batch|fold|split)[-_ ]?\d+"
    + r"|(images?|data)[-_ ]?\d+|\d{3}-\d{3}",
    re.IGNORECASE,
)
# The Protein Data Bank's id of an entry, such as 1A2K, at the start of a file's name.
_ENTRY = re.compile(r"(?:pdb)?(?!\d{4})([1-9][a-z\d]{3})(?![a-z\d])[^/]*\.(pdb|ent|cif|mmcif)")
_SPLIT_COLUMNS = ("split", "set", "dataset", "subset", "partition", "usage")
# Many folders of fewer files than this hold an object each, in its views or parts.
_SMALLEST_CLASS, _MANY_FOLDERS = 4, 8


def describe_files(
    files: SplitFiles, around: SplitContext
) -> tuple[SplitFiles, Describe, list[Caveat]]:
    """Also the files that remain, since a table may list only some, or give them splits."""
    # A metadata table describes only the files below it.
    ordered, below = sorted(files.paths), {}
    for table in files.sidecars:
        home = table[: table.rfind("/") + 1] * is_sidecar(table)
        below[table] = ordered[
            bisect_left(ordered, home) : bisect_left(ordered, home + chr(maxunicode))
        ]
    tables = [table for table in below if below[table] and len(files.paths) > 1]
    described: dict[str, Record] = {}
    split_of: dict[str, str | None] = {}
    joined: dict[str, str] = {}
    for table in () if around.card.get("drop_metadata") else tables:
        piece = Piece(around.files[table], around)
        column, lines = read_sidecar(piece, below[table], _namesakes(table, files, around))
        described |= {path: line | described.get(path, {}) for path, line in lines.items()}
        joined |= {table: column} if lines else {}
        if not is_sidecar(table):
            split_of |= {path: split for path in lines if (split := _split_of(table, lines[path]))}
    # What a list of test files leaves over is for training.
    rest = None if "train" in split_of.values() else "train"
    paths = (
        around.splits.keep(files.paths, lambda p: split_of.get(p, rest))
        if split_of
        else files.paths
    )
    # As in `datasets`, a metadata table is the list of the rows.
    if any("metadata." in table.lower() for table in filter(is_sidecar, joined)):
        paths = [path for path in paths if path in described]
    stated = tables if around.card.get("drop_metadata") else joined
    no_classes = any(map(is_sidecar, stated)) or around.card.get("drop_labels")
    column, folders = _folder_column(paths)
    # A folder's name is no value of a table's column, even for a file that the table lacks.
    no_classes = no_classes or any(column in line for line in described.values())

    def describe(path: str, one_row_each: bool) -> Record:
        record: Record = {FILE_COLUMN: path} if len(files.paths) > 1 else {}
        if record and ".traj" in path[-10:]:
            record["trajectory"] = path
        if entry := _entry_id(path):
            record["pdb_id"] = entry
        # The folders of a table's shards mean nothing, unless each file is just one row.
        if folders and not no_classes and (one_row_each or files.format.holds != "table"):
            record[column] = folders[posixpath.dirname(path)]
        return record | described.get(path, {})

    unlisted = set() if split_of and rest else set(files.paths).difference(paths, described)
    ignored = sorted({*files.ignored, *tables, *unlisted}.difference(joined, stated))
    left = replace(files, paths=paths, sidecars=list(joined), ignored=ignored)
    return left, describe, _caveats(paths, joined)


def _entry_id(path: str) -> str:
    entry = _ENTRY.match(posixpath.basename(path).lower())
    return entry[1] if entry else ""


def _caveats(paths: list[str], joined: dict[str, str]) -> list[Caveat]:
    caveats = []
    if guessed := [f"{t} (by {column!r})" for t, column in joined.items() if not is_sidecar(t)]:
        message = (
            f"The files got their columns from {listed(guessed, 4)}. To read them alone, give "
            "their folder or a pattern with --config."
        )
        caveats.append(Caveat("table_joined", message))
    parts = {part.partition(".")[0] for path in paths for part in path.split("/")}
    pooled = sorted(p for p in parts if p.lower() in names.SPLIT_OF_WORD and not p.islower())
    if len(pooled) > 1:
        message = (
            f"{listed(pooled)} were read as one split, as `datasets` reads names that "
            "are not in lower case. Choose one by its path with --config."
        )
        caveats.append(Caveat("splits_pooled", message))
    return caveats


def _namesakes(table: str, files: SplitFiles, around: SplitContext) -> Iterator[str]:
    """Numbers often start anew in test/, and a table that names no split is about train/."""
    if not is_sidecar(table) and around.splits.wanted != "train" and not names.split_in(table):
        trained = (path for path in around.files if names.split_in(path) == "train")
        yield from (path for path in trained if format_of(path) is files.format)


def _split_of(table: str, line: Record) -> str | None:
    stated = (str(value) for name, value in line.items() if names.key(name) in _SPLIT_COLUMNS)
    return names.split_in(" ".join([*stated, posixpath.basename(table)]))


def _folder_column(paths: Sequence[str]) -> tuple[str, dict[str, str | None]]:
    """The deepest folder that tells the files apart: chair/train/1.off, train/cat/images/1.png."""
    a_file_in = {posixpath.dirname(path): path for path in paths}
    folders = {folder: [*_class_names(path)] for folder, path in a_file_in.items()}
    objects: dict[str, str | None] = {}
    for depth in range(1, max(map(len, folders.values()), default=0) + 1):
        found = {f: parts[-depth] if len(parts) >= depth else None for f, parts in folders.items()}
        count = len(set(found.values()) - {None})
        if 1 < count <= len(paths) / (_SMALLEST_CLASS if count >= _MANY_FOLDERS else 2):
            return "label", found
        objects = objects or (found if _MANY_FOLDERS <= count < len(paths) else {})
    return "object_id", objects


def _class_names(path: str) -> Iterator[str]:
    # The Protein Data Bank keeps 1a2k in a folder a2.
    shelf = _entry_id(path)[1:3]
    for part in filter(None, path.split("/")[:-1]):
        name = ARCHIVE.sub("", part)
        is_shard = name.lower() == shelf or (name != part and re.search(r"(^|[-_. ])\d", name))
        if not is_shard and not _NO_CLASS.fullmatch(name):
            yield name
