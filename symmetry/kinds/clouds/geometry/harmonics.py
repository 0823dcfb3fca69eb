"""Spherical-harmonic moments, and the random equivariant network that makes frames of them."""

import math
from functools import cache

import torch
from torch import Tensor
from torch.nn.functional import normalize

from ....learning.devices import constant
from ....stats.seeds import Seed, normal
from .blocks import Block
from .planes import dot, planes_of

DEGREES = range(1, 7)
# Vectors whose harmonics fit in the processor's cache, which makes them several times faster.
_CACHED = 2**13
# Directions whose harmonics span those of each degree, with a condition number below 8.
_NODES = 16
_LAYERS = 3
# 10 and 100 times the noise that breaks ties, which is all that points anywhere in a symmetric row.
_LEAST_STRENGTH, _LEAST_SPREAD = 2e-4, 2e-3


def harmonics(vectors: Tensor, degrees: range) -> Tensor:
    """Real solid harmonics of (..., 3) vectors; each degree has norm 1 on the unit sphere.

    They equal those of e3nn, which takes a second to import.
    """
    planes = vectors.reshape(-1, 3).T
    found = planes.new_empty(planes.shape[1], degrees.stop**2 - degrees.start**2)
    step = _at_once(1, planes)
    for piece, part in zip(planes.split(step, 1), found.split(step), strict=True):
        part.copy_(_of_planes(piece.contiguous(), degrees).T)
    return found.unflatten(0, vectors.shape[:-1])


def summed_harmonics(vectors: Tensor, mask: Tensor) -> Tensor:
    """(rows, n, harmonics): those of (rows, tokens, n, 3) vectors, over the unmasked tokens."""
    step, sums = _at_once(mask.shape[1] * vectors.shape[2], vectors), []
    for piece, real in zip(vectors.split(step), mask.split(step), strict=True):
        planes = (piece * real[..., None, None]).permute(3, 1, 0, 2).contiguous()
        sums.append(_of_planes(planes, DEGREES).sum(1).movedim(0, 2))
    return torch.cat(sums)


