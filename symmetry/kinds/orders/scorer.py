"""The default scorer for atom order: a convolution along the list of atoms."""

from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import pad, silu

from ...learning.learner import Recipe, largest, mlp
from ..clouds.elements import SYMBOLS
from ..clouds.geometry.blocks import take

_recipe = partial(Recipe, batch=128, learning_rate=3e-2, whitened=True, checks=4)
EFFORTS = {
    "quick": (32, _recipe(epochs=1.5, batch=64, min_steps=40, max_steps=750)),
    "standard": (64, _recipe(epochs=5, min_steps=60, draws=2)),
    "thorough": (128, _recipe(epochs=12, learning_rate=1e-2, min_steps=200, draws=3, checks=8)),
}
_SPECIES_FEATURES = 8
_FIXED_FEATURES = 25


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


def _next(values: Tensor) -> Tensor:
    """Those of the following atom, where the atoms are the last axis."""
    return pad(values[..., 1:], (0, 1))


def _described(atoms: Atoms) -> Tensor:
    """(rows, poses, atoms, features): of each atom, and of the step to the next."""
    # With the features first, each lies in one long run, which is several times as quick to fill.
    coordinates, positions, site = (part.movedim(3, 0).contiguous() for part in atoms[2:])
    species, paired = atoms.species[None].float(), _next(atoms.mask[None].float())
    along = torch.arange(species.shape[3], device=species.device) / atoms.mask.sum(2, keepdim=True)
    step, other_site, other_species = (_next(part) - part for part in (coordinates, site, species))
    pair = [
        (other_species == 0).float(),
        (other_species / 8).tanh(),
        step * 2,
        # Equal, opposite or half a cell apart: how symmetric sites are related.
        _nearness((torch.pi * step).sin()),
        _nearness((2 * torch.pi * (2 * coordinates + step)).sin()),
        _nearness(other_site),
        other_site.tanh(),
        (_next(positions) - positions).square_().sum(0, keepdim=True).sqrt_().log1p_(),
    ]
    own = [2 * coordinates - 1, site, along[None], (along[None] == 0).float(), paired * along]
    return torch.cat([torch.cat(pair) * paired, paired, *own]).movedim(0, 3)


class OrderScorer(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.species = nn.Embedding(len(SYMBOLS), _SPECIES_FEATURES)
        self.kinds = nn.Linear(2 * _SPECIES_FEATURES, width, bias=False)
        self.atom = nn.Linear(_FIXED_FEATURES, width)
        # What an atom gives to the window that starts at it, and to the one before.
        self.own, self.before = nn.Linear(width, width // 2), nn.Linear(width, width // 2)
        self.head = mlp(width + 1, width, 1)

    def forward(self, *batch: Tensor) -> Tensor:
        atoms = reordered(Atoms(*batch[:-1]), batch[-1])
        mask, sizes = atoms.mask[..., None].float(), atoms.mask.sum(2, keepdim=True)
        # Rolled round, the last atom meets the first, which this hides.
        paired = _next(atoms.mask)[..., None].float()
        kinds = self.species(atoms.species)
        kinds = torch.cat([kinds, (kinds.roll(-1, 2) - kinds) * (2 * paired)], 3)
        hidden = silu(self.atom(_described(atoms)) + self.kinds(kinds))
        hidden = silu(self.own(hidden).addcmul(self.before(hidden).roll(-1, 2), paired)) * mask
        pooled = [hidden.sum(2) / sizes.sqrt(), largest(hidden), sizes.log() - 2]
        return self.head(torch.cat(pooled, 2))[..., 0]
