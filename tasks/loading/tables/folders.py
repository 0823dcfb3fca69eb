"""What a file's place says about its rows: its class folder, and its line of metadata.csv."""

import posixpath
import re
from collections.abc import Callable, Collection, Iterator, Sequence

from ....symmetry.errors import InputError
from ..errors import reading
from ..files import DataFile
from ..formats import Record, format_of
from ..formats.piece import Piece
from ..records.names import key
from ..sources.splits import SPLIT_WORDS

FILE_COLUMN = "file"
_NO_CLASS = re.compile(
    "|".join(word for words in SPLIT_WORDS.values() for word in words)
    + r"|(part|shard|chunk|batch|fold|split|images?|data)[-_ ]?\d+",
    re.IGNORECASE,
)


def folder_columns(
    files: Sequence[DataFile], sidecars: Sequence[DataFile], with_classes: bool
) -> Callable[[str], Record]:
    """A function from a file's path to the columns that all its rows share."""
    if len(files) == 1:
        return lambda path: {}
    paths = {file.path for file in files}
    described = dict(line for file in sidecars for line in _read_sidecar(file, paths))
    classes = _class_folders([file.path for file in files]) if with_classes else {}

    def describe(path: str) -> Record:
        record: Record = {FILE_COLUMN: path}
        if path.endswith(".traj"):
            record["trajectory"] = path
        if classes and not described:
            record["label"] = classes[path]
        return record | described.get(path, {})

    return describe


def _class_folders(paths: Sequence[str]) -> dict[str, str | None]:
    """The deepest folder that tells the files apart: chair/train/1.off, train/cat/images/1.png."""
    folders = {
        path: [part for part in path.split("/")[:-1] if not _NO_CLASS.fullmatch(part)]
        for path in paths
    }
    for depth in range(1, max(map(len, folders.values())) + 1):
        names = {
            path: parts[-depth] if len(parts) >= depth else None for path, parts in folders.items()
        }
        # A folder for each file holds an item, not a class.
        if 1 < len(set(names.values()) - {None}) <= len(paths) / 2:
            return names
    return {}


def _read_sidecar(file: DataFile, paths: Collection[str]) -> Iterator[tuple[str, Record]]:
    def resolved(value: object) -> str:
        relative = str(value).replace("\\", "/")
        return posixpath.normpath(posixpath.join(posixpath.dirname(file.path), relative))

    form = format_of(file.path)
    assert form is not None
    with reading(file, form.name):
        records = [pending() for pending in form.records(Piece(file))]
    for column in records[0] if records else ():
        named = key(column) == "filename"
        if named or any(resolved(record.get(column)) in paths for record in records):
            return ((resolved(record.pop(column, "")), record) for record in records)
    raise InputError(f"{file.path} has no file_name column; add one, or rename the file.")
