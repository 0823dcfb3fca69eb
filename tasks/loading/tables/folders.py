"""What a file's place says about its rows: its class folder, and its line in a table of files."""

import posixpath
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from ....symmetry.errors import InputError
from ....symmetry.results import Caveat
from ..errors import BadRowError, reading
from ..formats import TEXT, Run, format_of
from ..formats.piece import Piece, Surroundings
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
    files: SplitFiles, around: Surroundings
) -> tuple[SplitFiles, Describe, list[Caveat]]:
    """Also the files that remain, since a table may list only some, or give them splits."""
    described: dict[str, Record] = {}
    split_of: dict[str, str | None] = {}
    used, caveats, paths = [], [], files.paths
    for sidecar in (
        files.sidecars if len(paths) > 1 and not around.card.get("drop_metadata") else ()
    ):
        column, lines = _read_sidecar(Piece(around.files[sidecar], around), paths)
        for path, line in lines.items():
            stated = next((str(v) for k, v in line.items() if k.lower() == "split" and v), "")
            split_of[path] = names.split_in(stated) or stated or _split_of_table(sidecar)
            described[path] = described.get(path, {}) | line
        used += [sidecar] * bool(lines)
        if lines and not is_sidecar(sidecar) and not caveats:
            message = (
                f"{sidecar} was joined to the files that its column {column!r} names. To read the "
                "files alone, give their folder or a pattern with --config."
            )
            caveats.append(Caveat("table_joined", message))
    if any(split_of.values()):
        paths = around.splits.keep(paths, split_of.get)
    # As in `datasets`, a metadata table is the list of the rows.
    listed = any(posixpath.basename(path).lower().startswith("metadata.") for path in used)
    unlisted = [path for path in paths if listed and path not in described]
    paths = [path for path in paths if not listed or path in described]
    labelled = any(described.values()) and (
        listed or any("label" in each for each in described.values())
    )
    classes = {} if labelled or around.card.get("drop_labels") else _class_folders(paths)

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

    ignored = [path for path in files.ignored if path not in used] + unlisted
    return replace(files, paths=paths, sidecars=used, ignored=ignored), describe, caveats


def _split_of_table(path: str) -> str | None:
    return None if is_sidecar(path) else names.split_in(posixpath.basename(path))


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
    table, records = piece.file.path, []
    # Any other table is only a guess, and may be anything.
    with (
        suppress(*[InputError] * (not is_sidecar(table))),
        reading(piece.file, "as a table of files"),
    ):
        records = _lines(piece)
    home, spellings = posixpath.dirname(table), _spellings(paths)

    def file_of(value: object) -> str | None:
        relative = posixpath.normpath(str(value).strip().replace("\\", "/"))
        return spellings.get(posixpath.normpath(posixpath.join(home, relative))) or spellings.get(
            relative
        )

    def fit(column: str) -> tuple[bool, int]:
        found = {file_of(record.get(column)) for record in records} - {None}
        named = bool(_NAMES_A_FILE & {*names.words(column)})
        # A running number may match the names of the files by chance.
        count = len(found) * (named or not isinstance(records[0][column], int))
        return bool(count) and names.key(column) == "filename", count

    column = max(records[0] if records else [""], key=lambda c: fit(c) if records else ())
    lines = {path: record for record in records if (path := file_of(record.pop(column, "")))}
    if is_sidecar(table) and not lines:
        raise InputError(
            f"{table} names none of the files; give it a file_name column, or rename it."
        )
    is_about_them = is_sidecar(table) or (lines and 2 * len(lines) > min(len(records), len(paths)))
    return column, lines if is_about_them else {}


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
    for found in form.records(Piece(piece.file, Surroundings(piece.around.scratch, card=card))):
        with suppress(BadRowError):
            records += map(found.read, range(found.rows)) if isinstance(found, Run) else [found()]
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
    return found | dict(zip(paths, paths, strict=True))
