"""Features of degree 0, 1 and 2 in e3nn's basis: nine components, laid end to end."""

from functools import cache

import torch
from e3nn import o3
from torch import Tensor

DEGREES = range(3)
SIZES = [2 * degree + 1 for degree in DEGREES]
COMPONENTS = sum(SIZES)


@cache
def coupling(first: int, second: int, result: int) -> Tensor:
    """(result, first, second) Clebsch-Gordan coefficients, scaled to keep the variance."""
    return o3.wigner_3j(result, first, second, dtype=torch.float32) * (2 * result + 1) ** 0.5


def matrix_basis() -> Tensor:
    """(9, 9): each component as a flat 3 x 3 matrix."""
    return torch.cat([coupling(1, 1, degree).flatten(1) for degree in DEGREES])


@cache
def _quadratic_forms(device: torch.device, dtype: torch.dtype) -> Tensor:
    return coupling(1, 1, 2).to(device, dtype)


def wigner(elements: Tensor) -> Tensor:
    """(n, 9, 9): how (n, 3, 3) rotations or reflections act on the harmonics of a direction."""
    basis = _quadratic_forms(elements.device, elements.dtype)
    moved = elements[:, None] @ basis @ elements.mT[:, None]
    matrices = elements.new_zeros(len(elements), COMPONENTS, COMPONENTS)
    matrices[:, 0, 0], matrices[:, 1:4, 1:4] = 1, elements
    matrices[:, 4:, 4:] = basis.flatten(1) @ moved.flatten(2).mT
    return matrices
