"""What the task test sees of whole volumes."""

import torch
from torch import Tensor

from ...groups.base import MatrixGroup
from ...groups.cubic import turn_volumes
from ..whole_rows import WholeRows
from .summaries import ink_of, pooled, rows_at_once

_SIDE, _COARSE_SIDE = 4, 2
# Shares of a volume's strongest contrast. Its object ends where a slice stays below them.
_FAINT, _PLAIN = 0.2, 0.5


def whole_volumes(
    voxels: Tensor, lengths: Tensor, group: MatrixGroup, elements: Tensor
) -> WholeRows:
    """(rows, channels, side, side, side) under their `elements`. `lengths`: (rows, 3) in voxels."""
    batch = rows_at_once(voxels)
    parts = map(_measured, voxels.split(batch), lengths.split(batch))
    rulers, coarse = map(torch.cat, zip(*parts, strict=True))

    def measures(poses: Tensor) -> Tensor:
        # A line of a matrix says which stored axis comes to lie on the posed one, and which way.
        towards = torch.cat([poses, -poses], 3).relu().flatten(1, 2)
        along = (towards @ rulers).view(*poses.shape[:2], -1)
        return torch.cat([along, turn_volumes(coarse, poses).flatten(2)], 2)

    assert group.members is not None
    orbit = measures(group.members.to(elements).expand(len(voxels), -1, -1, -1))
    tones = torch.std_mean(voxels, (2, 3, 4), correction=0)
    invariants = torch.cat([*tones, *torch.std_mean(orbit, 1, correction=0), orbit.amax(1)], 1)
    details = turn_volumes(pooled(voxels, _SIDE), elements).flatten(2)
    return WholeRows(invariants, measures(elements), [details])


def _measured(voxels: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
    """(rows, 6, n) along each axis and then against each; and the light and ink of the octants."""
    light, ink = voxels[:, 0], ink_of(voxels)
    across = ((2, 3), (1, 3), (1, 2))
    lines = [[light.mean(others), ink.mean(others), ink.amax(others)] for others in across]
    profiles = torch.stack([torch.stack(each, 1) for each in lines], 1)
    rulers = torch.cat([_along(each, lengths) for each in (profiles, profiles.flip(3))], 1)
    return rulers, pooled(torch.cat([voxels, ink[:, None]], 1), _COARSE_SIDE)


def _along(profiles: Tensor, lengths: Tensor) -> Tensor:
    """(rows, axes, n) from (rows, axes, 3, side): what a ruler laid along each axis would show."""
    light, ink, peak = profiles.unbind(2)
    place = torch.linspace(-1, 1, profiles.shape[3], device=profiles.device)
    shares = ink / ink.sum(2, keepdim=True).clamp(min=1e-9)
    centre = shares @ place
    spread = (shares @ place.square() - centre.square()).relu().sqrt()
    found = [light @ place, light @ place.abs(), centre, (centre + 1) * lengths, spread * lengths]
    for share in (_FAINT, _PLAIN):
        inside = peak > share * peak.amax(2, keepdim=True)
        started, unfinished = inside.cumsum(2) > 0, inside.flip(2).cumsum(2).flip(2) > 0
        found += [each.sum(2) * lengths for each in (started, unfinished, started & unfinished)]
    return torch.stack([*found, lengths], 2)
