"""Clouds from plain arrays, which are often padded to one length."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..rows import Arrays
from .data import Clouds
from .elements import atomic_numbers
from .padding import learn_padding


def clouds_from(given: Arrays) -> tuple[Clouds, Any]:
    points, species, vectors = given.data, given.species, given.atom_vectors
    if kept := _real_points(points, species):
        size = len(points[0])
        points, species, vectors = (_cut(rows, kept, size) for rows in (points, species, vectors))
    return Clouds.from_rows(points, species=species, cell=given.cell, pbc=given.pbc), vectors


def _real_points(points: Any, species: Any) -> list[NDArray[np.int64]] | None:
    """None unless the rows have one shape, as padded ones do."""
    rows = [np.asarray(row) for row in points]
    if rows[0].ndim != 2 or not rows[0].size or any(row.shape != rows[0].shape for row in rows):
        return None
    padding = learn_padding(rows)
    if species is not None and [np.size(row) for row in species] == [len(row) for row in rows]:
        numbers = atomic_numbers(np.asarray(species).ravel()).reshape(len(rows), -1)
        found = [atoms for atoms in map(padding.atoms, rows, numbers) if atoms is not None]
        if len(found) == len(rows):
            return found
    # A row of nothing but padding keeps a point, to be skipped or refused for its value.
    return [np.arange(max(padding.length(row), 1)) for row in rows]


def _cut(rows: Any, kept: list[NDArray[np.int64]], size: int) -> Any:
    """Species and labels may come without the padding. A wrong count is refused later."""
    if rows is None or len(rows) != len(kept):
        return rows
    pairs = zip(map(np.asarray, rows), kept, strict=True)
    return [row[real] if row.shape[:1] == (size,) else row for row, real in pairs]
