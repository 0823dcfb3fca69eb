"""Recentred neighbourhoods of randomly chosen points."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import torch
from torch import Tensor

from ....stats.seeds import Seed, uniform
from .blocks import Block, centred_block, flagged, take
from .neighbours import nearest, search_cost, stretch
from .sorting import smallest

_MAX_PER_ROW = 8
# Bond lengths from the centre, and the most neighbours that a patch of that reach keeps.
_SHELLS = {1: 12, 2: 24, 3: 48}
_SHELL_STEP = 0.75
_NEAREST_POINTS = (8, 32, 128)


def patch_blocks(
    blocks: Sequence[Block], count: int, bond_limit: float, seed: Seed
) -> Iterator[tuple[int, str, list[Block], Tensor]]:
    """Per scale: its size, the unit of that, the patches, and the row of each."""
    sizes = torch.cat([block.mask.sum(1) for block in blocks])
    per_row = min(_MAX_PER_ROW, math.ceil(count / len(sizes)))
    atoms = blocks[0].species is not None
    if atoms:
        scales = _SHELLS
    else:
        typical = int(sizes.median())
        fitting = [size for size in _NEAREST_POINTS if 2 * size <= typical]
        scales = {size: size - 1 for size in fitting or [max(2, typical // 2)]}
    for scale, most in scales.items():
        generator = (seed / scale).on(sizes.device)
        reach = bond_limit * (1 + _SHELL_STEP * (scale - 1)) if atoms else None
        cuts = [
            _cut(piece, per_row, most, reach, generator)
            for block in blocks
            for piece in block.chunks(search_cost(block, per_row) + 8 * per_row * most)
        ]
        patches = []
        # One wait for the shapes of all. Each cut is let go as soon as it is trimmed.
        for usable, width in torch.stack([cut.shape() for cut in cuts]).tolist():
            cut = cuts.pop(0)
            if usable:
                patches.append(cut.trimmed(usable, width, generator))
        if patches:
            owners = torch.cat([patch.rows for patch in patches])
            numbers = torch.arange(len(owners), device=owners.device).split(list(map(len, patches)))
            renumbered = [replace(p, rows=rows) for p, rows in zip(patches, numbers, strict=True)]
            yield scale, "bonds" if atoms else "points", renumbered, owners


class _Cut(NamedTuple):
    """One line per centre, which is its first point. An unusable one is masked whole."""

    owners: Tensor
    offsets: Tensor
    mask: Tensor
    species: Tensor | None

    def shape(self) -> Tensor:
        """How many lines are usable, and how many points the longest of them spans."""
        spans = torch.arange(1, 1 + self.mask.shape[1], device=self.mask.device)
        return torch.stack([self.mask[:, 0].sum(), (spans * self.mask.any(0)).amax()])

    def trimmed(self, usable: int, width: int, generator: torch.Generator) -> Block:
        lines = flagged(self.mask[:, 0], usable)
        offsets, mask = (p[:, :width].index_select(0, lines) for p in (self.offsets, self.mask))
        species = None if self.species is None else self.species[:, :width].index_select(0, lines)
        return centred_block(self.owners[lines], offsets, mask, species, generator)


def _cut(
    block: Block, per_row: int, most: int, reach: float | None, generator: torch.Generator
) -> _Cut:
    # Hydrogen has one bond, which the patch of its partner holds already.
    keys = uniform(generator, *block.mask.shape) + block.heavy
    centres = smallest(-keys, min(per_row, keys.shape[1]))
    around = nearest(block, centres, most)
    inside = around.mask if reach is None else stretch(block, centres, around) < reach
    usable = ((keys.gather(1, centres) >= 1) & inside.any(2))[..., None]
    mask = torch.cat([usable, inside & usable], 2).flatten(0, 1)
    offsets = torch.nn.functional.pad(around.offsets, (0, 0, 1, 0)).flatten(0, 1)
    species = None
    if block.species is not None:
        members = torch.cat([centres[..., None], around.index], 2)
        species = take(block.species, members).flatten(0, 1)
    return _Cut(block.rows[:, None].expand_as(centres).flatten(), offsets, mask, species)
