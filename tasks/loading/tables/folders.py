"""What a file's place says about its rows: its class folder, and its line in a table of files."""

import posixpath
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from operator import itemgetter

from ....symmetry.errors import InputError
from ....symmetry.results import Caveat
from ..errors import BadRowError, reading
from ..formats import TEXT, Stretch, format_of
from ..formats.piece import Piece, SplitContext
from ..records import DECLARED, Record, names
from ..sources.split_files import SplitFiles, is_sidecar

FILE_COLUMN = "file"
# From a file's path to the columns that all its rows share.
Describe = Callable[..., Record]

_NO_CLASS = re.compile(
    "|".join(names.SPLIT_OF_WORD) + r"|(part|shard|chunk|batch|fold|split|images?|data)[-_ ]?\d+",
    re.IGNORECASE,
)
_ARCHIVE = re.compile(r"\.(zip|tar|tgz|tbz2?|txz)(\.\w+)?$", re.IGNORECASE)
_NAMES_A_FILE = {"id", "name", "file", "filename", "path", "image", "img", "fname", "uid"}
# The Protein Data Bank's id of an entry, such as 1A2K, at the start of a file's name.
_ENTRY = re.compile(r"(?:pdb)?(?!\d{4})([1-9][a-z\d]{3})(?![a-z\d])[^/]*\.(pdb|ent|cif|mmcif)")


def describe_files(
    files: SplitFiles, around: SplitContext
) -> tuple[SplitFiles, Describe, list[Caveat]]:
    """Also the files that remain, since a table may list only some, or give them splits."""
    described: dict[str, Record] = {}
    split_of: dict[str, str | None] = {}
    used, unused, caveats, paths = list[str](), list[str](), list[Caveat](), files.paths
    # A metadata table describes only the files below it.
    homes = {t: t[: t.rfind("/") + 1] * is_sidecar(t) for t in files.sidecars if len(paths) > 1}
    tables = {
        t: below for t, home in homes.items() if (below := [p for p in paths if p.startswith(home)])
    }
    for table, below in () if around.card.get("drop_metadata") else tables.items():
        column, lines = _read_sidecar(Piece(around.files[table], around), below)
        (used if lines else unused).append(table)
        described |= {path: described.get(path, {}) | line for path, line in lines.items()}
        if lines and not is_sidecar(table):
            split_of |= {path: _split_of(table, line) for path, line in lines.items()}
            message = (
                f"{table} was joined to the files that its column {column!r} names. To read the "
                "files alone, give their folder or a pattern with --config."
            )
            caveats = caveats or [Caveat("table_joined", message)]
    paths = around.splits.keep(paths, split_of.get) if split_of else paths
    # As in `datasets`, a metadata table is the list of the rows.
    if any("metadata." in table.lower() for table in filter(is_sidecar, used)):
        paths = [path for path in paths if path in described]
    unlisted = set(files.paths).difference(paths, described)
    no_classes = any(map(is_sidecar, tables.keys() - unused)) or around.card.get("drop_labels")
    classes = {} if no_classes else _class_folders(paths)

    def describe(path: str, one_row_each: bool) -> Record:
        record: Record = {FILE_COLUMN: path} if len(files.paths) > 1 else {}
        if record and ".traj" in path[-10:]:
            record["trajectory"] = path
        if entry := _ENTRY.match(posixpath.basename(path).lower()):
            record["pdb_id"] = entry[1]
        # The folders of a table's shards mean nothing, unless each file is just one row.
        if classes and (one_row_each or files.format.holds != "table"):
            record["label"] = classes[path]
        return record | described.get(path, {})

    ignored = sorted({*files.ignored, *unused, *unlisted}.difference(used))
    return replace(files, paths=paths, sidecars=used, ignored=ignored), describe, caveats


def _split_of(table: str, line: Record) -> str | None:
    stated = next((str(value) for name, value in line.items() if name.lower() == "split"), "")
    return names.split_in(stated or posixpath.basename(table))


