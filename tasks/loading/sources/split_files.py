"""Which of a split's files are its data, when they come in several formats."""

import posixpath
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from ..files import DataFile
from ..formats import CSV, FORMATS, IMAGE, JSON, JSON_LINES, Format, format_of

_SIDECARS = ("metadata.csv", "metadata.jsonl", "metadata.parquet")
_NOT_DATA = (
    *("config.json", "dataset_info.json", "dataset_infos.json", "dataset_dict.json"),
    *("state.json", "dummy_data.zip"),
)
_NOTES = (CSV, JSON, JSON_LINES)
# Fewer images than this, beside other data, illustrate the card.
_FIGURES = 16
_PICTURE_FOLDERS = {"images", "image", "imgs", "img", "jpegimages"}
_ANNOTATION_FOLDERS = {
    *("masks", "mask", "labels", "label", "annotations", "gt", "depth", "segmentation"),
    *("segmentations", "segmentationclass", "segmentationobject"),
}


@dataclass(frozen=True)
class SplitFiles:
    """The paths in the split's main format, their sidecar tables, and the paths left out."""

    format: Format
    paths: list[str]
    sidecars: list[str]
    ignored: list[str]


def is_data(path: str) -> bool:
    *folders, name = path.split("/")
    hidden = name.startswith(".") or any(folder.startswith((".", "__")) for folder in folders)
    return not hidden and name not in _NOT_DATA and format_of(name) is not None


def is_sidecar(path: str) -> bool:
    return posixpath.basename(path).lower() in _SIDECARS


def main_format(files: Mapping[str, DataFile]) -> SplitFiles | None:
    """The format with the most files, as in `datasets`, leaving aside notes and figures."""
    formats = {path: known for path in files if (known := format_of(path))}
    data = {path: known for path, known in formats.items() if not is_sidecar(path)} or formats
    counts, sizes = Counter(data.values()), Counter[Format]()
    if len(counts) > 1 and counts[IMAGE] < _FIGURES:
        data = {path: known for path, known in data.items() if known is not IMAGE}
    if not data:
        return None
    for path, known in data.items():
        sizes[known] += files[path].size
    # Notes and figures may outnumber the data's files, but do not outweigh them.
    weight = max((size for known, size in sizes.items() if known not in _NOTES), default=0)
    main = max(
        (known for known in FORMATS if known in sizes),
        key=lambda known: (known not in (*_NOTES, IMAGE) or sizes[known] >= weight, counts[known]),
    )
    chosen = [path for path, known in data.items() if known is main]
    chosen = _without_annotations(chosen) if main is IMAGE else chosen
    sidecars = [path for path in formats if main.classes and path not in data and is_sidecar(path)]
    return SplitFiles(main, chosen, sidecars, sorted(data.keys() - set(chosen)))


def _without_annotations(paths: list[str]) -> list[str]:
    """Beside images/, masks/ holds neither more rows nor another class."""
    folders = {path: set(path.lower().split("/")[:-1]) for path in paths}
    pictures = [path for path in paths if not folders[path] & _ANNOTATION_FOLDERS]
    named = pictures and all(folders[path] & _PICTURE_FOLDERS for path in pictures)
    return pictures if named else paths
