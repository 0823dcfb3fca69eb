"""Spherical-harmonic moments, and the random equivariant network that makes frames of them."""

from functools import cache

import torch
from torch import Tensor
from torch.nn.functional import normalize

from ....stats.seeds import Seed, normal
from .blocks import Block

DEGREES = range(1, 7)
# Vectors whose harmonics fit in the processor's cache, which makes them several times faster.
_CACHED = 2**14
_LAYERS = 3
# 10 and 100 times the noise that breaks ties, which is all that points anywhere in a symmetric row.
_LEAST_STRENGTH, _LEAST_SPREAD = 2e-4, 2e-3


def harmonics(vectors: Tensor, degrees: range) -> Tensor:
    """Real solid harmonics of (..., 3) vectors; each degree has norm 1 on the unit sphere."""
    from e3nn import o3  # takes seconds to import, and a clear global verdict never needs it

    flat = vectors.reshape(-1, 3)
    pieces = flat.split(_CACHED) if flat.device.type == "cpu" else [flat]
    found = [o3.spherical_harmonics(list(degrees), each, False, "norm") for each in pieces]
    return torch.cat(found).unflatten(0, vectors.shape[:-1])


def by_degree(values: Tensor, degrees: range) -> tuple[Tensor, ...]:
    return values.split([2 * degree + 1 for degree in degrees], -1)


def turned_moments(moments: Tensor, elements: Tensor) -> list[Tensor]:
    """Per degree, (rows, channels, harmonics) moments under (rows, poses, 3, 3) matrices.

    Each degree's Wigner matrix is coupled from the one below it and the element itself.
    """
    matrices = wigner = elements.flatten(0, 1)
    turned = []
    for degree, moment in zip(DEGREES, by_degree(moments, DEGREES), strict=True):
        if degree > 1:
            coupling = _coupling(degree - 1, 1, degree).to(moments) * (2 * degree + 1) ** 0.5
            half = (wigner @ coupling.flatten(1)).unflatten(2, (3, -1)).transpose(1, 2)
            whole = (matrices @ half.flatten(2)).view(len(matrices), -1, 2 * degree + 1)
            wigner = (whole.mT @ coupling.transpose(0, 1).flatten(0, 1)).mT
        moved = moment @ wigner.reshape(len(moments), -1, 2 * degree + 1).mT
        turned.append(moved.unflatten(2, (elements.shape[1], -1)).transpose(1, 2).flatten(2))
    return turned


def shape_irreps(block: Block) -> Tensor:
    """(rows, channels, 1o + 2e): moments of the points under several invariant weights."""
    reach = block.positions / block.radius[:, None, None]
    distance = reach.norm(dim=2)
    weights = [torch.ones_like(distance), distance - 1, (-distance.square()).exp()]
    if block.species is not None:
        element = (block.species + 1).log()
        weights += [element - 1.5, (2.3 * block.species).sin(), (element - 1.5) * (distance - 1)]
    shares = torch.stack(weights, 1) * (block.mask / block.mask.sum(1, keepdim=True))[:, None]
    irreps = shares @ harmonics(reach, range(1, 3))
    if block.cell is None:
        return irreps
    return torch.cat([irreps, 0.3 * harmonics(normalize(block.cell, dim=2), range(1, 3))], 1)


@cache
def _coupling(first: int, second: int, product: int) -> Tensor:
    from e3nn import o3

    return o3.wigner_3j(first, second, product).float()


def random_network(irreps: Tensor, seed: Seed) -> tuple[Tensor, Tensor]:
    """Three output vectors per row, and whether they fail to span a frame.

    A random linear layer gives three 1o and one 2e. Each later layer adds the tensor product
    2e x 1o -> 1o, which draws the first two vectors towards opposite ends of the shape's axes:
    that keeps the frames of similar shapes similar.
    """
    weights = normal(seed.on("cpu"), 4, irreps.shape[1]).to(irreps)
    weights[3] = 0.25 * weights[3]
    weights[3, 0] = weights[3, 0].sign()
    mixed = weights @ irreps
    vectors, quadrupole = mixed[:, :3, :3], mixed[:, 3, 3:]
    strength = vectors.norm(dim=2)[:, :2].amin(1)
    product = torch.einsum(
        "rq,qij->rij", normalize(quadrupole, dim=1), _coupling(2, 1, 1).to(irreps)
    )
    gains = irreps.new_tensor([2.2, -2.2, 0.0])[:, None]
    for _ in range(_LAYERS):
        vectors = normalize(vectors + gains * (vectors @ product), dim=2)
    spread = torch.linalg.cross(vectors[:, 0], vectors[:, 1]).norm(dim=1)
    return vectors, (strength < _LEAST_STRENGTH) | (spread < _LEAST_SPREAD)
