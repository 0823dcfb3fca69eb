"""Turns and flips of an image, as matrices on (right, up) about its centre."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn.functional import grid_sample

from ..stats.seeds import normal
from .base import MatrixGroup

# `turn_images` or `spin_images`.
Move = Callable[[Tensor, Tensor], Tensor]

_QUARTER_TURN = torch.tensor([[0.0, -1.0], [1.0, 0.0]])
_LEFT_RIGHT = torch.tensor([[-1.0, 0.0], [0.0, 1.0]])
_TURNS = torch.stack([_QUARTER_TURN.matrix_power(power) for power in range(4)])

C4 = MatrixGroup(name="c4", dimension=2, members=_TURNS)
D4 = MatrixGroup(name="d4", dimension=2, members=torch.cat([_TURNS, _TURNS @ _LEFT_RIGHT]))
FLIP = MatrixGroup(name="flip", dimension=2, members=torch.stack([_TURNS[0], _LEFT_RIGHT]))


def _turn_frame(vectors: Tensor) -> Tensor:
    angles = torch.atan2(vectors[:, 0, 1], vectors[:, 0, 0])
    cos, sin = angles.cos(), angles.sin()
    return torch.stack([cos, -sin, sin, cos], 1).view(-1, 2, 2)


def _orthogonal_frame(vectors: Tensor) -> Tensor:
    first, second = _turn_frame(vectors).unbind(2)
    side = (second * vectors[:, 1]).sum(1, keepdim=True)
    return torch.stack([first, second * torch.where(side < 0, -1, 1)], 2)


# The frame of Gaussian vectors follows the Haar measure.
SO2 = MatrixGroup(
    name="so2",
    dimension=2,
    sampler=lambda count, generator: _turn_frame(normal(generator, count, 1, 2)),
    frame=_turn_frame,
)
O2 = MatrixGroup(
    name="o2",
    dimension=2,
    sampler=lambda count, generator: _orthogonal_frame(normal(generator, count, 2, 2)),
    frame=_orthogonal_frame,
)
PLANAR = (C4, D4, FLIP, SO2, O2)


def on_the_grid(group: MatrixGroup) -> MatrixGroup:
    """The part of a group that maps pixels onto pixels."""
    return {SO2: C4, O2: D4}.get(group, group)


def eighth_turns(group: MatrixGroup) -> Tensor:
    """The elements that stand in for all of a group of any angle, the identity first."""
    members = on_the_grid(group).members
    assert members is not None
    return torch.cat([members, 0.5**0.5 * (_TURNS[0] + _QUARTER_TURN) @ members])


def pixel_grid(side: int, device: torch.device) -> Tensor:
    """(side * side, 2): each pixel as (right, up) of the centre."""
    steps = torch.arange(side, device=device) - (side - 1) / 2
    return torch.stack([steps.repeat(side), -steps.repeat_interleave(side)], 1)


def turn_images(pixels: Tensor, elements: Tensor) -> Tensor:
    """(rows, channels, side, side) under (rows, poses, 2, 2): pixels move, values stay exact."""
    rows, channels, side, _ = pixels.shape
    poses = elements.shape[1]
    # The flat index of g^-1 p is linear in p.
    strides = elements[..., 0] - side * elements[..., 1]
    source = (strides @ pixel_grid(side, pixels.device).T + (side**2 - 1) / 2).round().long()
    flat = pixels.flatten(2)[:, None].expand(-1, poses, -1, -1)
    moved = flat.gather(3, source[:, :, None].expand(-1, -1, channels, -1))
    return moved.view(rows, poses, channels, side, side)


def spin_images(pixels: Tensor, elements: Tensor, side: int | None = None) -> Tensor:
    """As `turn_images`, by any angle: values are interpolated, onto `side` pixels if given."""
    rows, poses = elements.shape[:2]
    side = side or pixels.shape[3]
    right, up = (pixel_grid(side, pixels.device) @ elements * (2 / side)).unbind(3)
    places = torch.stack([right, -up], 3)
    moved = grid_sample(pixels, places, padding_mode="border", align_corners=False)
    return moved.transpose(1, 2).reshape(rows, poses, -1, side, side)
