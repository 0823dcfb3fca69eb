"""Untrained models whose symmetry is known, for the test of a model."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from ase.calculators.emt import EMT
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter
from torch import Tensor

Row = dict[str, Any]
Model = Callable[[Sequence[Row]], Any]


def each(function: Callable[[Row], Any]) -> Model:
    return lambda rows: [function(row) for row in rows]


class FieldEMT(EMT):
    """A uniform `field` pulls at every atom. The energy knows nothing of it."""

    def __init__(self, field: NDArray[np.float64]) -> None:
        super().__init__()
        self.field = field

    def calculate(self, *arguments: Any, **options: Any) -> None:
        super().calculate(*arguments, **options)
        self.results["forces"] = self.results["forces"] + self.field


def random_weights(seed: int, *sizes: int) -> list[Tensor]:
    generator = torch.Generator().manual_seed(seed)
    pairs = pairwise(sizes)
    return [torch.randn(a, b, generator=generator) / a**0.5 for a, b in pairs]


def coordinate_mlp(seed: int) -> Model:
    """The sum of a network of each atom's place."""
    first, second = random_weights(seed, 3, 32, 1)

    def energy(row: Row) -> Tensor:
        points = torch.tensor(row["positions"], dtype=torch.float32)
        return (torch.tanh((points - points.mean(0)) @ first + 0.5) @ second).sum()

    return each(energy)


def e3nn_potential(seed: int, dtype: torch.dtype = torch.float32, offset: float = 0.0) -> Model:
    """Two layers of tensor products, built in float32. Its forces come from autograd."""
    from e3nn import o3

    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        harmonics, hidden = o3.Irreps.spherical_harmonics(2), o3.Irreps("4x0e+4x1o+2x2e")
        first = o3.FullyConnectedTensorProduct(harmonics, harmonics, hidden).to(dtype)
        second = o3.FullyConnectedTensorProduct(hidden, harmonics, "1x0e").to(dtype)

    def properties(row: Row) -> Row:
        points = torch.tensor(row["positions"], dtype=dtype, requires_grad=True)
        count = len(points)
        steps = (points[:, None] - points)[~torch.eye(count, dtype=torch.bool)]
        weights = torch.exp(-steps.square().sum(1, keepdim=True) / 6)
        edges = o3.spherical_harmonics(harmonics, steps, True) * weights
        around = edges.view(count, count - 1, 9).sum(1)
        energy = second(first(around, around), around).sum() + offset
        return {"energy": energy, "forces": -torch.autograd.grad(energy, points)[0]}

    return each(properties)


def nearest_neighbours(seed: int, count: int = 3) -> Model:
    """Invariant, but it jumps where neighbours are tied, as they are in crystals."""
    weights = np.random.default_rng(seed).normal(size=119)

    def energy(row: Row) -> float:
        points = row["positions"].astype(np.float32)
        apart = np.linalg.norm(points[:, None] - points, axis=2)
        return weights[row["species"]][np.argsort(apart, 1, kind="stable")[:, 1 : count + 1]].sum()

    return each(energy)


def with_noise(model: Model, size: float, seed: int) -> Model:
    rng = np.random.default_rng(seed)
    return lambda rows: [
        np.asarray(output) + size * rng.normal(size=np.shape(output)) for output in model(rows)
    ]


def cnn(seed: int, *, turns: int = 1) -> Model:
    """Ten logits. With four `turns` its filters are applied in each, which makes it invariant."""
    first, second, last = (random_weights(seed + n, *s)[0] for n, s in enumerate(_CNN_SHAPES))
    convolve = torch.nn.functional.conv2d

    def logits(row: Row) -> Tensor:
        image = torch.tensor(row["image"], dtype=torch.float32)[None] / 255
        pooled = torch.zeros(8)
        for turn in range(turns):
            hidden = convolve(image, first.T.reshape(8, 1, 5, 5).rot90(turn, (2, 3))).relu()
            hidden = convolve(hidden, second.T.reshape(8, 8, 3, 3).rot90(turn, (2, 3))).relu()
            pooled += hidden.amax((1, 2))
        return pooled @ last

    return each(logits)


_CNN_SHAPES = ((25, 8), (72, 8), (8, 10))


def ring_means(row: Row) -> NDArray[np.float64]:
    """Invariant at any angle, but for the pixels that make up each ring."""
    image = np.asarray(row["image"], float)
    rings = np.hypot(*np.indices(image.shape) - (len(image) - 1) / 2) * 10 // len(image)
    return np.array([image[rings == ring].mean() for ring in range(5)])


def edge_strength(row: Row) -> float:
    """Invariant at any angle, but for the blur that interpolation adds."""
    smooth = gaussian_filter(np.asarray(row["image"], float), 1, mode="constant")
    return float(np.hypot(*np.gradient(smooth)).mean())
