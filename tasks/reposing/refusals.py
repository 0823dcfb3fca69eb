"""Columns that look plain but would be false in a new pose, and the line that refuses one."""

import re
import shlex
from collections.abc import Mapping

from ...symmetry.errors import InputError, cut_short
from ...symmetry.posing.field_kinds import kinds_by_name, stems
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
_INDEX_WORDS = {"index", "indice", "idx", "neighbour", "neighbor", "pair", "connectivity"}
_LINK_WORDS = {"bond", "edge", "angle", "torsion", "dihedral", "ring"}


def doubt_of_numbers(name: str, columns: Mapping[str, Column], has_grid: bool) -> str:
    """Why a turn would not leave them true, if their name says so."""
    if _is_component(name, columns):
        return "looks like a component of a vector or tensor, whose others are missing"
    if {*names.words(name)} & (_POSE_WORDS | _POSE_WORDS_OF_GRIDS if has_grid else _POSE_WORDS):
        return "seems to state the pose, and would be false in another"
    return ""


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
