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
from .groups import MatrixGroup
from .kinds.clouds.padding import cut, unpadded_sizes
from .options import IMAGE_GROUPS, Options
from .results import GlobalResult, LocalResult, TaskResult
from .sample import Clouds, Images, Label, Sample, Vectors

_MAX_CLASS_NUMBERS = 100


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
            or a (rows, dimension) array of vectors. Zero padding of the points is dropped.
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
    sample = _sample(data, species, cell, pbc, units, group)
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
    return run_local(_sample(data, species, cell, pbc, units, group), options)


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
    sample = _sample(data, species, cell, pbc, units, group)
    if kind == "atom-vector" and (sizes := unpadded_sizes(_plain(data), _plain(species))):
        labels = cut(labels, sizes)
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
    many = values.dtype.kind in "iu" and len(np.unique(values)) > _MAX_CLASS_NUMBERS
    return "scalar" if values.dtype.kind == "f" or many else "class"


def _sample(
    data: Any, species: Any, cell: Any, pbc: Any, units: Any, group: str | MatrixGroup | None
) -> Sample:
    data = _plain(data)
    if not len(data):
        raise InputError("There are no rows; give one array per row.")
    shape = np.shape(data[0])
    rows: Clouds | Images | Vectors
    if len(shape) == 1:
        if any(np.shape(row) != shape for row in data):
            raise InputError("The rows are flat and unequal; reshape each to (points, 3).")
        rows = Vectors(np.asarray(data, np.float64))
    elif group in IMAGE_GROUPS or (group is None and species is None and _is_image(shape)):
        rows = Images.from_rows(_channels_last(np.asarray(image)) for image in data)
    else:
        species = _plain(species)
        if (sizes := unpadded_sizes(data, species)) is not None:
            data, species = cut(data, sizes), None if species is None else cut(species, sizes)
        rows = Clouds.from_rows(data, species=species, cell=_plain(cell), pbc=_plain(pbc))
    return Sample(rows, units=None if units is None else np.asarray(_plain(units)))


def _is_image(shape: tuple[int, ...]) -> bool:
    return len(shape) == 3 or (len(shape) == 2 and min(shape) > 4 and shape[0] <= 8 * shape[1])


def _channels_last(image: np.ndarray) -> np.ndarray:
    channels_first = image.ndim == 3 and image.shape[0] <= 4 < image.shape[2]
    return image.transpose(1, 2, 0) if channels_first else image
