"""The tests of a dataset on plain arrays."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from .audits.global_ import per_class, run_global
from .audits.local import run_local
from .audits.shift.comparison import run_shift
from .audits.shift.results import ShiftResult
from .audits.task import run_task
from .columns import is_absent, source_names, unit_ids, unwrapped
from .errors import InputError
from .groups.base import MatrixGroup
from .kinds import KINDS
from .kinds.rows import Arrays
from .learning.targets import MAX_CLASSES
from .options import Options
from .results import Caveat, GlobalResult, LocalResult, TaskResult
from .sample import Label, Sample
from .spoiled import skip_spoiled
from .torch_state import torch_defaults


@torch_defaults()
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
    by: Any = None,
) -> GlobalResult:
    """Test whether rows can be told from randomly transformed copies of themselves.

    Args:
        data: One (points, 3) array per row; or one (height, width[, channels]) image per row;
            or one (x, y, z) volume per row; or a (rows, dimension) array of vectors. Padding of
            the points is dropped, and a row with a fill value is skipped.
        species: Per row, the atomic number or symbol of each point.
        cell: Per row, a 3 x 3 array with one lattice vector per line.
        pbc: Per row, which lattice vectors are periodic. By default all that are not zero.
        units: Per row, a value shared by rows that are not independent. By default near-copies.
        classes: Per row, a class, to get `per_class` figures.
        group: A name such as "so3", "c4" or "permutation", or a `MatrixGroup`. By default so3
            for points, c4 for images and cube for volumes.
        seed: On one machine's CPU, the same seed gives the same result.
        effort: "quick", "standard" or "thorough".
        device: By default CUDA if present.
        origin: "centroid" centres each cloud; "stored" also tests its offset.
        ordered: Let the scorer see the order of the points.
        protocol: "paired", or the "paper"'s split into a stored and a transformed half.
        scorer: "default", or a "transformer" for clouds.
        by: Per row, its source, such as a lab or subset, to get the figures of each in `by`.
    """
    given = _arrays(data, group, species, cell, pbc)
    label = None if classes is None else ("class", "class", as_plain(classes))
    sample, numbers, skipped = usable_sample(given, units, by, label)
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
    rows = replace(result.rows, index=numbers[result.rows.index].tolist())
    return replace(result, rows=rows, per_class=by_class, warnings=[*skipped, *result.warnings])


@torch_defaults()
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
    sample, _, skipped = usable_sample(_arrays(data, group, species, cell, pbc), units)
    for caveat in skipped:  # a list of scales has no place for it
        warnings.warn(caveat.message, stacklevel=3)
    return run_local(sample, options)


@torch_defaults()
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
    origin: str = "centroid",
    effort: str = "standard",
    by: Any = None,
) -> TaskResult:
    """Test whether the pose alone helps to predict `labels`, which has one value per row.

    `kind` is class, scalar, vector, pseudovector, tensor or atom-vector. Left out, text, booleans
    and up to 100 distinct integers are classes, and other single numbers are scalars. An array
    per row needs it: its shape cannot tell whether it turns with the row. The other arguments
    are those of `global_test`.
    """
    labels = as_plain(labels)
    label = ("label", kind or evident_kind(labels), labels)
    sample, _, skipped = usable_sample(_arrays(data, group, species, cell, pbc), units, by, label)
    options = Options(group=group, seed=seed, device=device, origin=origin, effort=effort)
    result = run_task(sample, sample.labels[0], options)
    return replace(result, warnings=[*skipped, *result.warnings])


@torch_defaults()
def shift_test(
    data: Any,
    other: Any,
    *,
    species: Any = None,
    cell: Any = None,
    pbc: Any = None,
    units: Any = None,
    other_species: Any = None,
    other_cell: Any = None,
    other_pbc: Any = None,
    other_units: Any = None,
    group: str | MatrixGroup | None = None,
    seed: int = 0,
    effort: str = "standard",
    device: str | None = None,
    origin: str = "centroid",
) -> ShiftResult:
    """Test whether `other` rows, such as a test split, come in the poses of the training `data`.

    The arguments are those of `global_test`, and the ones named `other_...` go with `other`.
    """
    train, _, skipped = usable_sample(_arrays(data, group, species, cell, pbc), units)
    given = _arrays(other, group, other_species, other_cell, other_pbc)
    met, _, other_skipped = usable_sample(given, other_units)
    options = Options(group=group, seed=seed, effort=effort, device=device, origin=origin)
    return replace(run_shift(train, met, options), warnings=[*skipped, *other_skipped])


def as_plain(values: Any) -> Any:
    """Tensors and pandas' columns and tables as NumPy arrays and lists."""
    if isinstance(values, torch.Tensor):
        values = values.detach().cpu()
        return (values.float() if values.dtype == torch.bfloat16 else values).numpy()
    if values is None or isinstance(values, np.ndarray | bool):
        return values
    if hasattr(values, "isna") and values.ndim == 2:
        return [as_plain(line) for line in values.itertuples(index=False)]
    try:
        return [as_plain(v) if isinstance(v, torch.Tensor) else _or_none(v) for v in values]
    except TypeError:
        raise InputError(f"Give one value per row, not {values!r:.40}.") from None


def _or_none(value: Any) -> Any:
    """pandas has its own marks for "missing", which NumPy cannot read as numbers."""
    is_mark = not isinstance(value, list | np.ndarray | str | float) and is_absent(value)
    return None if is_mark else value


def evident_kind(labels: Sequence[Any]) -> str:
    if any(np.size(value) > 1 for value in labels):
        raise InputError(
            "Each label is an array; give kind= as scalar, vector, pseudovector, tensor or "
            "atom-vector."
        )
    values = np.asarray([value for value in map(unwrapped, labels) if value is not None])
    many = values.dtype.kind in "iu" and len(np.unique(values)) > MAX_CLASSES
    return "scalar" if values.dtype.kind == "f" or many else "class"


def _arrays(data: Any, group: Any, species: Any, cell: Any, pbc: Any) -> Arrays:
    if isinstance(group, MatrixGroup) and group.size == 1:
        raise InputError(f"The group {group.name!r} moves no row; give it two members or more.")
    given = Arrays(as_plain(data), group, as_plain(species), as_plain(cell), as_plain(pbc))
    if not len(given.data):
        raise InputError("There are no rows; give one array per row.")
    return given


def usable_sample(
    given: Arrays, units: Any, by: Any = None, label: tuple[str, str, Any] | None = None
) -> tuple[Sample, NDArray[np.int64], list[Caveat]]:
    """The usable rows, their places in `given`, and a warning of any others.

    `label` is a name, a kind and the values.
    """
    if label and label[1] == "atom-vector":
        given = replace(given, atom_vectors=label[2])
    # The first kind takes any arrays, so it is asked last.
    rows, unpadded = next(filter(None, (kind.rows.from_arrays(given) for kind in KINDS[::-1])))
    if label and unpadded is not None:
        label = (*label[:2], unpadded)
    sample = Sample(
        rows,
        labels=(Label.from_rows(*label),) if label else (),
        units=None if units is None else unit_ids(as_plain(units)),
        sources=None if by is None else source_names(as_plain(by), "by"),
    )
    return skip_spoiled(sample, range(len(sample)))
