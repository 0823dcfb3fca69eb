"""Thick slices: whether to believe a header's spacing, and how much a slice was blurred."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from .contents import VolumeContents
from .resampling import OWN_VARIANCE


def spacing_shows(rows: Sequence[VolumeContents]) -> bool:
    """Whether the contents are less squeezed along the thick axes with the spacing than without.

    They are not if the arrays were turned or resampled and the headers kept. Following those
    would then stretch every row the same way.
    """
    thick = [row for row in rows if row.spaced is not row.plain]
    with_it = sum(_squeeze(row.spaced.voxels, row.spacing) for row in thick)
    without = sum(_squeeze(row.plain.voxels, row.spacing) for row in thick)
    return abs(with_it) <= abs(without)


def even_out(
    cubes: NDArray[np.float32], spacings: NDArray[np.float64], steps: NDArray[np.float64]
) -> None:
    """Blur or sharpen across the slices, in place, so that no axis is the softer on the whole.

    A header does not say whether a slice is a sample or the mean of a slab. No more is changed
    than that difference could explain.
    """
    thick = np.flatnonzero(np.ptp(spacings, axis=1))
    sharper, softer = (
        sum(_squeeze(_blurred(cubes[row], steps[row], variance), spacings[row]) for row in thick)
        for variance in (-OWN_VARIANCE, OWN_VARIANCE)
    )
    if sharper > softer:
        variance = OWN_VARIANCE * np.clip((sharper + softer) / (sharper - softer), -1, 1)
        for row in thick:
            cubes[row] = _blurred(cubes[row], steps[row], variance)


def _blurred(
    cube: NDArray[np.float32], steps: NDArray[np.float64], variance: float
) -> NDArray[np.float32]:
    """The `variance` is in stored voxels, so it counts most along the thick axis."""
    for axis, step in enumerate(steps, 1):
        lines = cube.swapaxes(0, axis)
        bends = np.diff(lines, 2, axis=0)
        bends = np.concatenate([bends[:1], bends, bends[-1:]])
        cube = (lines + np.float32(variance / step**2 / 2) * bends).swapaxes(0, axis)
    return cube


def _squeeze(cube: NDArray[np.float32], spacing: NDArray[np.float64]) -> float:
    """Positive if the cells change more along the thick axes than along the others."""
    changes = np.array([np.square(np.diff(cube, axis=axis)).mean() for axis in (1, 2, 3)])
    thickness = np.log(spacing) - np.log(spacing).mean()
    return float(thickness @ np.log(changes + 1e-3 * changes.sum() + 1e-10, dtype=np.float64))
