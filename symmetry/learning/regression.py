"""Cross-fitted ridge regression. It has a closed form, so it cannot fail to converge."""

import torch
from torch import Tensor

PENALTIES = (1e-4, 1e-3, 1e-2, 1e-1, 1.0, 10.0, 1e3)
QUARTERS = 4


def cross_fit(features: Tensor, values: Tensor, weights: Tensor, quarters: Tensor) -> Tensor:
    """(2, slots, features, components): for each half of the rows, the fit on the other half.

    features: (rows, features), the last being the constant 1. values: (rows, slots, components).
    weights: (rows, slots). quarters: (rows,) in 0..3; 0 and 1 are the first half. The penalty is
    chosen between the two quarters that train, never on the half that is scored.
    """
    inside = quarters == torch.arange(QUARTERS, device=quarters.device)[:, None]
    grams, products = [], []
    for rows in inside:
        weighted = weights[rows].T[:, None] * features[rows].T
        grams.append(weighted @ features[rows])
        products.append(weighted @ values[rows].transpose(0, 1))
    gram, product = torch.stack(grams).double(), torch.stack(products).double()
    penalized = torch.ones_like(gram[0, 0, 0])
    penalized[-1] = 1e-9
    size = gram[..., -1, -1].mean(0).clamp(min=1)
    ridges = (
        gram.new_tensor(PENALTIES)[:, None, None, None] * size[:, None, None] * penalized.diag()
    )

    fits = []
    for first, second in ((2, 3), (0, 1)):
        errors = gram.new_zeros(len(PENALTIES))
        for train, check in ((first, second), (second, first)):
            trial = torch.linalg.solve(gram[train] + ridges, product[train][None])
            errors += (trial * (gram[check] @ trial - 2 * product[check])).sum((1, 2, 3))
        system = gram[first] + gram[second] + ridges[errors.argmin()]
        fits.append(torch.linalg.solve(system, product[first] + product[second]))
    return torch.stack(fits).float()


def predict(features: Tensor, fits: Tensor, quarters: Tensor) -> Tensor:
    """(rows, poses, slots, components) from (rows, poses, features), each by its held-out fit."""
    first, second = (torch.einsum("rpf,sfc->rpsc", features, fit) for fit in fits)
    return first.where((quarters < 2)[:, None, None, None], second)
