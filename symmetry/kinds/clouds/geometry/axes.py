"""Principal axes whose signs and ties are settled by chance, never by the coordinate axes."""

import torch
from torch import Tensor

from ....stats.seeds import normal
from .planes import dot, planes_of, unit

_SQUARINGS = 6
# The sine of half a degree, by which three decimals can bend a straight chain of atoms.
_IN_LINE = 0.01


def second_moment(points: Tensor) -> Tensor:
    """(..., 3, 3) with trace 1, from (..., points, 3) whose padding is zero."""
    planes = planes_of(points)
    moment = torch.stack([(planes * plane).sum(1) for plane in planes])
    return _with_trace_one(moment).movedim((0, 1), (-2, -1))


def _with_trace_one(moment: Tensor) -> Tensor:
    return moment.div_((moment[0, 0] + moment[1, 1]).add_(moment[2, 2]).clamp_(min=1e-30))


def longest_axis(moment: Tensor, generator: torch.Generator) -> Tensor:
    """Power iteration from a random start. `eigh` would sign its answer by a coordinate."""
    start = normal(generator, *moment.shape[:-1]).movedim(-1, 0).contiguous()
    power = planes_of(moment.mT)
    for _ in range(_SQUARINGS):
        power = _with_trace_one(dot(power[:, :, None], power))
    return unit(dot(power, start)).movedim(0, -1)


def shortest_axis(moment: Tensor, generator: torch.Generator) -> Tensor:
    # The cofactor matrix has the same axes, with their order reversed.
    (xx, xy, xz), (_, yy, yz), (_, _, zz) = planes_of(moment.mT)
    xx, yy, zz = xx + 1e-4, yy + 1e-4, zz + 1e-4
    a, b, c = xz * yz - xy * zz, xy * yz - xz * yy, xy * xz - xx * yz
    cofactors = [yy * zz - yz * yz, a, b, a, xx * zz - xz * xz, c, b, c, xx * yy - xy * xy]
    scaled = torch.stack(cofactors).mul_(1e4).unflatten(0, (3, 3))
    return longest_axis(scaled.movedim((0, 1), (-2, -1)), generator)


def plane_normal(first: Tensor, second: Tensor) -> Tensor:
    """The unit normal of two vectors. It fades where they line up, and only rounding is left."""
    (a, b, c), (x, y, z) = (unit(each.movedim(-1, 0)) for each in (first, second))
    across = torch.stack([b * z - c * y, c * x - a * z, a * y - b * x])
    return unit(across, _IN_LINE).movedim(0, -1)


def either_sign(vectors: Tensor, generator: torch.Generator) -> Tensor:
    """A cross product with a random sign turns like a vector under reflections too."""
    return vectors * normal(generator, *vectors.shape[:-1], 1).sign()


def lopsidedness(along: Tensor, mask: Tensor) -> Tensor:
    """(rows, 2, axes) from (rows, points, axes): how lopsided a row is, as tells up from down."""
    count, along = mask.sum(1), planes_of(along)
    squares = along.square()
    spread = (squares.sum(1) / count).sqrt() + 0.02
    skew = squares.mul_(along).sum(1) / (count * spread**3)
    return torch.stack([skew, (along.amax(1) + along.amin(1)) / spread]).tanh().permute(2, 0, 1)
