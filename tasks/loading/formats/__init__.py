"""The table of file formats. A reader is imported only when a file of its format is read."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Literal

from ..records import Record

if TYPE_CHECKING:
    from .piece import Piece

# A reader yields one of these per row without parsing it, so counting rows is cheap. It may be
# called only until the reader is asked for the next.
Pending = Callable[[], Record]

COMPRESSIONS = {"gz": "gzip", "bz2": "bz2", "xz": "lzma"}


@dataclass(frozen=True, eq=False)
class Format:
    """access: what part of a file can be read alone.

    any: any row. lines: any run of lines. head: the start. whole: nothing. single: nothing, and a
    file is one row. classes: whether subfolders name classes.
    """

    name: str
    suffixes: tuple[str, ...]
    reader: str
    access: Literal["any", "lines", "head", "whole", "single"]
    classes: bool = True

    def records(self, piece: Piece) -> Iterator[Pending]:
        module, function = self.reader.split(".")
        return getattr(import_module(f".{module}", __name__), function)(piece)


_IMAGES = ("png", "jpg", "jpeg", "bmp", "gif", "tif", "tiff", "webp", "ppm", "pgm", "avif")
PARQUET = Format("Parquet", ("parquet", "pq"), "arrow.parquet_rows", "any", classes=False)
IMAGE = Format("image", _IMAGES, "pictures.image", "single")
ZIP = Format("zip", ("zip",), "", "whole")
CSV = Format("CSV", ("csv", "tsv"), "delimited.rows", "head", classes=False)
JSON_LINES = Format("JSON Lines", ("jsonl", "ndjson"), "objects.rows", "lines", classes=False)
JSON = Format("JSON", ("json",), "objects.rows", "head", classes=False)

# In order of preference, for a dataset that has as many files of one format as of another.
FORMATS = (
    PARQUET,
    Format("Arrow", ("arrow", "feather"), "arrow.batches", "head", classes=False),
    Format("XYZ", ("xyz", "extxyz"), "xyz.frames", "head"),
    Format("SDF", ("sdf", "mol"), "structures.sdf", "head"),
    Format("CIF", ("cif",), "structures.cif", "head"),
    Format("ASE database", ("db",), "atoms.database", "whole"),
    Format("ASE trajectory", ("traj",), "atoms.trajectory", "whole"),
    Format("HDF5", ("h5", "hdf5"), "arrays.hdf5", "whole"),
    Format("NumPy", ("npz", "npy"), "arrays.numpy", "whole"),
    Format("mesh", ("ply", "off", "obj", "stl"), "meshes.mesh", "single"),
    Format("PCD", ("pcd",), "meshes.pcd", "single"),
    IMAGE,
    Format("WebDataset", ("tar",), "pictures.web_dataset", "head", classes=False),
    ZIP,
    JSON_LINES,
    CSV,
    JSON,
)
_BY_SUFFIX = {suffix: known for known in FORMATS for suffix in known.suffixes}


def suffixes(path: str) -> tuple[str, str | None]:
    """The suffix that tells the format, and the compression's if there is one."""
    parts = ["", "", *path.rpartition("/")[2].lower().split(".")[1:]]
    return (parts[-2], parts[-1]) if parts[-1] in COMPRESSIONS else (parts[-1], None)


def format_of(path: str) -> Format | None:
    return _BY_SUFFIX.get(suffixes(path)[0])
