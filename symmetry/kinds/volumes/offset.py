"""Contents centred on voxel n / 2, which is half a voxel off the middle that a flip keeps."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ...stats.ids import Ids, numbered
from ...stats.pvalues import unit_means
from ...stats.seeds import Seed
from ...stats.splits import spread_over_units
from .resampling import bells, centred
from .summaries import ink_of

_INSPECTED_ROWS, _FEWEST_UNITS, _LEAST_SIDE = 4000, 10, 8
# In standard errors. The first is below what a verdict needs, so that no offset gets that far.
_LOPSIDED, _BALANCED = 2.5, 3.5
# In cells. A narrower bell would blur more between cells than on them, which marks an axis.
_BLUR = 0.6
_HALVES = (0, -1, 1)


def find_halves(
    voxels: Tensor, steps: NDArray[np.float64], units: Ids, seed: Seed
) -> list[int] | None:
    """Per axis, by how many half voxels the contents are off, if that is all their lean.

    `steps` are the stored voxels per cell.
    """
    side = voxels.shape[2]
    if side < _LEAST_SIDE or units.max() < _FEWEST_UNITS:
        return None
    chosen = spread_over_units(units, _INSPECTED_ROWS, seed)
    ids, ink = torch.as_tensor(numbered(units[chosen])), ink_of(voxels[chosen]).square()
    profiles = [ink.mean(others).cpu().double() for others in ((2, 3), (1, 3), (1, 2))]
    leans = np.array(
        [
            [_lean(profile, ids, half / 2 / step) for half in _HALVES]
            for profile, step in zip(profiles, steps, strict=True)
        ]
    )
    best = leans.argmin(1) * (leans.min(1) < _BALANCED)
    is_needed = ((best > 0) & (leans[:, 0] > _LOPSIDED)).any()
    return [_HALVES[place] for place in best] if is_needed else None


def _lean(profiles: Tensor, ids: Tensor, centre: float) -> float:
    """How many standard errors the mass in a smooth window about that centre lies off it."""
    side = profiles.shape[1]
    places = torch.from_numpy(centred(side) - centre) / (side / 2)
    window = (1 - places.square()).relu()
    places = places - (window @ places) / window.sum()
    leans = profiles @ (window * places) / (profiles @ window + 1e-9)
    means = unit_means(leans, ids)
    # Turned copies cancel in a unit's mean, and would leave only rounding to judge by.
    error = max(means.std() / len(means) ** 0.5, leans.std() / len(leans) ** 0.5)
    return float(means.mean().abs() / (error + 1e-4))


def recentred(voxels: Tensor, halves: list[int], steps: NDArray[np.float64]) -> Tensor:
    """About that centre, without the outermost cells."""
    side = voxels.shape[2]
    places = centred(side) * (side - 3) / (side - 1)
    x, y, z = (
        torch.as_tensor(bells(places + half / 2 / step, side, _BLUR), device=voxels.device)
        for half, step in zip(halves, steps, strict=True)
    )
    return torch.einsum("xi,rciyz->rcxyz", x, y @ voxels @ z.T).contiguous()
