"""Columns that look plain but would be false in a new pose, and the line that refuses one."""

import re
import shlex
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ...symmetry.errors import InputError, cut_short
from ...symmetry.posing.field_kinds import kinds_by_name, names_a_drawing, stems
from ...symmetry.posing.points import has_normals
from ..loading.errors import listed
from ..loading.records import Column, names

_COMPONENT = re.compile(r"(.+ )[xyz]{1,2}|(f|v|p|mu|dipole|force|stress)[xyz]{1,2}")
_POSE_WORDS = {
    "rotation",
    "orientation",
    "yaw",
    "azimuth",
    "heading",
    "quaternion",
    "quat",
    "euler",
}
# A molecule's angles lie between its bonds, and a ligand's poses are numbered.
_POSE_WORDS_OF_GRIDS = {"angle", "pose", "affine"}
_PLACES_ON_GRIDS = {"left", "top", "right", "bottom", "encodedpixels"}
# The names within JSON, a printed dict or XML, each with what follows it.
_INNER_NAME = re.compile(r"""["'](\w+)["']\s*:\s*(\[?)[\s\[{]*[-\d"']|<(\w+)>\s*-?\d""")
_DRAWING = "holds places on the image, such as boxes, which cannot be turned"
_INDEX_WORDS = {"index", "indice", "idx", "neighbour", "neighbor", "pair", "connectivity"}
_LINK_WORDS = {"bond", "edge", "angle", "torsion", "dihedral", "ring"}


def doubt_of_numbers(name: str, columns: Mapping[str, Column], has_grid: bool) -> str:
    """Why a turn would not leave them true, if their name says so."""
    if _is_component(name, columns):
        return "looks like a component of a vector or tensor, whose others are missing"
    if {*names.words(name)} & (_POSE_WORDS | _POSE_WORDS_OF_GRIDS if has_grid else _POSE_WORDS):
        return "seems to state the pose, and would be false in another"
    return _DRAWING if has_grid and names.key(name) in _PLACES_ON_GRIDS else ""


def doubt_of_text(name: str, values: Sequence[Any], has_grid: bool) -> str:
    """The same for a text, which may be a whole record of annotations."""
    if has_grid and names.key(name) in _PLACES_ON_GRIDS:
        return _DRAWING
    for text in (value for value in values if isinstance(value, str)):
        for key, bracket, tag in _INNER_NAME.findall(text):
            if has_grid and (names_a_drawing(key or tag) or (bracket and key == "segmentation")):
                return _DRAWING
            if bracket and (kinds_by_name(key) or names.core(key) in names.POSITIONS):
                return f"holds {cut_short(key)!r} within its text, where it cannot be turned"
    return ""


def check_wide_points(name: str, values: Sequence[Any]) -> None:
    """Unit normals after x, y and z are turned, and colours are never negative."""
    for points in (v for v in values if isinstance(v, np.ndarray) and v.dtype.kind == "f"):
        if points.ndim == 2 and len(points) != 3:
            rest = points[:, 6 if has_normals(points) else 3 :]
            if (rest < 0).any(0).sum() >= 3:
                told = shlex.quote(f"{listed([name])}:positions")
                raise InputError(
                    f"The column {cut_short(name)!r} has {points.shape[1]} values for each point, "
                    "of which more than x, y and z may turn. Put those into a column of their "
                    f"own, or, if they hold in any pose, give --label {told}."
                )


def may_number_atoms(name: str, axes: int) -> bool:
    """For lists of whole numbers, which a reordering would have to renumber."""
    return bool(stems(name) & (_INDEX_WORDS | _LINK_WORDS if axes > 1 else _INDEX_WORDS))


def _is_component(name: str, columns: Mapping[str, Column]) -> bool:
    if names.key(name) in ("x", "y"):  # either alone is a feature or a target
        return {"x", "y"} <= {names.key(n) for n, each in columns.items() if each.kind == "number"}
    # Y is also yttrium, and Z the atomic number.
    is_chemical = name.endswith(("Y", "Z")) and f"{name[:-1]}X" not in columns
    if (is_chemical and not kinds_by_name(name)) or names.key(name) in names.SPECIES:
        return False
    return bool(_COMPONENT.fullmatch(" ".join(names.words(name))))


def refusal(name: str, reason: str, kinds: str = "") -> InputError:
    """reason: completes "The column 'a'". kinds: those that it may have."""

    def option(flag: str, suffix: str = "") -> str:
        return f"{flag} {shlex.quote(listed([name]) + suffix)}"

    tell = (
        f"Say how it moves with {option('--label', ':KIND')} ({kinds}), leave" if kinds else "Leave"
    )
    return InputError(
        f"The column {cut_short(name)!r} {reason}. {tell} it out with {option('--drop')}, or, if "
        f"it holds in any pose, keep it with {option('--label', ':scalar')}."
    )
