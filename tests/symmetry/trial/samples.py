"""Small made-up samples, moved by NumPy and SciPy so that no test trusts our own groups."""

import numpy as np

from symaudit.symmetry.kinds.clouds.data import Clouds
from symaudit.symmetry.kinds.images.data import Images
from symaudit.symmetry.sample import Label, Sample

ROWS = 60


def clouds(data_kind, kind, *, matrix=None, rows=ROWS):
    """The same rows each time, all under `matrix` if given. Their label is noise."""
    rng, matrix = np.random.default_rng(0), np.eye(3) if matrix is None else matrix
    sizes = rng.integers(*((30, 45) if data_kind == "point-cloud" else (3, 9)), rows)
    positions = [rng.normal(size=(size, 3)) @ matrix.T for size in sizes]
    species = [rng.choice([1, 6, 7, 8, 9, 16], size) for size in sizes]
    cell = (4 * np.eye(3) + 0.3 * rng.normal(size=(rows, 3, 3))) @ matrix.T
    data = Clouds.from_rows(
        positions,
        species=None if data_kind == "point-cloud" else species,
        cell=cell if data_kind == "periodic" else None,
    )
    if kind == "class":
        values = np.arange(rows) % 3
    elif kind == "atom-vector":
        values = [rng.normal(size=(size, 3)) for size in sizes]
    else:
        values = rng.normal(size=(rows, {"scalar": 2, "tensor": 9}.get(kind, 3)))
    return sample_of(data, kind, values)


def images(side, kind, *, move=lambda image: image):
    rng = np.random.default_rng(0)
    data = Images.from_rows(map(move, rng.normal(size=(ROWS, side, side, 3))))
    values = np.arange(ROWS) % 3 if kind == "class" else rng.normal(size=(ROWS, 2))
    return sample_of(data, kind, values)


def sample_of(data, kind, values, units=None):
    units = np.arange(len(data)) if units is None else units
    return Sample(data, (Label.from_rows("y", kind, values),), units)


def moved_label(kind, values, matrix):
    if kind in ("class", "scalar"):
        return values
    if kind == "tensor":
        return (matrix @ values.reshape(-1, 3, 3) @ matrix.T).reshape(-1, 9)
    return values @ matrix.T * (np.linalg.det(matrix) if kind == "pseudovector" else 1)
