"""The second step: a format turns a file into records. A reader is imported when it is needed."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from importlib import import_module
from typing import TYPE_CHECKING, Literal, NamedTuple

from ..containers.compression import COMPRESSIONS
from ..records import Record

if TYPE_CHECKING:
    from .piece import Piece

# A reader yields its rows without parsing them, so that counting is cheap. What it yields may be
# called only until the reader is asked for the next.
Pending = Callable[[], Record]


class Stretch(NamedTuple):
    """Rows that can be read in any order."""

    rows: int
    read: Callable[[int], Record]


@dataclass(frozen=True, eq=False)
class Format:
    """access: what part of a file can be read alone.

    any: any row. lines: any run of lines. head: the start. whole: nothing. single: nothing, and a
    file is one row. holds: `shapes` are always geometry, while a `table` may hold anything, and its
    folders name no classes.
    """

    name: str
    suffixes: tuple[str, ...]
    reader: str
    access: Literal["any", "lines", "head", "whole", "single"]
    holds: Literal["shapes", "pictures", "arrays", "table", "files"] = "shapes"
    needs: str | None = None  # how the paths end of the other files that its reader may ask for
    loses: str = ""  # what such a file may hold that no record has

    def records(self, piece: Piece) -> Iterator[Pending | Stretch]:
        module, function = self.reader.split(".")
        return getattr(import_module(f".{module}", __name__), function)(piece)


_IMAGES = ("jpg", "jpeg", "webp", "avif", "tif", "tiff", "bmp", "ppm", "png", "gif", "pgm")
_VASP = re.compile(r"(?:^|[/_.-])(?:POS|CONT)CAR(?:[-_.\d][^/]*)?$")
_DEEPMD = re.compile(r"(?:^|/)(?:set\.[^/]+/coord\.npy|coord\.raw)(?:\.\w+)?$")

_PER_POINT = "any normals, colours and other values per point"
_ASE = "any constraints, nested data and ids of ASE's own"

PARQUET = Format("Parquet", ("parquet", "pq"), "arrow.parquet_rows", "any", "table")
POSCAR = Format(
    "POSCAR",
    ("vasp", "poscar", "contcar"),
    "atoms.poscar",
    "single",
    needs="POTCAR",
    loses="any constraints and velocities",
)
DEEPMD = Format("DeePMD", (), "deepmd.frames", "whole", "table")
NUMPY = Format("NumPy", ("npz", "npy"), "arrays.numpy", "whole", "arrays")
HDF5 = Format("HDF5", ("h5", "hdf5", "hdf"), "arrays.hdf5", "whole", "arrays")
MESH = Format("mesh", ("ply", "off", "obj", "stl"), "meshes.mesh", "single", loses=_PER_POINT)
IMAGE = Format("image", _IMAGES, "pictures.image", "single", "pictures")
NIFTI = Format("NIfTI", ("nii",), "scans.nifti", "single", "pictures")
TAR = Format("tar", ("tar", "tgz", "tbz", "tbz2", "txz"), "", "head", "files")
ZIP = Format("zip", ("zip",), "", "whole", "files")
CSV = Format("CSV", ("csv", "tsv"), "delimited.rows", "head", "table")
JSON_LINES = Format("JSON Lines", ("jsonl", "ndjson"), "objects.rows", "lines", "table")
JSON = Format("JSON", ("json",), "objects.rows", "head", "table")
TEXT = Format("text", ("txt",), "meshes.text_cloud", "single", "arrays", loses=_PER_POINT)

# In order of preference, for a dataset that has as many files of one format as of another.
FORMATS = (
    PARQUET,
    Format("Arrow", ("arrow", "feather"), "arrow.batches", "head", "table"),
    Format("XYZ", ("xyz", "extxyz"), "xyz.frames", "head"),
    Format(
        "SDF",
        ("sdf", "mol"),
        "structures.sdf",
        "head",
        loses="isotopes and the marks of stereo bonds",
    ),
    Format("CIF", ("cif", "mmcif"), "structures.cif", "head"),
    Format("PDB", ("pdb", "ent", "pdb1"), "proteins.pdb", "single"),
    POSCAR,
    Format("ASE database", ("db",), "atoms.database", "whole", loses=_ASE),
    Format("ASE LMDB", ("aselmdb",), "atoms.key_value_store", "whole", loses=_ASE),
    Format("ASE trajectory", ("traj",), "atoms.trajectory", "whole", loses=_ASE),
    DEEPMD,
    MESH,
    Format(
        "glTF",
        ("glb", "gltf"),
        "scenes.scene",
        "single",
        needs=".bin",
        loses=f"faces, and {_PER_POINT}",
    ),
    Format("PCD", ("pcd",), "meshes.pcd", "single", loses=_PER_POINT),
    Format(
        "point list",
        ("pts", "asc", "xyzn", "xyzrgb"),
        "meshes.text_cloud",
        "single",
        loses=_PER_POINT,
    ),
    NIFTI,
    HDF5,
    NUMPY,
    IMAGE,
    TAR,
    ZIP,
    JSON_LINES,
    CSV,
    JSON,
    TEXT,
)
_BY_SUFFIX = {suffix: known for known in FORMATS for suffix in known.suffixes}

PICKLES = "pickles, which are never loaded; write the rows as Parquet or extended XYZ"
NOT_READ = {
    **dict.fromkeys(("pkl", "pickle", "pt", "pth", "joblib"), PICKLES),
    **dict.fromkeys(("lmdb", "mdb"), f"{PICKLES}, or rename it to .aselmdb if ASE wrote it"),
    **dict.fromkeys(("dcm", "nrrd", "mha", "mhd", "mgz"), "a scan; convert it to NIfTI"),
    **dict.fromkeys(("xlsx", "xls"), "a workbook; save it as CSV"),
    "mat": "MATLAB's arrays; save them as HDF5 or NPZ",
    **dict.fromkeys(("7z", "rar"), "an archive that is not opened; unpack it first"),
}


def suffix_of(path: str) -> str:
    """The one that tells the format, which a compression's may follow."""
    return _suffix(path.rpartition("/")[2].partition(".")[2])


@lru_cache(maxsize=256)
def _suffix(ending: str) -> str:
    parts = ["", *ending.lower().split(".")]
    return parts[-2] if parts[-1] in COMPRESSIONS else parts[-1]


def format_of(path: str) -> Format | None:
    if "coord." in path and _DEEPMD.search(path):
        return DEEPMD
    known = _BY_SUFFIX.get(suffix := suffix_of(path))
    return known or (POSCAR if suffix not in NOT_READ and _VASP.search(path) else None)
