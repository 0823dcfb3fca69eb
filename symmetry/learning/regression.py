"""Cross-fitted ridge regression. It has a closed form, so it cannot fail to converge."""

import torch
from torch import Tensor

from .devices import constant

PENALTIES = (1e-4, 1e-3, 1e-2, 1e-1, 1.0, 10.0, 1e3)
QUARTERS = 4


def cross_fit(features: Tensor, values: Tensor, weights: Tensor, quarters: Tensor) -> Tensor:
    """(2, slots, features, components): for each half of the rows, the fit on the other half.

    features: (rows, features), the last being the constant 1. values: (rows, slots, components).
    weights: (rows, slots). quarters: (rows,) in 0..3; 0 and 1 are the first half. The penalty is
    chosen between the two quarters that train, never on the half that is scored.
    """
    grams, products = [], []
    for quarter in range(QUARTERS):
        some, truth, weight = _among(quarters == quarter, features, values, weights)
        weighted = weight.T[:, None] * some.T
        grams.append(weighted @ some)
        products.append(weighted @ truth.transpose(0, 1))
    gram, product = torch.stack(grams).double(), torch.stack(products).double()
    penalized = torch.ones_like(gram[0, 0, 0])
    penalized[-1].fill_(1e-9)
    size = gram[..., -1, -1].mean(0).clamp(min=1)
    ridges = constant(PENALTIES, gram.device, gram.dtype)[:, None, None] * size[:, None] * penalized

    fits = []
    for first, second in ((2, 3), (0, 1)):
        errors = gram.new_zeros(len(PENALTIES))
        for train, check in ((first, second), (second, first)):
            trial = _solved(gram[train], ridges, product[train])
            errors += (trial * (gram[check] @ trial - 2 * product[check])).sum((1, 2, 3))
        best = ridges.index_select(0, errors.argmin(0, keepdim=True))
        fits.append(_solved(gram[first] + gram[second], best, product[first] + product[second]))
    return torch.cat(fits).float()


def _among(
    inside: Tensor, features: Tensor, values: Tensor, weights: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    """The rows `inside`. To count them a GPU would be waited for, so there the rest weigh 0."""
    if inside.device.type != "cpu":
        return features, values, weights * inside[:, None]
    rows = inside.nonzero()[:, 0]
    return features.index_select(0, rows), values[rows], weights[rows]


def _solved(gram: Tensor, ridges: Tensor, product: Tensor) -> Tensor:
    """(penalties, slots, features, components). The ridge keeps it regular, so it is unchecked."""
    systems = gram.repeat(len(ridges), 1, 1, 1)
    systems.diagonal(dim1=2, dim2=3).add_(ridges)
    return torch.linalg.solve_ex(systems, product[None]).result


def predict(features: Tensor, fits: Tensor, quarters: Tensor) -> Tensor:
    """(rows, poses, slots, components) from (rows, poses, features), each by its held-out fit."""
    # One product for both halves, with the rows last, reads the features once and copies none.
    both = fits.mT.flatten(0, 2) @ features.permute(1, 2, 0)
    first, second = both.unflatten(1, fits.mT.shape[:3]).unbind(1)
    return first.where(quarters < 2, second).movedim(3, 0).contiguous()