def _class_folders(paths: Sequence[str]) -> dict[str, str | None]:
    """The deepest folder that tells the files apart: chair/train/1.off, train/cat/images/1.png."""
    counts = Counter(map(posixpath.dirname, paths))
    folders = {folder: list(_class_names(folder)) for folder in counts}
    for depth in range(1, max(map(len, folders.values()), default=0) + 1):
        found = {f: parts[-depth] if len(parts) >= depth else None for f, parts in folders.items()}
        # A folder for each file holds an item, not a class.
        if 1 < len(set(found.values()) - {None}) <= len(paths) / 2:
            return {path: found[posixpath.dirname(path)] for path in paths}
    return {}


def _class_names(folder: str) -> Iterator[str]:
    for part in filter(None, folder.split("/")):
        name = _ARCHIVE.sub("", part)
        is_shard = name != part and re.search(r"\d", name)
        if not is_shard and not _NO_CLASS.fullmatch(name):
            yield name


def _read_sidecar(piece: Piece, paths: Sequence[str]) -> tuple[str, dict[str, Record]]:
    """The column that names the files, and the rest of each file's line."""
    table, records, exact = piece.file.path, list[Record](), set(paths)
    # Any other table is only a guess, and may be anything.
    with suppress(*[InputError] * (not is_sidecar(table))), reading(piece.file, "as a table"):
        records = _lines(piece)
    if not records:
        return "", {}
    home, spellings = posixpath.dirname(table), cache(partial(_spellings, paths))

    def file_of(value: object) -> str | None:
        relative = posixpath.normpath(str(value).strip().replace("\\", "/"))
        whole = posixpath.normpath(posixpath.join(home, relative))
        return whole if whole in exact else spellings().get(whole) or spellings().get(relative)

    def files_named(column: str) -> int:
        # A running number may match the names of the files by chance.
        if isinstance(records[0][column], int) and not _NAMES_A_FILE & {*names.words(column)}:
            return 0
        return len({file_of(record.get(column)) for record in records} - {None})

    columns = [name for name in records[0] if names.key(name) == "filename"] or list(records[0])
    count, column = max(((files_named(name), name) for name in columns), key=itemgetter(0))
    if not count or not (is_sidecar(table) or 2 * count > min(len(records), len(paths))):
        return column, {}
    return column, {path: each for each in records if (path := file_of(each.pop(column, "")))}


def _lines(piece: Piece) -> list[Record]:
    form = format_of(piece.file.path)
    assert form is not None
    if form is TEXT:
        return [{"name": line.split()[0]} for line in piece.text().splitlines() if line.strip()]
    card = {}
    if "id_prop.csv" in piece.file.path.lower():  # it has no header
        first = next(line for line in piece.text().splitlines() if line.strip())
        separator = next((mark for mark in ";\t" if mark in first), ",")
        more = [f"target {n + 1}" for n in range(1, first.count(separator))]
        card = {"names": ["id", "target", *more], "sep": separator}
    records = []
    for found in form.records(Piece(piece.file, SplitContext(piece.around.scratch, card=card))):
        with suppress(BadRowError):
            records += (
                map(found.read, range(found.rows)) if isinstance(found, Stretch) else [found()]
            )
    return [{name: value for name, value in each.items() if name != DECLARED} for each in records]


def _spellings(paths: Sequence[str]) -> dict[str, str | None]:
    """Each file by any end of its path, with or without suffix, or by a folder of its own."""
    found: dict[str, str | None] = {}
    for path in paths:
        parts = [part for part in path.split("/") if not _ARCHIVE.search(part)]
        ends = {"/".join(parts[start:]) for start in range(len(parts))} | {path}
        stems = {re.sub(r"(\.[A-Za-z]\w*){1,2}$", "", end) for end in ends}
        stems |= {posixpath.splitext(end)[0] for end in ends} | {posixpath.dirname(e) for e in ends}
        for spelling in (ends | stems) - {""}:
            found[spelling] = None if spelling in found else path
    return found
