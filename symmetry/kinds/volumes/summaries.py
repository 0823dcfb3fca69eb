"""A volume in a few numbers that turn with it."""

from typing import NamedTuple, Self

import torch
from torch import Tensor
from torch.nn.functional import adaptive_avg_pool3d, normalize

from ...groups.base import turn
from ...groups.cubic import voxel_grid

# A share of a volume's spread. It hides what little resampling leaves on one axis.
NOISE = 0.3
_VOXELS_AT_ONCE = 1 << 21


def rows_at_once(voxels: Tensor, poses: int = 1) -> int:
    """So that the memory of a step does not grow with the side."""
    return max(1, _VOXELS_AT_ONCE // (poses * voxels.shape[1:].numel()))


def pooled(voxels: Tensor, side: int) -> Tensor:
    return adaptive_avg_pool3d(voxels, min(side, voxels.shape[2]))


def ink_of(voxels: Tensor) -> Tensor:
    """(rows, side, side, side): how far each voxel is from the usual value at the faces."""
    ends = slice(None, None, voxels.shape[2] - 1)
    faces = torch.cat([voxels.swapaxes(2, axis)[:, :, ends] for axis in (2, 3, 4)], 2)
    background = faces.flatten(2).median(2).values
    return (voxels - background[..., None, None, None]).abs().mean(1)


class Bearings(NamedTuple):
    """(rows, n, 3) `pointers` to where the light lies, and (rows, n, 3, 3) `spreads` without a
    trace: of the light, of the ink about its centre, and of the edges. All have a length of 1.
    """

    pointers: Tensor
    spreads: Tensor

    @classmethod
    def of(cls, voxels: Tensor) -> Self:
        parts = zip(*map(_bearings, voxels.split(rows_at_once(voxels))), strict=True)
        return cls(*map(torch.cat, parts))

    def take(self, index: Tensor) -> Self:
        return type(self)(self.pointers[index], self.spreads[index])

    def posed(self, elements: Tensor) -> Tensor:
        """(rows, poses, 3 per pointer + 9 per spread)."""
        # One product for all spreads: (g S g')_ik is g_ij g_kl S_jl.
        pairs = elements[..., :, None, :, None] * elements[..., None, :, None, :]
        spreads = turn(self.spreads.flatten(2), pairs.flatten(4).flatten(2, 3))
        return torch.cat([turn(self.pointers, elements).flatten(2), spreads.flatten(2)], 2)


def _bearings(voxels: Tensor) -> tuple[Tensor, Tensor]:
    grid = voxel_grid(voxels.shape[2], voxels.device)
    squares, radii = (grid[:, :, None] * grid[:, None]).flatten(1), grid.norm(dim=1, keepdim=True)
    light = voxels.flatten(2) - voxels.flatten(2).mean(2, keepdim=True)
    ink = normalize(ink_of(voxels).flatten(1).square(), p=1)
    centre = ink @ grid
    within = light[:, 0] @ (grid * (1 - radii).relu())
    pointers = torch.cat([light @ grid, within[:, None], centre[:, None]], 1)
    edges = torch.stack([_edges(voxels, axis) for axis in (2, 3, 4)], 1)
    spreads = [
        (light[:, 0] @ squares).view(-1, 3, 3),
        (ink @ squares).view(-1, 3, 3) - centre[:, :, None] * centre[:, None],
        edges @ edges.mT / edges.shape[2],
    ]
    found = torch.stack(spreads, 1)
    traces = found.diagonal(dim1=2, dim2=3).mean(2)[..., None, None]
    found = (found - traces * torch.eye(3, device=voxels.device)).flatten(2)
    # What is left of a symmetric volume is rounding, which must not be scaled up to a direction.
    return normalize(pointers, dim=2, eps=1e-2), normalize(found, dim=2, eps=1e-2).unflatten(
        2, (3, 3)
    )


def _edges(voxels: Tensor, axis: int) -> Tensor:
    """(rows, n): the slope along an axis, in the middle of every eight voxels."""
    for each in (2, 3, 4):
        first, second = (voxels.narrow(each, start, voxels.shape[each] - 1) for start in (0, 1))
        voxels = second - first if each == axis else (second + first) / 2
    return voxels.flatten(1)
