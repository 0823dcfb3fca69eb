"""Rotations and reflections of space."""

from functools import partial

import torch
from torch import Tensor
from torch.nn.functional import normalize

from ..stats.seeds import normal, uniform
from .base import MatrixGroup


def _rotation_frame(vectors: Tensor) -> Tensor:
    first = normalize(vectors[:, 0], dim=-1)
    third = normalize(torch.linalg.cross(first, vectors[:, 1]), dim=-1)
    return torch.stack([first, torch.linalg.cross(third, first), third], -1)


def _orthogonal_frame(vectors: Tensor) -> Tensor:
    frame = _rotation_frame(vectors)
    side = (frame[..., 2] * vectors[:, 2]).sum(-1, keepdim=True)
    frame[..., 2] *= torch.where(side < 0, -1, 1)
    return frame


def rotations(axes: Tensor, angles: Tensor) -> Tensor:
    """(..., 3, 3) turns by (...) angles about (..., 3) unit axes, by Rodrigues' formula."""
    eye, along = torch.eye(3).to(angles), axes[..., :, None] * axes[..., None, :]
    across = torch.linalg.cross(*torch.broadcast_tensors(eye, axes[..., None, :]))
    angles = angles[..., None, None]
    return along + angles.cos() * (eye - along) + angles.sin() * across


def reflections(normals: Tensor) -> Tensor:
    return torch.eye(3, device=normals.device) - 2 * normals[..., :, None] * normals[..., None, :]


def _spin_frame(axis: Tensor, vectors: Tensor) -> Tensor:
    start = normalize(torch.linalg.cross(axis, torch.eye(3)[axis.abs().argmin()]), dim=0)
    plane = torch.stack([start, torch.linalg.cross(axis, start)], 1).to(vectors)
    # Two vectors, since the first often lies on the axis in aligned data.
    along, aside = ((vectors[:, 0] + 0.3 * vectors[:, 1]) @ plane).T
    return rotations(axis.to(vectors), torch.atan2(aside, along))


def spins(name: str, axis: Tensor) -> MatrixGroup:
    def sampler(count: int, generator: torch.Generator) -> Tensor:
        return rotations(axis.to(generator.device), 2 * torch.pi * uniform(generator, count))

    return MatrixGroup(name=name, dimension=3, sampler=sampler, frame=partial(_spin_frame, axis))


def turns(name: str, axis: Tensor, order: int) -> MatrixGroup:
    members = rotations(axis.double(), 2 * torch.pi / order * torch.arange(order).double())
    return MatrixGroup(name=name, dimension=3, members=members.round(decimals=9).float())


def mirror(name: str, axis: Tensor) -> MatrixGroup:
    members = torch.stack([torch.eye(3), reflections(axis)])
    return MatrixGroup(name=name, dimension=3, members=members)


# The frame of Gaussian vectors follows the Haar measure.
SO3 = MatrixGroup(
    name="so3",
    dimension=3,
    sampler=lambda count, generator: _rotation_frame(normal(generator, count, 2, 3)),
    frame=_rotation_frame,
)
O3 = MatrixGroup(
    name="o3",
    dimension=3,
    sampler=lambda count, generator: _orthogonal_frame(normal(generator, count, 3, 3)),
    frame=_orthogonal_frame,
)
AXES = dict(zip("xyz", torch.eye(3), strict=True))
SPATIAL = (
    SO3,
    O3,
    *(spins(f"so2-{name}", axis) for name, axis in AXES.items()),
    *(mirror(f"mirror-{name}", axis) for name, axis in AXES.items()),
)
