"""Recentred neighbourhoods of randomly chosen points."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import torch
from torch import Tensor

from ....stats.seeds import Seed, uniform
from .blocks import Block, centred_block, take
from .neighbours import Neighbours, nearest, search_cost, stretch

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
        patches: list[Block] = []
        for block in blocks:
            for piece in block.chunks(search_cost(block, per_row) + 8 * per_row * most):
                reach = bond_limit * (1 + _SHELL_STEP * (scale - 1)) if atoms else None
                patches += _cut(piece, per_row, most, reach, generator)
        if patches:
            owners = torch.cat([patch.rows for patch in patches])
            numbers = torch.arange(len(owners)).to(owners).split([len(p) for p in patches])
            renumbered = [replace(p, rows=rows) for p, rows in zip(patches, numbers, strict=True)]
            yield scale, "bonds" if atoms else "points", renumbered, owners


def _cut(
    block: Block, per_row: int, most: int, reach: float | None, generator: torch.Generator
) -> list[Block]:
    # Hydrogen has one bond, which the patch of its partner holds already.
    keys = uniform(generator, *block.mask.shape) + block.heavy
    ranks, centres = keys.topk(min(per_row, keys.shape[1]))
    around: Neighbours = nearest(block, centres, most)
    inside = around.mask if reach is None else stretch(block, centres, around) < reach
    usable = (ranks >= 1) & inside.any(2)
    if not usable.any():
        return []
    width = int(inside.any(0).any(0).nonzero().max()) + 1
    mask = torch.cat([usable[..., None], inside[..., :width]], 2)[usable]
    offsets = torch.nn.functional.pad(around.offsets[:, :, :width], (0, 0, 1, 0))[usable]
    members = torch.cat([centres[..., None], around.index[..., :width]], 2)
    species = None if block.species is None else take(block.species, members)[usable]
    owners = block.rows[:, None].expand_as(usable)[usable]
    return [centred_block(owners, offsets, mask, species, generator)]
