"""Which of a split's files are its data, and which only describe or illustrate it."""

import posixpath
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

from ..containers.files import DataFile
from ..formats import CSV, FORMATS, IMAGE, JSON, JSON_LINES, PARQUET, TEXT, Format, format_of
from ..records import names
from .mates import ANNOTATIONS, Mates, find_mates, is_measured, is_named_points

_SIDECAR = re.compile(r"(^|/)(metadata\.(csv|jsonl|parquet)|id_prop\.csv)(\.\w+)?$", re.IGNORECASE)
_NOT_DATA = re.compile(
    r"(config|dataset_infos?|dataset_dict|state|atom_init)\.json|dummy_data\.zip|metadata\.npz"
    r"|(readme|licen[cs]e|requirements|.*(list|names|classes|category))\.txt",
    re.IGNORECASE,
)
_NOTES = (CSV, JSON, JSON_LINES, TEXT)
# Fewer images than this, beside other data, illustrate the card.
_FIGURES = 16
# More tables than this annotate one file each, and do not list them all.
_MOST_TABLES = 8
# Room for a line about each of 300,000 files. A larger table is not fetched on a guess.
_LARGEST_TABLE_BYTES = 16 << 20
_PICTURE_FOLDERS = {"images", "image", "imgs", "img", "jpegimages"}
_PREVIEWS = re.compile(r"(?<![a-z])(preview|thumb(nail)?)s?(?![a-z])")
# As train.txt lists the files of one split.
_LIST = re.compile(rf"(?<![a-z])({'|'.join(names.SPLIT_OF_WORD)})\.txt$", re.IGNORECASE)


@dataclass(frozen=True)
class SplitFiles:
    """paths: in the main format. sidecars: tables that may describe them. ignored: other data."""

    format: Format
    paths: list[str]
    mates: Mates = field(default_factory=dict)
    sidecars: list[str] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)

    def all_read(self) -> set[str]:
        mates = (mate for path in self.paths for mate in self.mates.get(path, {}).values())
        return {*self.paths, *mates, *self.sidecars}


def is_visible(path: str) -> bool:
    *folders, name = path.split("/")
    hidden = name.startswith(".") or any(folder.startswith((".", "__")) for folder in folders)
    return not hidden and not _NOT_DATA.fullmatch(name)


def is_sidecar(path: str) -> bool:
    """By a convention's name. Other tables describe the files only if their values say so."""
    return bool(_SIDECAR.search(path))


def main_format(files: Mapping[str, DataFile]) -> SplitFiles | None:
    """The format with the most files, as in `datasets`, leaving aside notes and previews."""
    formats = {path: known for path in files if (known := format_of(path))}
    data = {path: known for path, known in formats.items() if not is_sidecar(path)} or formats
    mates = find_mates(data, files)
    data = {path: data[path] for path in mates}
    if not (contenders := _without_illustrations(data, mates)):
        return None
    counts, sizes = Counter(contenders.values()), Counter[Format]()
    for path, known in contenders.items():
        sizes[known] += files[path].size
    # Notes and figures may outnumber the data's files, but do not outweigh them.
    weight = max((size for known, size in sizes.items() if known not in _NOTES), default=0)
    main = max(
        (known for known in FORMATS if known in sizes),
        key=lambda known: (known not in (*_NOTES, IMAGE) or sizes[known] >= weight, counts[known]),
    )
    chosen = _without_twins([path for path, known in contenders.items() if known is main], mates)
    rest = sorted(data.keys() - set(chosen))
    sidecars = [path for path in formats if main.holds != "table" and is_sidecar(path)]
    if main.holds != "table" and (len(chosen) > 1 or main.holds == "files"):
        tables = [p for p in rest if data[p] in (CSV, JSON_LINES, PARQUET) or _LIST.search(p)]
        if not sidecars and len(tables) <= _MOST_TABLES:
            sidecars = [path for path in tables if files[path].size < _LARGEST_TABLE_BYTES]
    ignored = [path for path in rest if data[path] is not TEXT or main is TEXT]
    return SplitFiles(main, chosen, mates, sidecars, ignored)


def _without_illustrations(data: dict[str, Format], mates: Mates) -> dict[str, Format]:
    pictures = [path for path, known in data.items() if known is IMAGE]
    texts = {
        path: known for path, known in data.items() if known is TEXT and not _LIST.search(path)
    }
    rest = {path: known for path, known in data.items() if known not in (IMAGE, TEXT)}
    rivals = data.items() if pictures else ()
    shapes = sum(known.holds == "shapes" or is_named_points(path) for path, known in rivals)
    are_figures = len(pictures) < _FIGURES and not any(map(mates.get, pictures))
    if (shapes and shapes >= min(_FIGURES, len(pictures))) or (
        are_figures and (rest or len(texts) >= _FIGURES)
    ):
        pictures = []
    elif rest or texts:
        pictures = [path for path in pictures if not _PREVIEWS.search(path.lower())]
    rest |= dict.fromkeys(pictures, IMAGE)
    # Text is a cloud only where nothing else is data.
    is_data = all(known in _NOTES for known in rest.values()) and len(texts) > 4 * len(rest)
    return texts if is_data else rest


def _without_twins(paths: list[str], mates: Mates) -> list[str]:
    """A mask is neither another row nor another class, and a CONTCAR is its POSCAR relaxed."""
    folders = {folder: set(folder.lower().split("/")) for folder in map(posixpath.dirname, paths)}
    plain = {folder for folder, parts in folders.items() if not parts & ANNOTATIONS}
    if plain and all(folders[folder] & _PICTURE_FOLDERS for folder in plain):
        paths = [path for path in paths if posixpath.dirname(path) in plain]
    stems = {path: posixpath.splitext(path)[0] for path in paths}
    known = set(stems.values())

    def is_twin(stem: str) -> bool:
        start, _, last = stem.replace("-", "_").rpartition("_")
        is_mask = last.lower() in ANNOTATIONS and stem[: len(start)] in known
        return is_mask or ("POSCAR" in stem and stem.replace("POSCAR", "CONTCAR") in known)

    return [p for p in paths if not is_twin(stems[p]) and not is_measured(p, mates)] or paths
