"""Which of a split's files are its data, and which only describe or illustrate it."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

from ..containers.files import DataFile
from ..formats import CSV, FORMATS, IMAGE, JSON, JSON_LINES, NIFTI, PARQUET, TEXT, Format, format_of
from ..records import names
from .illustrations import illustrations, twins
from .mates import Mates, find_mates, is_measured

_SIDECAR = re.compile(r"(^|/)(metadata\.(csv|jsonl|parquet)|id_prop\.csv)(\.\w+)?$", re.IGNORECASE)
_NOT_DATA = re.compile(
    r"(config|dataset_infos?|dataset_dict|state|atom_init)\.json|dummy_data\.zip|metadata\.npz"
    r"|(readme|licen[cs]e|requirements|filelist|.*(names|classes|category))\.txt",
    re.IGNORECASE,
)
_NOTES = (CSV, JSON, JSON_LINES, TEXT)
# More tables than this annotate one file each, and do not list them all.
_MOST_TABLES = 8
# Room for a line about each of 300,000 files. A larger table is not fetched on a guess.
_LARGEST_TABLE_BYTES = 16 << 20
# As train.txt and test_file_list.json list the files of one split.
_LIST = re.compile(
    rf"(?<![a-z])({'|'.join(names.SPLIT_OF_WORD)})((_files?|_list|_ids)*\.txt|(_file)?_list\.json)$",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class SplitFiles:
    """paths: in the main format. sidecars: tables that may describe them. ignored: other data."""

    format: Format
    paths: list[str]
    mates: Mates = field(default_factory=dict)
    sidecars: list[str] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)  # though the dataset lists them

    def all_read(self) -> set[str]:
        mates = (mate for path in self.paths for mate in self.mates.get(path, {}).values())
        return {*self.paths, *mates, *self.sidecars}


def is_visible(path: str) -> bool:
    folder, _, name = f"/{path}".rpartition("/")
    hidden = name.startswith(".") or "/." in folder or "/__" in folder
    return not hidden and not _NOT_DATA.fullmatch(name)


def pictures_among(files: Mapping[str, DataFile]) -> dict[str, DataFile]:
    """Those that a row of a table may name."""
    return {
        path: file
        for path, file in files.items()
        if format_of(path) in (IMAGE, NIFTI) and is_visible(path)
    }


def is_sidecar(path: str) -> bool:
    """By a convention's name. Other tables describe the files only if their values say so."""
    return bool(_SIDECAR.search(path))


def main_format(files: Mapping[str, DataFile]) -> SplitFiles | None:
    """The format with the most files, as in `datasets`, leaving aside notes and illustrations."""
    formats = {path: known for path in files if (known := format_of(path))}
    data = {path: known for path, known in formats.items() if not is_sidecar(path)} or formats
    mates = find_mates(data, files)
    lists = {path for path in mates if data[path] in (TEXT, JSON) and _LIST.search(path)}
    data = {path: data[path] for path in mates}
    shown = illustrations({p: k for p, k in data.items() if p not in lists}, mates, files)
    if not (main := _most_files(data, {*shown, *(p for p in lists if data[p] is TEXT)}, files)):
        return None
    chosen = [p for p, known in data.items() if known is main and (main is JSON or p not in lists)]
    chosen = sorted(set(chosen).difference(shown))
    spare = twins(chosen, main) | {path for path in chosen if is_measured(path, mates)}
    chosen = [path for path in chosen if path not in spare] or chosen
    rest = sorted(data.keys() - set(chosen))
    sidecars = [path for path in formats if main.holds != "table" and is_sidecar(path)]
    if main.holds != "table" and not sidecars and (len(chosen) > 1 or main.holds == "files"):
        tables = [p for p in rest if data[p] in (CSV, JSON_LINES, PARQUET) or p in lists]
        # A competition's sample submission holds made-up labels.
        tables = [path for path in tables if "submission" not in path.lower()]
        small = [path for path in tables if files[path].size < _LARGEST_TABLE_BYTES]
        sidecars = small if len(tables) <= _MOST_TABLES else []
    notes = [path for path in rest if data[path] is TEXT is not main]
    unnamed = set(notes if len(notes) <= _MOST_TABLES else ())
    return SplitFiles(main, chosen, mates, sidecars, [p for p in rest if p not in unnamed])


def _most_files(
    data: Mapping[str, Format], left_out: set[str], files: Mapping[str, DataFile]
) -> Format | None:
    counts, sizes = Counter[Format](), Counter[Format]()
    for path in data.keys() - left_out:
        # img2dataset describes each shard in a Parquet file of the same name.
        if data[path] is not PARQUET or f"{path.removesuffix('.parquet')}.tar" not in data:
            counts[data[path]] += 1
            sizes[data[path]] += files[path].size
    # Text is a cloud only where nothing else is data.
    if counts.keys() <= {*_NOTES} and counts[TEXT] > 4 * (counts.total() - counts[TEXT]):
        return TEXT
    # Notes and figures may outnumber the data's files, but do not outweigh them.
    weight = max((size for known, size in sizes.items() if known not in _NOTES), default=0)
    return max(
        (known for known in FORMATS if known in sizes and known is not TEXT),
        key=lambda known: (known not in (*_NOTES, IMAGE) or sizes[known] >= weight, counts[known]),
        default=None,
    )
