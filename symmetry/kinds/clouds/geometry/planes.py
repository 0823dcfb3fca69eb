"""Vectors as planes: (3, ...), with the components first and the longest axis last.

Torch works through the last axis in one sweep, so an axis of three there makes it ten times slower.
"""

from torch import Tensor


def planes_of(points: Tensor) -> Tensor:
    """(3, points, ...) from (..., points, 3)."""
    return points.movedim((-1, -2), (0, 1)).contiguous()


def dot(first: Tensor, second: Tensor) -> Tensor:
    """The sum of products over the first axis. The other axes broadcast."""
    (a, b, c), (x, y, z) = first.unbind(), second.unbind()
    return (a * x).addcmul_(b, y).addcmul_(c, z)


def unit(vectors: Tensor, least: float = 1e-12) -> Tensor:
    """Of length 1, except where they are shorter than `least`."""
    return vectors / dot(vectors, vectors).sqrt_().clamp_(min=least)


def applied(matrices: Tensor, planes: Tensor) -> Tensor:
    """(n, points, rows): each row's points under its own of the (rows, n, 3) matrices."""
    return dot(matrices.permute(2, 1, 0).contiguous()[:, :, None], planes)
