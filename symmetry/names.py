"""The names that columns go by. They are compared without case, punctuation or units."""

import re
from functools import lru_cache

_UNITS = {"angstrom", "angstroms", "ang", "bohr", "nm", "ev", "hartree", "kcal", "debye", "au"}
_QUALIFIERS = {"atom", "atomic", "cartesian", "cart", "site", "node", "3d", "the"}
_QUALIFIERS |= {"train", "val", "valid", "validation", "test"}

POSITIONS = {
    *("pos", "position", "positions", "coord", "coords", "coordinate", "coordinates", "r", "xyz"),
    *("points", "pts", "pointcloud", "pointclouds", "cloud", "vertices", "verts", "geometry"),
    *(
        "crd",
        "vert",
        "conformation",
        "conformations",
        "conformer",
        "conformers",
        "atxyz",
        "xyzcoords",
    ),
}
# With a further word, as in pos_relaxed, these still name positions.
PLACES = {"pos", "position", "positions", "coords", "coordinates", "xyz", "points", "vertices"}
FRACTIONAL = {"frac", "fractional", "scaled", "reduced", "fract"}
# The element that `symaudit repose` records of each row. It is no data, and stays as it is.
APPLIED_POSE = re.compile(r"applied_pose(_\d+)?")
# These mark the places that hold an atom or a point, where rows are padded.
PRESENCE = {"mask", "atommask", "nodemask", "pointmask"}
# These say nothing of the content, so the values must settle it.
VAGUE = {"input", "inputs", "data", "x", "pc", "pcd", "sample", "samples", "array", "arr0", "npy"}
SPECIES = {
    *("atomicnumbers", "atomicnumber", "atomnumbers", "atomicnums", "numbers", "z", "atnum"),
    *("nuclearcharges", "speciesatsites", "atomicsymbols", "atomsymbols", "chemicalsymbols"),
    *("symbols", "symbol", "atoms", "atom", "element", "elementsymbols", "atomicz", "atomz"),
    *("nuclearcharge", "atomicnum", "atomicno", "atomnums", "atnums", "zs", "atomicsymbol"),
}
# These may be the distinct elements, partial charges or tokens instead.
MAYBE_SPECIES = {
    *("elements", "species", "atomtypes", "atomtype", "types", "inputids", "charges"),
    *("atomicspecies", "atomspecies", "atomnames", "elems", "nodetypes"),
}
ATOM_COUNTS = {"numatoms", "natoms", "nsites", "atomcount", "numpoints", "npoints", "n", "length"}
CELLS = {
    *("cell", "cells", "lattice", "latticevectors", "latticematrix", "unitcell", "cellvectors"),
    *("box", "boxvectors", "cellpar", "cellparameters", "cellparams", "latticeparameters"),
    *("latticeparams", "celllengths", "latticelengths", "lengths"),
}
CELL_ANGLES = {"angles", "cellangles", "latticeangles"}
PERIODICITY = {"pbc", "dimensiontypes", "periodic"}
STRUCTURE_WORDS = {
    *("cif", "cifs", "cifstr", "sdf", "molblock", "molfile", "mol", "xyz", "extxyz"),
    *("structure", "crystal", "pdb", "mmcif", "poscar"),
}
IMAGES = {"image", "images", "img", "imgs", "pixels", "pixelvalues", "picture", "photo"}
IMAGES |= {"jpg", "jpeg", "png", "webp"}
VOLUMES = {"volume", "volumes", "voxel", "voxels", "voxelgrid", "occupancygrid", "scan", "scans"}
VOLUME = "volume"
# What a volume shows, where a case has several.
SCANS = {
    *("image", "images", "img", "imaging", "raw", "vol", "nifti", "ct", "mr", "mri", "pet", "suv"),
    *("t1", "t1w", "t1c", "t1ce", "t1gd", "t1n", "t2", "t2w", "t2f", "flair", "adc", "dwi", "bold"),
}
MASKS = {
    *("mask", "masks", "msk", "label", "labels", "seg", "segs", "segmentation", "segmentations"),
    *("dseg", "gt", "groundtruth", "truth", "annotation", "annotations"),
}
# Per-point triples that are not places.
NOT_POSITIONS = {
    *("frc", "bbox", "lbl"),
    *("f", "force", "forces", "gradient", "gradients", "grad", "velocity", "velocities", "vel"),
    *("v", "momenta", "normal", "normals", "color", "colors", "colour", "rgb", "stress", "dipole"),
    *("dipoles", "magmom", "magmoms", "displacement", "displacements", "edge", "faces", "attr"),
    *("feat", "features", "embedding", "noise", "virial", "cell", "lattice", "y", "mask", "std"),
}


@lru_cache(maxsize=8192)
def words(name: str) -> tuple[str, ...]:
    """'Coords (Å)' and 'frame.coordsAngstrom' both give ('coords',)."""
    bare = re.sub(r"\s*[(\[][^()\[\]]*[)\]]\s*$", "", name) or name
    if re.fullmatch(r"(\w+\.)+[A-Za-z]\w*", bare) and not bare.endswith("lattice.matrix"):
        head, _, last = bare.rpartition(".")
        bare = bare if _is_compound(head, last) else last
    found = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", bare).lower())
    while len(found) > 1 and found[-1] in _UNITS:
        found.pop()
    return tuple(found)


@lru_cache(maxsize=8192)
def key(name: str) -> str:
    return "".join(words(name))


@lru_cache(maxsize=8192)
def core(name: str) -> str:
    """The key without words that only say whose it is, as in `cartesian_site_positions`."""
    return "".join(word for word in words(name) if word not in _QUALIFIERS) or key(name)


def is_fractional(name: str) -> bool:
    return bool(FRACTIONAL.intersection(words(name))) or name.endswith("sites.abc")


def _is_compound(head: str, last: str) -> bool:
    """Whether a dot joins two words of one name, as R writes them, or a component to its vector."""
    joined = (head + last).replace(".", "").lower()
    return last.lower() in ("x", "y", "z", "id", "index") or joined in SPECIES | CELLS | ATOM_COUNTS


def of_items(count: int) -> list[str]:
    """For a row that is a tuple. By torch's custom, the input comes first and the label last."""
    return ["data", *(f"item{place}" for place in range(1, count - 1)), "label"][:count]
