"""What lies around each atom or point, in radial shells times spherical harmonics.

It is computed once per row. A new pose then costs one small matrix product per site.
"""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import normalize

from ....learning.devices import constant
from ....stats.seeds import uniform
from ..geometry.blocks import Block, flagged, species_counts, take
from ..geometry.harmonics import harmonics
from ..geometry.neighbours import Neighbours, nearest, search_cost
from ..geometry.sorting import smallest
from .irreps import COMPONENTS, DEGREES, SIZES

MAX_ATOMS, CLOUD_SITES = 64, 24
_NEIGHBOURS, _CLOUD_NEIGHBOURS = 24, 256
_SHELLS, _CLOUD_SHELLS = 7, (0.15, 0.3, 0.6, 1.2, 2.4)
_NAMED_SPECIES = 4


class Densities(NamedTuple):
    """One line per site, ordered by row. `place` is the site's position in its stored row.

    features: (sites, 9, channels). species: atomic numbers, 0 in a plain cloud.
    """

    features: Tensor
    species: Tensor
    owners: Tensor
    place: Tensor


def make_densities(blocks: Sequence[Block], generator: torch.Generator) -> Densities:
    shells = None if blocks[0].species is None else _Shells(blocks)
    most = CLOUD_SITES if shells is None else MAX_ATOMS
    pieces = [piece for block in blocks for piece in block.chunks(_cost(block, most))]
    sites = torch.stack([piece.mask[:, :most].sum() for piece in pieces]).tolist()
    found = [
        _describe(piece, most, count, shells, generator)
        for piece, count in zip(pieces, sites, strict=True)
    ]
    joined = Densities(*map(torch.cat, zip(*found, strict=True)))
    del found
    _standardize(joined.features)
    order = joined.owners.argsort(stable=True)
    return Densities(*(part[order] for part in joined))


def _cost(block: Block, most: int) -> int:
    count = min(block.mask.shape[1], most)
    return max(search_cost(block, count), count * _NEIGHBOURS * _SHELLS * COMPONENTS)


class _Shells:
    """Radial shells per neighbour species. They follow the data, whatever its unit of length."""

    def __init__(self, blocks: Sequence[Block]) -> None:
        distances, found = [], []
        for block in blocks:
            few = block[:: 1 + sum(map(len, blocks)) // 1000]
            for piece in few.chunks(search_cost(few, 1)):
                around = nearest(piece, piece.mask.sum(1, keepdim=True) // 2, _NEIGHBOURS)
                distances.append(around.distances.flatten())
                found.append(around.mask.flatten())
        counts = species_counts(blocks)
        assert counts is not None
        present = int(counts.count_nonzero())
        self.named = counts.argsort(descending=True, stable=True)[: min(present, _NAMED_SPECIES)]
        self.has_others = present > _NAMED_SPECIES
        seen = torch.cat([torch.cat(distances)[torch.cat(found)], blocks[0].radius[:1]])
        self.near, self.far = float(seen.quantile(0.01)), 1.2 * float(seen.quantile(0.9)) + 1e-9

    def weights(self, around: Neighbours, species: Tensor) -> Tensor:
        """(rows, sites, neighbours, channels) for neighbours of these species."""
        distances = around.distances
        # The shells are narrow near the centre, where bond lengths matter.
        near = max(self.near, 0.1 * self.far)
        depth = (distances.clamp(min=1e-9) / near).log() / torch.tensor(self.far / near).log()
        steps = _SHELLS * depth[..., None] - torch.arange(_SHELLS, device=distances.device)
        # The last neighbour counts for nothing, since in a lattice it ties with some left out.
        edge = distances.where(around.mask, self.far)[..., -1:].clamp(1e-9, self.far)
        fade = (1 - (distances / edge).clamp(max=1) ** 4) ** 2 * around.mask
        radial = (-steps.square().clamp(max=20)).exp() * fade[..., None]
        named = species[..., None] == self.named
        if self.has_others:
            named = torch.cat([named, ~named.any(-1, keepdim=True)], -1)
        return (named[..., None] * radial[..., None, :]).flatten(-2)


def _describe(
    block: Block, most: int, sites: int, shells: _Shells | None, generator: torch.Generator
) -> Densities:
    """Up to `most` of each row, which makes `sites` in all."""
    keys = uniform(generator, *block.mask.shape) + ~block.mask
    centres = smallest(keys, min(most, keys.shape[1]))
    position = take(block.positions, centres)
    if shells is None or block.species is None:
        length = block.radius[:, None, None]
        offsets = block.positions[:, None, :_CLOUD_NEIGHBOURS] - position[:, :, None]
        reach = offsets.norm(dim=3, keepdim=True) / length[..., None]
        mask = block.mask[:, None, :_CLOUD_NEIGHBOURS, None]
        weights = (
            (1 - (reach / constant(_CLOUD_SHELLS, reach.device)).square()).clamp(min=0).square()
        )
        weights *= (mask & (reach > 0)) / mask.sum(2, keepdim=True)
        species = torch.zeros_like(centres)
    else:
        length = position.new_full((), shells.far)
        around = nearest(block, centres, _NEIGHBOURS)
        offsets, species = around.offsets, take(block.species, centres)
        weights = shells.weights(around, take(block.species, around.index))
    local = harmonics(normalize(offsets, dim=3), DEGREES).mT @ weights
    features = torch.cat([local, _outline(block, position / length)], 3)
    real = flagged(take(block.mask, centres).flatten(), sites)
    owners = block.rows[:, None].expand_as(centres)
    parts = (features, species, owners, take(block.place, centres).long())
    return Densities(*(part.flatten(0, 1).index_select(0, real) for part in parts))


def _outline(block: Block, position: Tensor) -> Tensor:
    """(rows, sites, 9, channels): the row's size, and its cell or the site's place in it."""
    if block.cell is not None:
        vectors = block.cell[:, None].expand(-1, position.shape[1], -1, -1)
        outline = harmonics(normalize(vectors, dim=3), DEGREES)
        outline[..., 0] = vectors.norm(dim=3).log1p()
        return outline.mT
    vectors = torch.stack([position, normalize(position, dim=2, eps=0.05)], 2)
    outline = harmonics(vectors, DEGREES)
    outline[..., 0, 0], outline[..., 1, 0] = position.norm(dim=2), block.radius.log()[:, None]
    return outline.mT


def _standardize(features: Tensor) -> None:
    """In place. All components of one degree share their scale, so no direction is favoured."""
    features[:, 0] -= features[:, 0].mean(0)
    for part in features.split(SIZES, 1):
        spread = torch.linalg.vector_norm(part, dim=(0, 1)) / part[..., 0].numel() ** 0.5
        # The floor keeps the channels of a rare species from drowning the others.
        part /= spread + 0.3 * spread.median() + 1e-6
