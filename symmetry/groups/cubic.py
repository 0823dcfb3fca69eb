"""The turns and flips that map a cubic grid onto itself. x, y and z are an array's three axes."""

from itertools import permutations, product

import torch
from torch import Tensor

from .base import MatrixGroup
from .spatial import SPATIAL

_SIGNED = torch.stack(
    [
        torch.eye(3)[list(order)] * torch.tensor(signs) + 0.0
        for order in permutations(range(3))
        for signs in product((1.0, -1.0), repeat=3)
    ]
)

CUBE = MatrixGroup(name="cube", dimension=3, members=_SIGNED[_SIGNED.det() > 0])
CUBE_MIRROR = MatrixGroup(name="cube-mirror", dimension=3, members=_SIGNED)
CUBIC = (CUBE, CUBE_MIRROR, *(group for group in SPATIAL if group.name.startswith("mirror")))


def swaps_axes(group: MatrixGroup) -> bool:
    """Otherwise it only reverses them, and so keeps the shape of any frame."""
    assert group.members is not None
    return not (group.members.diagonal(dim1=1, dim2=2).abs() > 0.5).all()


def voxel_grid(side: int, device: torch.device) -> Tensor:
    """(side ** 3, 3): each voxel's place, from -1 to 1 at the faces."""
    steps = (2 * torch.arange(side, device=device) + 1) / side - 1
    return torch.cartesian_prod(steps, steps, steps)


def turn_volumes(voxels: Tensor, elements: Tensor) -> Tensor:
    """(rows, channels, side, side, side) under (rows, poses, 3, 3). Values stay exact."""
    channels, side = voxels.shape[1:3]
    # A step along each posed axis is this step through the stored voxels.
    first, second, third = elements.round().long().unbind(3)
    strides = ((first * side + second) * side + third)[..., None]
    steps = strides * torch.arange(side, device=voxels.device) + (side - 1) * (-strides).relu()
    x, y, z = steps.unbind(2)
    source = (x[..., :, None] + y[..., None, :])[..., None] + z[..., None, None, :]
    flat = voxels.flatten(2)[:, None].expand(-1, elements.shape[1], -1, -1)
    moved = flat.gather(3, source.flatten(2)[:, :, None].expand(-1, -1, channels, -1))
    return moved.unflatten(3, (side, side, side))
