"""ASE's `Atoms` as named values: its arrays, cell and info, stored results, and constraints."""

import copy
import sys
from collections.abc import Mapping
from importlib import import_module
from typing import Any

import numpy as np

from ..errors import InputError

# These hold atoms, distances or fractions of the cell, and so mean the same in any pose.
_POSE_FREE = {
    *("FixAtoms", "FixCom", "FixSubsetCom", "FixBondLengths", "FixLinearTriatomic", "FixScaled"),
    *("FixInternals", "ExternalForce"),
}
_DIRECTED = {"FixedLine", "FixedPlane"}
# Extra fields, named so that they move as they should. The first tells of a reordering.
_FORMER_PLACES, _DIRECTION, _CORNER = "atom_ids", "normal", "cell_displacement"


def is_atoms(value: Any) -> bool:
    return "ase.atoms" in sys.modules and isinstance(value, sys.modules["ase.atoms"].Atoms)


def reads_as_atoms(value: Any) -> bool:
    """Also another library's imitation, which can be read but not rebuilt."""
    return hasattr(value, "get_atomic_numbers")


def parts_of(atoms: Any) -> dict[str, Any]:
    parts = {**atoms.arrays, "cell": atoms.cell.array, "info": atoms.info}
    parts |= {"calc": _stored_results(atoms), _CORNER: atoms.get_celldisp().ravel()}
    if atoms.constraints:
        directions = {
            f"c{number}": {_DIRECTION: constraint.dir}
            for number, constraint in enumerate(atoms.constraints)
            if type(constraint).__name__ in _DIRECTED
        }
        parts["constraints"] = {_FORMER_PLACES: np.arange(len(atoms)), **directions}
    return parts


def with_parts(atoms: Any, parts: Mapping[str, Any]) -> Any:
    made = atoms.copy()
    # Not through the setters, which would let the constraints hold atoms back.
    made.arrays.update({name: parts[name] for name in atoms.arrays if name in parts})
    made.cell = parts.get("cell", atoms.cell.array)
    made.info = dict(parts.get("info", atoms.info))
    if _CORNER in parts:
        made.set_celldisp(parts[_CORNER].reshape(atoms.get_celldisp().shape))
    for number, constraint in enumerate(made.constraints):
        moved = parts["constraints"]
        if _CORNER in parts:
            _turn_constraint(constraint, moved.get(f"c{number}"))
        else:
            _reorder_constraint(constraint, atoms, moved[_FORMER_PLACES])
    made.calc = _calculator(atoms.calc, made, parts["calc"])
    return made


def _stored_results(atoms: Any) -> dict[str, Any]:
    """A calculator may still hold those of another structure."""
    results = getattr(atoms.calc, "results", None)
    return dict(results) if results and not atoms.calc.check_state(atoms) else {}


def _calculator(stored: Any, made: Any, results: Mapping[str, Any]) -> Any:
    if stored is None:
        return None
    single_point = import_module("ase.calculators.singlepoint").SinglePointCalculator
    only_stores = isinstance(stored, single_point)
    if not results:
        return None if only_stores else stored
    calculator = copy.copy(stored) if only_stores else single_point(made)
    calculator.atoms, calculator.results = made.copy(), dict(results)
    return calculator


def _turn_constraint(constraint: Any, moved: Mapping[str, Any] | None) -> None:
    name = type(constraint).__name__
    holds_every_axis = name == "FixCartesian" and len({*constraint.mask}) == 1
    is_bond = name == "Hookean" and hasattr(constraint, "indices")
    if moved:
        constraint.dir = moved[_DIRECTION]
    elif not (name in _POSE_FREE or holds_every_axis or is_bond):
        raise InputError(
            f"The constraint {name} is tied to the axes and cannot be turned. Remove it first, "
            "with `del atoms.constraints`, or state it as a FixedLine or FixedPlane."
        )


def _reorder_constraint(constraint: Any, atoms: Any, former: Any) -> None:
    try:
        constraint.index_shuffle(atoms, former.tolist())
    except NotImplementedError:
        raise InputError(
            f"ASE cannot reorder the constraint {type(constraint).__name__}. Remove it first, "
            "with `del atoms.constraints`."
        ) from None