def _at_once(vectors_each: int, like: Tensor) -> int:
    return max(1, (_CACHED if like.device.type == "cpu" else 2**20) // vectors_each)


def _of_planes(planes: Tensor, degrees: range) -> Tensor:
    """(harmonics, ...) from contiguous (3, ...), each degree from the two below. The pole is y."""
    flat = planes.flatten(1)
    (x, y, z), squares = flat, dot(flat, flat)
    found = flat.new_empty(max(2, degrees.stop) ** 2, len(x))
    found[0], found[1:4] = 1, flat
    for degree in range(2, degrees.stop):
        older, last, new = (found[n**2 : (n + 1) ** 2] for n in range(degree - 2, degree + 1))
        rise, fall = _recurrence(degree, flat.device, flat.dtype)
        torch.mul(last, y, out=new[1:-1]).mul_(rise)
        new[2:-2].addcmul_(older * fall, squares)
        scale = math.sqrt(1 - 0.5 / degree)
        torch.mul(last[0], z, out=new[0]).addcmul_(last[-1], x).mul_(scale)
        torch.mul(last[-1], z, out=new[-1]).addcmul_(last[0], x, value=-1).mul_(scale)
    return found[degrees.start**2 : degrees.stop**2].unflatten(1, planes.shape[1:])


@cache
def _recurrence(degree: int, device: torch.device, dtype: torch.dtype) -> tuple[Tensor, Tensor]:
    order = torch.arange(1 - degree, degree, device=device, dtype=dtype)[:, None]
    spans = degree**2 - order**2
    fall = -(((degree - 1) ** 2 - order**2) / spans).sqrt()
    return (2 * degree - 1) / spans.sqrt(), fall[1:-1]


def by_degree(values: Tensor, degrees: range) -> tuple[Tensor, ...]:
    return values.split([2 * degree + 1 for degree in degrees], -1)


def turned_moments(moments: Tensor, elements: Tensor) -> list[Tensor]:
    """Per degree, (rows, channels, harmonics) moments under (rows, poses, 3, 3) matrices.

    A moment is a weighted sum of the harmonics at fixed nodes, so it is enough to turn those.
    """
    nodes, inverses = _nodes(moments.device, moments.dtype)
    (rows, channels, _), poses = moments.shape, elements.shape[1]
    weights = [
        part @ each for part, each in zip(by_degree(moments, DEGREES), inverses, strict=True)
    ]
    turned = [moments.new_empty(rows, poses, channels, 2 * degree + 1) for degree in DEGREES]
    step = _at_once(poses * _NODES, moments)
    for start in range(0, rows, step):
        some = slice(start, start + step)
        planes = elements[some].permute(2, 0, 1, 3).contiguous() @ nodes
        moved = by_degree(_of_planes(planes, DEGREES).movedim(0, 3), DEGREES)
        for table, weight, at_nodes in zip(turned, weights, moved, strict=True):
            sums = at_nodes.mT.flatten(1, 2) @ weight[some].mT
            table[some] = sums.unflatten(1, (poses, -1)).mT
    return [table.flatten(2) for table in turned]


@cache
def _nodes(device: torch.device, dtype: torch.dtype) -> tuple[Tensor, list[Tensor]]:
    """A spiral of (3, nodes) over a hemisphere, and per degree the map from moments to weights."""
    number = torch.arange(_NODES, dtype=torch.float64)
    height, angle = (number + 0.5) / _NODES, number * math.pi * (3 - 5**0.5)
    ring = (1 - height**2).sqrt()
    nodes = torch.stack([ring * angle.sin(), height, ring * angle.cos()])
    inverses = map(torch.linalg.pinv, by_degree(harmonics(nodes.T, DEGREES), DEGREES))
    return nodes.to(device, dtype), [each.to(device, dtype) for each in inverses]


def shape_irreps(block: Block) -> Tensor:
    """(rows, channels, 1o + 2e): moments of the points under several invariant weights."""
    reach = planes_of(block.positions) / block.radius
    distance = dot(reach, reach).sqrt()
    weights = [torch.ones_like(distance), distance - 1, (-distance.square()).exp()]
    if block.species is not None:
        species = block.species.T.contiguous()
        element = (species + 1).log()
        weights += [element - 1.5, (2.3 * species).sin(), (element - 1.5) * (distance - 1)]
    shares = (block.mask / block.mask.sum(1, keepdim=True)).T.contiguous()
    terms = _of_planes(reach, range(1, 3)).mul_(shares)
    irreps = torch.stack([(terms * weight).sum(1) for weight in weights]).movedim(2, 0)
    if block.cell is None:
        return irreps
    return torch.cat([irreps, 0.3 * harmonics(normalize(block.cell, dim=2), range(1, 3))], 1)


@cache
def _coupling(device: torch.device) -> Tensor:
    """(5, 3, 3): the harmonics of degree 2 as quadratic forms, which is Wigner's 3j of 2, 1, 1."""
    axes = torch.eye(3, device=device)
    sums, differences = (harmonics(axes[:, None] + sign * axes, range(2, 3)) for sign in (1, -1))
    forms = (sums - differences).movedim(2, 0)
    return forms / forms.norm()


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
        "rq,qij->rij", normalize(quadrupole, dim=1), _coupling(irreps.device).to(irreps.dtype)
    )
    gains = constant((2.2, -2.2, 0.0), irreps.device, irreps.dtype)[:, None]
    for _ in range(_LAYERS):
        vectors = normalize(vectors + gains * (vectors @ product), dim=2)
    spread = torch.linalg.cross(vectors[:, 0], vectors[:, 1]).norm(dim=1)
    return vectors, (strength < _LEAST_STRENGTH) | (spread < _LEAST_SPREAD)
