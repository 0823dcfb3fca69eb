"""Descriptors that show when two volumes are one, or one in one pose."""

import torch
from torch import Tensor
from torch.nn.functional import normalize

from ...groups.cubic import voxel_grid
from ...stats.copies import CopyDescriptor
from .summaries import pooled

# Between unit vectors: those of two copies correlate by 0.99, or by 0.985 if they stand apart.
# Aligned masks of one organ in two people can reach 0.98.
_CLOSE_RADIUS, _ISOLATED_RADIUS = 0.12, 0.17
# Sorted values are far more alike between strangers, and a quarter turn resamples nothing.
_TURNED_RADIUS = 0.03
_FINE, _COARSE = 8, 4


def _orbits(side: int, device: torch.device) -> list[Tensor]:
    """The sets of voxels that turns and flips move among each other."""
    places = (voxel_grid(side, device).abs() * side).round().long().sort(1).values
    keys = (places[:, 0] * side + places[:, 1]) * side + places[:, 2]
    return [(keys == key).nonzero()[:, 0] for key in keys.unique()]


def _by_orbit(voxels: Tensor, side: int) -> list[Tensor]:
    small = pooled(voxels, side)
    return [small.flatten(2)[..., orbit] for orbit in _orbits(small.shape[2], small.device)]


def _unit(parts: list[Tensor]) -> Tensor:
    return normalize(torch.cat(parts, 2).flatten(1), dim=1, eps=1e-2)


def _contrast(voxels: Tensor, side: int) -> Tensor:
    """Less what all poses share, such as a round blob, which is no sign of a shared pose."""
    return _unit([values - values.mean(2, keepdim=True) for values in _by_orbit(voxels, side)])


def _sorted(voxels: Tensor, side: int) -> Tensor:
    return _unit([values.sort(2).values for values in _by_orbit(voxels, side)])


def copy_descriptors(voxels: Tensor) -> list[CopyDescriptor]:
    fine, coarse = _contrast(voxels, _FINE), _contrast(voxels, _COARSE)
    return [
        CopyDescriptor(fine, _CLOSE_RADIUS),
        CopyDescriptor(fine, _ISOLATED_RADIUS, join="isolated"),
        CopyDescriptor.of_adjacent([coarse, _sorted(voxels, _COARSE)]),
    ]


def pose_free_descriptor(voxels: Tensor) -> CopyDescriptor:
    return CopyDescriptor(_sorted(voxels, _FINE), _TURNED_RADIUS)
