"""Contents centred on voxel n / 2, or otherwise just off the middle that a flip keeps."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ...stats.ids import Ids, numbered
from ...stats.levels import ALPHA
from ...stats.pvalues import norm_p_value, unit_means
from ...stats.seeds import Seed, normal
from ...stats.splits import spread_over_units
from .resampling import BETWEEN, bells, centred
from .summaries import NOISE, ink_of, pooled

_INSPECTED_ROWS, _FEWEST_UNITS, _LEAST_SIDE = 4000, 10, 8
# In standard errors. The first is below what a verdict needs, so that no offset gets that far.
_LOPSIDED, _BALANCED = 2.5, 3.5
# A tenth of the verdicts' level, so that going back to the stored voxels adds few false claims.
_PLAIN = ALPHA / 10
_COMPARED_SIDE = 6
# In voxels. Keeping every nth slice from the first leaves between a quarter and a half. A smaller
# offset is left alone, since a few rows in one pose would give it too.
_OFFSETS = (0, *(sign * part / 96 for part in range(24, 53) for sign in (-1, 1)))


def find_offset(voxels: Tensor, steps: NDArray[np.float64], units: Ids, seed: Seed) -> list[float]:
    """Per axis, by what part of a voxel the contents are off, if that is all their lean along it.

    `steps` are the stored voxels per cell.
    """
    if voxels.shape[2] < _LEAST_SIDE or units.max() < _FEWEST_UNITS:
        return [0, 0, 0]
    chosen = spread_over_units(units, _INSPECTED_ROWS, seed)
    voxels, ids = voxels[chosen], torch.as_tensor(numbered(units[chosen]))
    ink = ink_of(voxels).square()
    profiles = [ink.mean(others).cpu().double() for others in ((2, 3), (1, 3), (1, 2))]
    leans = np.array(
        [
            [_lean(profile, ids, offset / step) for offset in _OFFSETS]
            for profile, step in zip(profiles, steps, strict=True)
        ]
    )
    offsets = np.take(_OFFSETS, leans.argmin(1)) * (leans.min(1) < _BALANCED)
    if not offsets[leans[:, 0] > _LOPSIDED].any():
        return [0, 0, 0]
    generator = seed.on(voxels.device)
    moved = _shifted(voxels, offsets / steps, 0, alike=False)
    # With the noise that the tests see, and with the margin, since the lean may come from there.
    small = pooled(normal(generator, *moved.shape).mul_(NOISE).add_(moved), _COMPARED_SIDE)
    for axis in np.flatnonzero(offsets).tolist():
        table = torch.stack([small, small.flip(2 + axis)], 1).flatten(2)
        offsets[axis] *= norm_p_value(table, generator, ids.to(voxels.device)) > _PLAIN
    return offsets.tolist()


def _lean(profiles: Tensor, ids: Tensor, centre: float) -> float:
    """How many standard errors the mass in a smooth window about that centre lies off it."""
    side = profiles.shape[1]
    places = torch.from_numpy(centred(side) - centre) / (side / 2)
    window = (1 - places.square()).relu().square()
    places = places - (window @ places) / window.sum()
    leans = profiles @ (window * places) / (profiles @ window + 1e-9)
    means = unit_means(leans, ids)
    # Turned copies cancel in a unit's mean, and would leave only rounding to judge by.
    error = max(means.std() / len(means) ** 0.5, leans.std() / len(leans) ** 0.5)
    return float(means.mean().abs() / (error + 1e-4))


def recentred(
    voxels: Tensor, offsets: list[float], steps: NDArray[np.float64], *, alike: bool
) -> Tensor:
    """About that centre, without the cells whose bell would reach past a face.

    For a group that swaps axes, even those that need no shift are treated `alike`.
    """
    shifts = offsets / steps
    return _shifted(
        voxels, shifts, min(2 * BETWEEN + np.abs(shifts).max(), voxels.shape[2] / 3), alike
    )


def _shifted(voxels: Tensor, shifts: NDArray[np.float64], margin: float, alike: bool) -> Tensor:
    side = voxels.shape[2]
    places = centred(side) * (1 - 2 * margin / (side - 1))
    same = np.eye(side, dtype=np.float32)
    weights = (bells(places + shift, side, BETWEEN) if shift or alike else same for shift in shifts)
    x, y, z = (torch.as_tensor(each, device=voxels.device) for each in weights)
    return torch.einsum("xi,rciyz->rcxyz", x, y @ voxels @ z.T).contiguous()
