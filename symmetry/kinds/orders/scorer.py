"""The default scorer for atom order: a convolution along the list of atoms."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import pad, silu

from ...learning.learner import Recipe, mlp
from ..clouds.elements import SYMBOLS
from ..clouds.geometry.blocks import take

EFFORTS = {
    "quick": (32, Recipe(epochs=3, batch=64, learning_rate=1e-2, max_steps=1500)),
    "standard": (64, Recipe(epochs=10, batch=64, learning_rate=6e-3, min_steps=150)),
    "thorough": (96, Recipe(epochs=25, batch=64, learning_rate=4e-3, min_steps=400, draws=3)),
}
_SPECIES_FEATURES = 8
_PAIR_FEATURES = 16


class Atoms(NamedTuple):
    """(rows, atoms, ...) in the listed order, real atoms first.

    `coordinates` are fractional in a crystal. `positions` are in typical bond lengths. `site`
    describes the distances to the nearest neighbours, which equivalent sites share.
    """

    mask: Tensor
    species: Tensor
    coordinates: Tensor
    positions: Tensor
    site: Tensor


def reordered(atoms: Atoms, elements: Tensor) -> Atoms:
    """(rows, poses, atoms, ...) after (rows, poses, atoms) permutations."""
    order = elements.masked_fill(~atoms.mask[:, None], 2**30).argsort(2)
    return Atoms(*(take(part, order) for part in atoms))


def _nearness(values: Tensor) -> Tensor:
    return (values.square() + 1e-4).log_().mul_(0.25).add_(1)


class OrderScorer(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.species = nn.Embedding(len(SYMBOLS), _SPECIES_FEATURES)
        self.atom = nn.Linear(2 * _SPECIES_FEATURES + _PAIR_FEATURES + 9, width)
        self.window = nn.Linear(2 * width, width)
        self.head = mlp(2 * width + 1, width, 1)

    def forward(self, *batch: Tensor) -> Tensor:
        mask, species, coordinates, positions, site = reordered(Atoms(*batch[:-1]), batch[-1])
        sizes = mask.sum(2, keepdim=True)
        along = (torch.arange(mask.shape[2], device=mask.device) / sizes)[..., None]
        kinds = self.species(species)

        def following(values: Tensor) -> Tensor:
            return pad(values[:, :, 1:], (0, 0, 0, 1))

        step, same = following(coordinates) - coordinates, following(species[..., None])
        same = same == species[..., None]
        pair = [
            same,
            step * 2,
            # Equal, opposite or half a cell apart: how symmetric sites are related.
            _nearness((torch.pi * step).sin()),
            _nearness((2 * torch.pi * (following(coordinates) + coordinates)).sin()),
            _nearness(following(site) - site),
            (following(site) - site).tanh(),
            (following(positions) - positions).norm(dim=3, keepdim=True).log1p(),
            ((following(species[..., None]) - species[..., None]) / 8).tanh(),
            (following(kinds) - kinds) * 2,
        ]
        paired = following(mask[..., None])
        own = [kinds, 2 * coordinates - 1, site, along, along == 0, paired, paired * along]
        hidden = silu(self.atom(torch.cat([torch.cat(pair, 3) * paired, *own], 3)))
        hidden = hidden * mask[..., None]
        hidden = silu(self.window(torch.cat([hidden, following(hidden)], 3))) * mask[..., None]
        pooled = [hidden.sum(2) / sizes.sqrt(), hidden.max(2).values, sizes.log() - 2]
        return self.head(torch.cat(pooled, 2))[..., 0]
