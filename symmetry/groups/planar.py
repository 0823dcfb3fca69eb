"""Quarter turns and flips of an image, as matrices on (right, up) about its centre."""

import torch
from torch import Tensor

from .base import MatrixGroup

_QUARTER_TURN = torch.tensor([[0.0, -1.0], [1.0, 0.0]])
_LEFT_RIGHT = torch.tensor([[-1.0, 0.0], [0.0, 1.0]])
_TURNS = torch.stack([_QUARTER_TURN.matrix_power(power) for power in range(4)])

C4 = MatrixGroup(name="c4", dimension=2, members=_TURNS)
D4 = MatrixGroup(name="d4", dimension=2, members=torch.cat([_TURNS, _TURNS @ _LEFT_RIGHT]))
FLIP = MatrixGroup(name="flip", dimension=2, members=torch.stack([_TURNS[0], _LEFT_RIGHT]))
PLANAR = (C4, D4, FLIP)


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
