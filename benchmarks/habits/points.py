"""What people do to clouds, molecules and periodic structures."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from symaudit.symmetry.kinds.clouds.elements import atomic_numbers

from ..rows import Rows
from .common import Habit, copies, one_of, repeated, spoiled_rows

Points = NDArray[np.float64]


def _size(rows: Rows) -> float:
    """The typical distance of a point from its row's centre."""
    return float(np.median([np.sqrt(row.var(0).sum()) for row in rows.data[:200]]))


def _all_lengths(rows: Rows, change: Callable[[Points], Points]) -> Rows:
    return replace(rows.changed(change), cell=None if rows.cell is None else change(rows.cell))


def _kept(rows: Rows, choose: Callable[[Points], NDArray[np.int64]]) -> Rows:
    chosen = [choose(row) for row in rows.data]
    species = rows.species and [row[kept] for row, kept in zip(rows.species, chosen, strict=True)]
    data = [row[kept] for row, kept in zip(rows.data, chosen, strict=True)]
    return replace(rows, data=data, species=species)


def shift(rows: Rows, rng: Generator) -> Rows:
    """By one offset, or each row into the first octant. Half the time, back into its cell."""
    offset = _size(rows) * 10 ** rng.uniform(-1, 3) * rng.normal(size=3)
    rows = rows.changed(one_of(rng, [lambda x: x + offset, lambda x: x - x.min(0)]))
    if rows.cell is None or rng.random() < 0.5:
        return rows
    pairs = zip(rows.data, rows.cell, strict=True)
    return replace(rows, data=[(x @ np.linalg.inv(cell)) % 1 @ cell for x, cell in pairs])


def rescale(rows: Rows, rng: Generator) -> Rows:
    """To another unit, or each plain cloud into the unit cube."""
    if rows.species is None and rng.random() < 0.5:
        centred = rows.changed(lambda x: x - (x.max(0) + x.min(0)) / 2)
        return centred.changed(lambda x: x / (np.ptp(x, axis=0).max() or 1))
    factor = one_of(rng, [1e-25, 1e-10, 0.1, 1.8897, 25.4, 1000, 1e12])
    return _all_lengths(rows, lambda x: factor * x)


def round_per_axis(rows: Rows, rng: Generator) -> Rows:
    """Steps of up to a tenth of a row's size: whole decimals, or a scanner's own."""
    steps = _size(rows) * 10 ** rng.uniform(-3, -1, 3)
    steps = one_of(rng, [steps, 10 ** np.floor(np.log10(steps))])
    return _all_lengths(rows, lambda x: (x / steps).round() * steps)


def cast(rows: Rows, rng: Generator) -> Rows:
    """To a short format, unless that would lose the rows: then to the next longer one."""
    formats, size = [torch.bfloat16, torch.float16, torch.float32][rng.integers(3) :], _size(rows)
    for dtype in formats:
        short = _all_lengths(rows, lambda x, to=dtype: torch.tensor(x).to(to).double().numpy())
        if np.abs(np.concatenate(short.data) - np.concatenate(rows.data)).max() < 0.05 * size:
            return short
    return rows


def sort(rows: Rows, rng: Generator) -> Rows:
    """The points by their coordinates, and the rows by their labels."""
    axes = rng.permutation(3)
    return _kept(rows, lambda x: np.lexsort(x.T[axes]))[np.argsort(rows.label, kind="stable")]


def crop(rows: Rows, rng: Generator) -> Rows:
    """To the points nearest to one of them. A crop along the axes would be a real bias."""
    share = rng.uniform(0.6, 0.9)

    def nearest(points: Points) -> NDArray[np.int64]:
        apart = np.linalg.norm(points - points[rng.integers(len(points))], axis=1)
        return np.sort(apart.argsort()[: max(2, round(share * len(points)))])

    return _kept(rows, nearest)


def resize(rows: Rows, rng: Generator) -> Rows:
    """Clouds are resampled to one count, cells doubled, and molecules lose their hydrogen."""
    if rows.species is None:
        count = one_of(rng, [64, 128, 300])
        return _kept(rows, lambda x: rng.choice(len(x), count, replace=count > len(x)))
    if rows.cell is None:
        hydrogen = (atomic_numbers(row) == 1 for row in rows.species)
        heavy = iter([np.flatnonzero(~each | (np.sum(~each) < 2)) for each in hydrogen])
        return _kept(rows, lambda _: next(heavy))
    data = [np.vstack([x, x + cell[0]]) for x, cell in zip(rows.data, rows.cell, strict=True)]
    species = [np.tile(row, 2) for row in rows.species]
    return replace(rows, data=data, species=species, cell=rows.cell * [[2], [1], [1]])


def compress(rows: Rows, rng: Generator) -> Rows:
    """To a few bits within each row's own bounding box, as mesh codecs do."""
    levels = 2 ** one_of(rng, [8, 10, 14]) - 1

    def quantized(points: Points) -> Points:
        steps = np.maximum(np.ptp(points, axis=0) / levels, 1e-300)
        return points.min(0) + ((points - points.min(0)) / steps).round() * steps

    return rows.changed(quantized)


def _jittered(rows: Rows, rng: Generator) -> Rows:
    noise = _size(rows) * one_of(rng, [0, 0, 0.003, 0.02])
    return rows.changed(lambda x: x + noise * rng.normal(size=x.shape))


def repeat(rows: Rows, rng: Generator) -> Rows:
    return _jittered(repeated(rows, rng), rng)


def augment(rows: Rows, rng: Generator) -> Rows:
    """Each row is followed by one to three turned copies, which may be mirrored too."""
    times = int(rng.integers(2, 5))
    rows = copies(rows, times)
    matrices = Rotation.random(len(rows), rng).as_matrix()
    matrices *= rng.choice(one_of(rng, [[1], [1, -1]]), (len(rows), 1, 1))
    matrices[::times] = np.eye(3)
    return _jittered(rows.rotated(matrices), rng)


def pad(rows: Rows, rng: Generator) -> Rows:
    length = max(map(len, rows.data)) + int(rng.integers(0, 9))
    filler = one_of(rng, [0.0, np.nan, -999.0])
    species = rows.species and [
        np.pad(row, (0, length - len(row)), constant_values="X" if row.dtype.kind == "U" else 0)
        for row in rows.species
    ]
    padded = rows.changed(lambda x: np.vstack([x, np.full((length - len(x), 3), filler)]))
    return replace(padded, species=species)


def fill(rows: Rows, rng: Generator) -> Rows:
    """A few rows get a fill value for one coordinate, or for a whole point."""
    size, data = _size(rows), list(rows.data)
    value = one_of(rng, [9.97e36, 1e20, *([-9999, -999] if size < 10 else [])])
    axes = one_of(rng, [rng.integers(3), slice(None)])
    for number in spoiled_rows(rows, rng):
        data[number] = data[number].copy()
        data[number][rng.integers(len(data[number])), axes] = value
    return replace(rows, data=data)


HABITS: dict[str, Habit] = {
    "shift": shift,
    "rescale": rescale,
    "round": round_per_axis,
    "cast": cast,
    "sort": sort,
    "crop": crop,
    "resize": resize,
    "compress": compress,
    "repeat": repeat,
    "augment": augment,
}
# Done when the rows are written, after all the others.
LAST_HABITS: dict[str, Habit] = {"fill": fill, "pad": pad}
