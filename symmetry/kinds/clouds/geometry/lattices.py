"""The shortest vectors that span a periodic lattice, however its cell was sheared."""

from itertools import product

import torch
from torch import Tensor

from ....learning.devices import constant
from .planes import dot

# Each round at least halves a shear, as in Euclid's algorithm.
_MOST_ROUNDS = 40
_NEARBY = tuple(product((0, 1, -1), repeat=2))


def reduction(cells: Tensor, pbc: Tensor) -> Tensor:
    """(rows, 3, 3) whole numbers that turn float64 cells into Minkowski's bases, shortest first.

    The vectors that are not periodic become zero, and come last.
    """
    whole = torch.diag_embed(pbc.double())
    moving = torch.arange(len(cells), device=cells.device)
    for _ in range(_MOST_ROUNDS):
        before, cell = whole[moving], cells[moving]
        lengths = (before @ cell).square().sum(2).where(before.any(2), torch.inf)
        after = before.gather(1, lengths.argsort(dim=1, stable=True)[..., None].expand(-1, -1, 3))
        after[:, 1] = _shortened(after[:, 1], after[:, 0], 0 * after[:, 0], cell)
        after[:, 2] = _shortened(after[:, 2], after[:, 0], after[:, 1], cell)
        whole[moving] = after
        moving = moving[(after != before).flatten(1).any(1)]
        if not len(moving):
            break
    return whole


def _shortened(line: Tensor, first: Tensor, second: Tensor, cells: Tensor) -> Tensor:
    """The (rows, 3) `line` less the nearest whole sum of the other two."""
    v, a, b = (torch.stack([line, first, second], 1) @ cells).permute(1, 2, 0).contiguous()
    aa, ab, bb, av, bv = dot(a, a), dot(a, b), dot(b, b), dot(a, v), dot(b, v)
    # The ridge gives no share to a vector that is zero, and keeps parallel ones finite.
    ridge = 1e-12 * (aa + bb) + 1e-100
    aa, bb = aa + ridge, bb + ridge
    shares = (torch.stack([bb * av - ab * bv, aa * bv - ab * av]) / (aa * bb - ab * ab)).round()
    nearby = shares[:, None] + constant(_NEARBY, line.device, line.dtype).T[..., None]
    tried = torch.cat([torch.zeros_like(nearby[:, :1]), nearby], 1)
    left = v[:, None] - tried[0] * a[:, None] - tried[1] * b[:, None]
    lengths = dot(left, left)
    # A vector stays unless another is clearly shorter, so that rounding cannot keep it moving.
    lengths[0] *= 1 - 1e-9
    best = tried.gather(1, lengths.min(0).indices.expand(2, 1, -1)).mT
    return line - best[0] * first - best[1] * second


def dual(lattice: Tensor) -> Tensor:
    """The vectors whose products with a point are its coordinates along those of the lattice."""
    lattice = lattice.double()
    gram = lattice @ lattice.mT + torch.diag_embed(~lattice.any(2) + 1e-9)
    return (torch.linalg.inv_ex(gram).inverse @ lattice).float()
