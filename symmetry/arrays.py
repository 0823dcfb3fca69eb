"""The three tests on plain arrays."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from .audits.global_ import per_class, run_global
from .audits.local import run_local
from .audits.task import run_task
from .errors import InputError
from .groups.base import MatrixGroup
from .kinds import KINDS
from .kinds.rows import Arrays
from .learning.targets import MAX_CLASSES
from .options import Options
from .results import GlobalResult, LocalResult, TaskResult
from .sample import Label, Sample


def global_test(
    data: Any,
    *,
    species: Any = None,
    cell: Any = None,
    pbc: Any = None,
    units: Any = None,
    classes: Any = None,
    group: str | MatrixGroup | None = None,
    seed: int = 0,
    effort: str = "standard",
    device: str | None = None,
    origin: str = "centroid",
    ordered: bool = False,
    protocol: str = "paired",
    scorer: str = "default",
) -> GlobalResult:
    """Test whether rows can be told from randomly transformed copies of themselves.

    Args:
        data: One (points, 3) array per row; or one (height, width[, channels]) image per row;
            or a (rows, dimension) array of vectors. Padding of the points is dropped.
        species: Per row, the atomic number or symbol of each point.
        cell: Per row, a 3 x 3 array with one lattice vector per line.
        pbc: Per row, which lattice vectors are periodic. By default all that are not zero.
        units: Per row, a value shared by rows that are not independent. By default near-copies.
        classes: Per row, a class, to get `per_class` figures.
        group: A name such as "so3", "c4" or "permutation", or a `MatrixGroup`. By default so3
            for points and c4 for images.
        seed: On one machine's CPU, the same seed gives the same result.
        effort: "quick", "standard" or "thorough".
        device: By default CUDA if present.
        origin: "centroid" centres each cloud; "stored" also tests its offset.
        ordered: Let the scorer see the order of the points.
        protocol: "paired", or the "paper"'s split into a stored and a transformed half.
        scorer: "default", or a "transformer" for clouds.
    """
    sample, _ = _sample(data, species, cell, pbc, units, group)
    if classes is not None:
        sample = replace(sample, labels=(Label.from_rows("class", "class", _plain(classes)),))
    options = Options(
        group=group,
        seed=seed,
        effort=effort,
        device=device,
        origin=origin,
        ordered=ordered,
        protocol=protocol,
        scorer=scorer,
    )
    result = run_global(sample, options)
    by_class = [found for label in sample.labels for found in per_class(result.rows, label)]
    return replace(result, per_class=by_class)


def local_test(
    data: Any,
    *,
    species: Any = None,
    cell: Any = None,
    pbc: Any = None,
    units: Any = None,
    group: str | MatrixGroup | None = None,
    seed: int = 0,
    effort: str = "standard",
    device: str | None = None,
) -> list[LocalResult]:
    """Run the global test on patches of several sizes, the smallest first.

    The arguments are those of `global_test`.
    """
    options = Options(group=group, seed=seed, effort=effort, device=device)
    return run_local(_sample(data, species, cell, pbc, units, group)[0], options)


def task_test(
    data: Any,
    labels: Any,
    *,
    kind: str | None = None,
    species: Any = None,
    cell: Any = None,
    pbc: Any = None,
    units: Any = None,
    group: str | MatrixGroup | None = None,
    seed: int = 0,
    device: str | None = None,
) -> TaskResult:
    """Test whether the pose alone helps to predict `labels`, which has one value per row.

    `kind` is class, scalar, vector, pseudovector, tensor or atom-vector. Left out, text, booleans
    and up to 100 distinct integers are classes, and other single numbers are scalars. An array
    per row needs it: its shape cannot tell whether it turns with the row. The other arguments
    are those of `global_test`.
    """
    labels = _plain(labels)
    per_atom = labels if kind == "atom-vector" else None
    sample, per_atom = _sample(data, species, cell, pbc, units, group, per_atom)
    labels = labels if per_atom is None else per_atom
    label = Label.from_rows("label", kind or _evident_kind(labels), labels)
    sample = replace(sample, labels=(label,))
    return run_task(sample, label, Options(group=group, seed=seed, device=device))


def _plain(values: Any) -> Any:
    """Tensors, and lists of them, as NumPy arrays."""
    if isinstance(values, torch.Tensor):
        values = values.detach().cpu()
        return (values.float() if values.dtype == torch.bfloat16 else values).numpy()
    if hasattr(values, "isna") and values.ndim == 1:  # pandas has its own marks for "missing"
        values = [None if missing else x for x, missing in zip(values, values.isna(), strict=True)]
    if values is None or isinstance(values, np.ndarray | bool):
        return values
    return [_plain(value) if isinstance(value, torch.Tensor) else value for value in values]


def _evident_kind(labels: Sequence[Any]) -> str:
    if any(np.size(value) > 1 for value in labels):
        raise InputError(
            "Each label is an array; give kind= as scalar, vector, pseudovector, tensor or "
            "atom-vector."
        )
    values = np.asarray([value for value in labels if value is not None])
    many = values.dtype.kind in "iu" and len(np.unique(values)) > MAX_CLASSES
    return "scalar" if values.dtype.kind == "f" or many else "class"


def _sample(
    data: Any, species: Any, cell: Any, pbc: Any, units: Any, group: Any, atom_vectors: Any = None
) -> tuple[Sample, Any]:
    """The sample, and the vectors of the atoms that it keeps."""
    given = Arrays(_plain(data), group, _plain(species), _plain(cell), _plain(pbc), atom_vectors)
    if not len(given.data):
        raise InputError("There are no rows; give one array per row.")
    # The first kind takes any arrays, so it is asked last.
    rows, atom_vectors = next(filter(None, (kind.rows.from_arrays(given) for kind in KINDS[::-1])))
    return Sample(rows, units=None if units is None else np.asarray(_plain(units))), atom_vectors
