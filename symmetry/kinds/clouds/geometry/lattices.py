"""The shortest vectors that span a periodic lattice, however its cell was sheared."""

from itertools import product

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

# Each round at least halves a shear, as in Euclid's algorithm.
_MOST_ROUNDS = 40
_NEARBY = np.array(list(product((0, 1, -1), repeat=2)))


def reduction(cells: NDArray[np.float64], pbc: NDArray[np.bool_]) -> NDArray[np.float64]:
    """(rows, 3, 3) whole numbers that turn cells into Minkowski's bases, shortest vector first.

    The vectors that are not periodic become zero, and come last.
    """
    whole = np.eye(3) * pbc[..., None]
    for _ in range(_MOST_ROUNDS):
        before = whole
        lengths = np.where(whole.any(2), np.square(whole @ cells).sum(2), np.inf)
        whole = np.take_along_axis(whole, lengths.argsort(1, kind="stable")[..., None], 1)
        for line in (1, 2):
            whole[:, line] = _shortened(whole[:, line], whole[:, :2] * [[1], [line - 1]], cells)
        if np.array_equal(whole, before):
            break
    return whole


def _shortened(line: NDArray, others: NDArray, cells: NDArray) -> NDArray:
    """`line` less the nearest whole sum of the (rows, 2, 3) `others`."""
    shares = (line[:, None] @ cells @ np.linalg.pinv(others @ cells, rtol=1e-6)).round()
    tried = np.concatenate([line[:, None], line[:, None] - (shares + _NEARBY) @ others], 1)
    lengths = np.square(tried @ cells).sum(2)
    # A vector stays unless another is clearly shorter, so that rounding cannot keep it moving.
    lengths[:, 0] *= 1 - 1e-9
    return tried[np.arange(len(tried)), lengths.argmin(1)]


def dual(lattice: Tensor) -> Tensor:
    """The vectors whose products with a point are its coordinates along those of the lattice."""
    lattice = lattice.double()
    gram = lattice @ lattice.mT + torch.diag_embed(~lattice.any(2) + 1e-9)
    return (torch.linalg.inv(gram) @ lattice).float()
