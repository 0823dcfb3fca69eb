"""The ways in which a field takes a turn, and what its name says of that."""

import re
from enum import StrEnum
from functools import lru_cache

from .. import names
from ..errors import unknown_name


class FieldKind(StrEnum):
    POSITIONS = "positions"
    FRACTIONAL = "fractional"
    CELL = "cell"
    IMAGE = "image"
    VOLUME = names.VOLUME
    MASK = "mask"
    SIZE = "size"
    VECTOR = "vector"
    PSEUDOVECTOR = "pseudovector"
    TENSOR = "tensor"
    ATOM_VECTOR = "atom-vector"
    ATOM_PSEUDOVECTOR = "atom-pseudovector"
    ATOM_TENSOR = "atom-tensor"
    ATOM_SCALAR = "atom-scalar"
    ATOM_INDEX = "atom-index"
    FACES = "faces"
    HESSIAN = "hessian"
    SCALAR = "scalar"
    # A report gives these to what it cannot vouch for. A row with such a field is refused.
    UNKNOWN = "unknown"
    UNTURNABLE = "unturnable"


REFUSED = frozenset({FieldKind.UNKNOWN, FieldKind.UNTURNABLE})
USABLE = tuple(kind.value for kind in FieldKind if kind not in REFUSED)
GRIDS = frozenset({FieldKind.IMAGE, FieldKind.VOLUME, FieldKind.MASK})
PER_ATOM = {
    FieldKind.VECTOR: FieldKind.ATOM_VECTOR,
    FieldKind.PSEUDOVECTOR: FieldKind.ATOM_PSEUDOVECTOR,
    FieldKind.TENSOR: FieldKind.ATOM_TENSOR,
}
# No turn or mirror changes these, though a reordering may.
UNTURNED = frozenset(
    {FieldKind.SCALAR, FieldKind.ATOM_SCALAR, FieldKind.ATOM_INDEX, FieldKind.FRACTIONAL}
)

# In order: an angular momentum is no plain momentum.
_KIND_BY_WORD = {
    FieldKind.ATOM_VECTOR: {
        *("frc", "force", "gradient", "grad", "velocities", "vel", "momenta", "normals"),
    },
    FieldKind.PSEUDOVECTOR: {"torque", "angular", "magnetic", "magnetization", "magmom"},
    FieldKind.VECTOR: {
        *("dipole", "velocity", "momentum", "polarization", "acceleration", "displacement"),
        *("normal", "efield"),
    },
    FieldKind.TENSOR: {
        *("stress", "stresses", "virial", "polarizability", "polarisability", "quadrupole"),
        *("dielectric", "shielding", "bec", "born", "inertia"),
    },
}
_VECTOR_NAMES = {"electricfield", "edgevec", "edgevector", "edgevectors", "distancevec"}
_NOT_COMPONENTS = {"norm", "magnitude", "eigenvalue", "principal", "error", "std", "weight"}
_NOT_COMPONENTS |= {"mask", "rms", "max", "constant", "diagonal", "mode", "derivative"}
# Plain numbers, of which a row may well have one for each atom.
_NUMBER_WORDS = {
    *("charge", "mass", "masses", "tag", "fixed", "type", "number", "species", "element", "label"),
    *("radius", "radii", "occupancy", "occu", "population", "energy", "bfactor", "plddt", "mask"),
    *("color", "colour", "rgb", "rgba", "intensity", "seg", "segmentation", "batch", "id", "idx"),
    *("index", "indice", "count", "weight", "norm", "magnitude", "score", "class", "category"),
    *("logit", "probability", "onehot", "embedding", "token", "mulliken", "hirshfeld", "symbol"),
}
# Plain numbers that go with the row, its edges or its axes.
_ROW_WORDS = {
    *("frequency", "freq", "ratio", "composition", "eigenvalue", "principal", "constant", "angle"),
    *("length", "kpoint", "kpt", "ibzkpt", "miller", "fingerprint", "spectrum", "homo", "lumo"),
    *("gap", "orbital", "natom", "ptr", "jimage", "edge", "bond", "image", "split", "time"),
    *("temperature", "distance"),
}
_ROW_NAMES = {"celloffsets", "unitshifts", "cellshifts", "abc", "supercell", "cellpar", "kpoints"}
_ROW_NAMES |= {"conformerweights"} | names.PERIODICITY | names.ATOM_COUNTS
# One of these undoes them, as in "bond_vectors" and "center_of_charge".
_DIRECTED = {
    *("vector", "vec", "direction", "dir", "flux", "current", "center", "centre", "field", "axis"),
    *("moment", "tensor", "derivative", "gradient", "matrix", "position"),
}
_INDEX_NAMES = {"edgeindex", "bondindex", "senders", "receivers", "idxi", "idxj"}
_DRAWN_WORDS = {
    *("bbox", "bboxes", "box", "boxes", "keypoint", "landmark", "polygon", "contour", "point"),
    *("joint", "quad", "obb", "rle", "centroid", "center", "centre", "coord", "coordinate"),
    *("xmin", "xmax", "ymin", "ymax", "xyxy", "xywh", "flow"),
}
_DRAWN_NAMES = {"x1", "x2", "y1", "y2", "cx", "cy"}


def field_kind(text: str) -> FieldKind:
    """As a user spells it. A class, like any scalar, is left alone."""
    spelled = re.sub(r"[\s_]", "-", str(text).strip().lower())
    if spelled == "class":
        return FieldKind.SCALAR
    if spelled not in {*FieldKind}:
        raise unknown_name("field kind", str(text), USABLE)
    return FieldKind(spelled)


@lru_cache(maxsize=8192)
def stems(name: str) -> frozenset[str]:
    """The words of a name, each also in the singular."""
    words = names.words(name)
    return frozenset({*words, *(re.sub("ies$", "y", word).removesuffix("s") for word in words)})


@lru_cache(maxsize=8192)
def kinds_by_name(name: str) -> tuple[FieldKind, ...]:
    """What a label of this name may be. Its shape must settle it."""
    is_deeper = "gradient" in stems(name) and stems(name) & {
        "field",
        "efield",
        "dipole",
        "velocity",
    }
    if stems(name) & _NOT_COMPONENTS or is_deeper:
        return ()
    if names.core(name) == "f":
        return (FieldKind.ATOM_VECTOR,)
    if names.key(name) in _VECTOR_NAMES:
        return (FieldKind.VECTOR,)
    return tuple(kind for kind, known in _KIND_BY_WORD.items() if stems(name) & known)


def is_voigt(name: str) -> bool:
    """Six numbers are in Voigt's order only by the convention for stress."""
    return any(word in names.key(name) for word in ("stress", "virial", "voigt"))


@lru_cache(maxsize=8192)
def names_atom_scalars(name: str) -> bool:
    return bool(stems(name) & _NUMBER_WORDS) or names.key(name) in names.SPECIES | {"aatype"}


@lru_cache(maxsize=8192)
def names_row_scalars(name: str) -> bool:
    return bool(stems(name) & _ROW_WORDS) or names.key(name) in _ROW_NAMES


@lru_cache(maxsize=8192)
def names_scalars(name: str) -> bool:
    is_directed = stems(name) & _DIRECTED and not stems(name) & {"id", "principal", "embedding"}
    return (names_atom_scalars(name) or names_row_scalars(name)) and not is_directed


def names_atom_indices(name: str) -> bool:
    return names.key(name) in _INDEX_NAMES


def names_a_drawing(name: str) -> bool:
    """Whether it names places on an image, such as boxes."""
    return bool(stems(name) & _DRAWN_WORDS) or names.key(name) in _DRAWN_NAMES
