"""Pairs of a training and a test set from real rows, whose poses are known to differ or not."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from .rows import Rows, read

Pair = tuple[Rows, Rows]
# From all rows of a set, how many each side gets, and a seed.
Case = Callable[[Rows, int, int], Pair]


@cache
def half_of(folder: Path, name: str, half: int) -> Rows:
    """The rules were developed on half 0, and are scored on half 1."""
    rows = read(folder, name)
    rows = superposed(rows) if rows.kind == "atom-vector" else rows
    return rows[np.arange(half, len(rows), 2)]


def superposed(frames: Rows) -> Rows:
    """Each frame of a trajectory turned onto the first."""
    centred = frames.changed(lambda points: points - points.mean(0))
    turns = [Rotation.align_vectors(centred.data[0], frame)[0] for frame in centred.data]
    return centred.rotated(Rotation.concatenate(turns).as_matrix())


def alike(rows: Rows, count: int, seed: int) -> Pair:
    first = np.random.default_rng([seed, 10]).permutation(len(rows)) % 2 == 0
    return _apart(rows, first, count, seed)


def other_classes(rows: Rows, count: int, seed: int) -> Pair:
    return _by_class(rows, count, seed, len(set(rows.label)) // 2)


def one_new_class(rows: Rows, count: int, seed: int) -> Pair:
    return _by_class(rows, count, seed, 1)


def other_sizes(rows: Rows, count: int, seed: int) -> Pair:
    sizes = np.array([len(row) for row in rows.data])
    rng = np.random.default_rng([seed, 11])
    small = sizes <= np.quantile(sizes, rng.uniform(0.1, 0.7))
    return _apart(rows, small ^ bool(seed % 2), count, seed)


def other_elements(rows: Rows, count: int, seed: int) -> Pair:
    """Only one of the sets has nitrogen, or oxygen."""
    names = ({"7", "N"}, {"8", "O"})[seed // 2 % 2]
    has = np.array([bool(names & set(map(str, row))) for row in rows.species or ()])
    return _apart(rows, has ^ bool(seed % 2), count, seed)


def other_temperatures(frames: Rows, count: int, seed: int) -> Pair:
    """Displacements from the mean structure grow as the root of the temperature: 4 times."""
    mean, pair = np.mean(frames.data, 0), list(alike(frames, count, seed))
    pair[seed % 2] = pair[seed % 2].changed(lambda points: mean + (points - mean) / 2)
    return pair[0], pair[1]


def both_random(rows: Rows, count: int, seed: int) -> Pair:
    train, test = alike(rows, count, seed)
    return train.turned(2 * seed), test.turned(2 * seed + 1)


def covered(rows: Rows, count: int, seed: int) -> Pair:
    train, test = alike(rows, count, seed)
    return train.turned(seed), test


def in_random_poses(case: Case) -> Case:
    def changed(rows: Rows, count: int, seed: int) -> Pair:
        train, test = case(rows, count, seed)
        return train, test.turned(seed)

    return changed


def quarter_turned(case: Case) -> Case:
    """About x, y and z in turn, and either way."""

    def changed(rows: Rows, count: int, seed: int) -> Pair:
        (train, test), way = case(rows, count, seed), (-1) ** (seed // 3)
        if rows.images:
            return train, test.changed(lambda pixels: np.rot90(pixels, way))
        turn = Rotation.from_rotvec(way * np.pi / 2 * np.eye(3)[seed % 3]).as_matrix().round()
        return train, test.rotated(np.tile(turn, (len(test), 1, 1)))

    return changed


def _by_class(rows: Rows, count: int, seed: int, held_out: int) -> Pair:
    classes = np.random.default_rng([seed, 12]).permutation(np.unique(rows.label))
    return _apart(rows, np.isin(rows.label, classes[held_out:]), count, seed)


def _apart(rows: Rows, first: NDArray[np.bool_], count: int, seed: int) -> Pair:
    train, test = (rows[np.flatnonzero(side)].some(count, seed) for side in (first, ~first))
    return train, test
