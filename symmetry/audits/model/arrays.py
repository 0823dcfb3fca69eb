"""The test of a model on plain arrays, dicts or ASE's `Atoms`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...arrays import as_plain, evident_kind
from ...columns import unit_ids
from ...errors import InputError
from ...groups.base import MatrixGroup
from ...kinds.model_inputs import ModelInputs, inputs_from
from ...kinds.rows import Arrays
from ...posing.atoms import reads_as_atoms
from ...sample import Label, Sample
from ...spoiled import skip_spoiled
from .calling import caller_for, is_calculator
from .options import BATCH_ROWS, ModelOptions
from .results import ModelResult
from .testing import run_model_test


def model_test(
    model: Any,
    rows: Any,
    labels: Any = None,
    *,
    kind: str | None = None,
    species: Any = None,
    cell: Any = None,
    pbc: Any = None,
    units: Any = None,
    group: str | MatrixGroup | None = None,
    seed: int = 0,
    batch_size: int = BATCH_ROWS,
) -> ModelResult:
    """Test whether a trained model depends on the pose of its rows, and what that costs.

    Args:
        model: An ASE calculator, or a function from a list of rows to one output per row. A row is
            {"positions", "species", "cell"}, with "pbc" if the cell is not None, or {"image"}, or
            {"volume"}, in NumPy. An output is a number, an array or tensor, a class, the logits or
            probabilities of all classes, or a dict with "energy", "forces" or "stress".
        rows: One (points, 3) array, image or volume per row; or such dicts; or ASE's `Atoms`.
        labels: Per row, what the model should predict. Without them there are no scores.
        kind: How the output and the labels turn: class, scalar, vector, pseudovector, tensor or
            atom-vector. It is needed where their shape does not tell, as for three numbers.
        species: Per row, the atomic number or symbol of each point.
        cell: Per row, a 3 x 3 array with one lattice vector per line.
        pbc: Per row, which lattice vectors are periodic. By default all that are not zero.
        units: Per row, a value shared by rows that are not independent, for the cost's interval.
        group: By default so3 for points, c4 for images and cube for volumes.
        seed: Draws the poses.
        batch_size: The most rows in one call of the model. Large rows come in smaller batches.
    """
    options = ModelOptions(kind=kind, group=group, seed=seed, batch_rows=batch_size)
    rows, labels = as_plain([rows] if reads_as_atoms(rows) else rows), as_plain(labels)
    if rows is None or not len(rows):
        raise InputError("There are no rows; give one array, dict or Atoms per row.")
    if labels is not None and len(labels) != len(rows):
        raise InputError(f"There are {len(labels):,} labels for {len(rows):,} rows.")
    if labels is not None and kind is None:
        options = replace(options, kind=_kind_of(labels, model))
    structures = rows if all(map(reads_as_atoms, rows)) else None
    given = Arrays(
        rows if structures is None else list(map(_record, structures)),
        group.lower() if isinstance(group, str) else group,
        as_plain(species),
        as_plain(cell),
        as_plain(pbc),
        labels if options.kind == "atom-vector" else None,
    )
    sample, numbers, skipped = skip_spoiled(
        _sample(*inputs_from(given), labels, options.kind, units), range(len(rows))
    )
    caller = caller_for(
        model,
        [f"row {number}" for number in numbers],
        options.kind,
        structures and [structures[number] for number in numbers],
    )
    result = run_model_test(caller, sample, options, numbers.tolist())
    return replace(result, warnings=[*skipped, *result.warnings])


def _sample(
    inputs: ModelInputs, unpadded: Any, labels: Any, kind: str | None, units: Any
) -> Sample:
    ids = None if units is None else unit_ids(as_plain(units))
    if labels is None or kind is None:
        return Sample(inputs, units=ids)
    label = Label.from_rows("label", kind, labels if unpadded is None else unpadded)
    return Sample(inputs, (label,), ids)


def _record(atoms: Any) -> dict[str, Any]:
    if atoms.get_initial_magnetic_moments().ndim > 1:
        raise InputError("The atoms have magnetic moments with a direction; remove those.")
    cell = atoms.cell.array
    return {"positions": atoms.positions, "species": atoms.numbers, "cell": cell, "pbc": atoms.pbc}


def _kind_of(labels: Sequence[Any], model: Any) -> str:
    """A calculator's properties differ in shape, unless a row has three atoms."""
    if not is_calculator(model):
        return evident_kind(labels)
    shapes = [np.shape(label) for label in labels]
    if all(np.prod(shape) == 1 for shape in shapes):
        return "scalar"
    if set(shapes) == {(6,)}:
        return "tensor"
    is_per_atom = all(len(shape) == 2 for shape in shapes) and set(shapes) != {(3, 3)}
    return "atom-vector" if is_per_atom else evident_kind(labels)
