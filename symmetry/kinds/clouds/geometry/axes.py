"""Principal axes whose signs and ties are settled by chance, never by the coordinate axes."""

import torch
from torch import Tensor
from torch.nn.functional import normalize

from ....stats.seeds import normal

_SQUARINGS = 6
# The sine of half a degree, by which three decimals can bend a straight chain of atoms.
_IN_LINE = 0.01


def second_moment(points: Tensor) -> Tensor:
    """(..., 3, 3) with trace 1, from (..., points, 3) whose padding is zero."""
    moment = points.mT @ points
    return moment / moment.diagonal(dim1=-2, dim2=-1).sum(-1).clamp(min=1e-30)[..., None, None]


def longest_axis(moment: Tensor, generator: torch.Generator) -> Tensor:
    """Power iteration from a random start. `eigh` would sign its answer by a coordinate."""
    for _ in range(_SQUARINGS):
        moment = second_moment(moment)
    start = normal(generator, *moment.shape[:-1])
    return normalize((moment * start[..., None, :]).sum(-1), dim=-1)


def shortest_axis(moment: Tensor, generator: torch.Generator) -> Tensor:
    # The cofactor matrix has the same axes, with their order reversed.
    moment = moment + 1e-4 * torch.eye(3, device=moment.device)
    cofactors = torch.linalg.cross(moment.roll(1, -2), moment.roll(2, -2))
    return longest_axis(cofactors * 1e4, generator)


def plane_normal(first: Tensor, second: Tensor) -> Tensor:
    """The unit normal of two vectors. It fades where they line up, and only rounding is left."""
    across = torch.linalg.cross(normalize(first, dim=-1), normalize(second, dim=-1))
    return normalize(across, dim=-1, eps=_IN_LINE)


def either_sign(vectors: Tensor, generator: torch.Generator) -> Tensor:
    """A cross product with a random sign turns like a vector under reflections too."""
    return vectors * normal(generator, *vectors.shape[:-1], 1).sign()


def lopsidedness(along: Tensor, mask: Tensor) -> Tensor:
    """(rows, 2, axes) from (rows, points, axes): how lopsided a row is, as tells up from down."""
    count = mask.sum(1, keepdim=True)
    along = along / ((along.square().sum(1) / count).sqrt()[:, None] + 0.02)
    return torch.stack([along.pow(3).sum(1) / count, along.amax(1) + along.amin(1)], 1).tanh()
