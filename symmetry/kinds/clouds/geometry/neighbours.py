"""Nearest neighbours and bonds, across periodic boundaries too."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from ..elements import COVALENT_RADII
from .blocks import Block, take

# Times the sum of two covalent radii: room for a strained bond, and short of a second neighbour.
BOND_TOLERANCE = 1.25
# A cell of this few atoms may need a second shell of images to hold all the neighbours.
_SMALL_CELL_ATOMS = 6


@dataclass(frozen=True)
class Neighbours:
    """Per row, centre and neighbour, nearest first. `index` points into the block's points."""

    offsets: Tensor
    distances: Tensor
    index: Tensor
    mask: Tensor

    def chosen(self, order: Tensor) -> "Neighbours":
        offsets = self.offsets.gather(2, order[..., None].expand(*order.shape, 3))
        rest = (part.gather(2, order) for part in (self.distances, self.index, self.mask))
        return Neighbours(offsets, *rest)


def search_cost(block: Block, centres: int) -> int:
    """How many numbers `nearest` holds at once per row."""
    return max(centres, 4) * block.mask.shape[1] * (2 * _shells(block) + 1) ** 3


def _shells(block: Block) -> int:
    if block.cell is None:
        return 0
    return 2 if block.mask.shape[1] <= _SMALL_CELL_ATOMS else 1


def fractional(block: Block, points: Tensor) -> Tensor:
    """Coordinates along the periodic lattice vectors; 0 along the others."""
    assert block.cell is not None and block.pbc is not None
    lattice = (block.cell * block.pbc[..., None]).double()
    gram = lattice @ lattice.mT + torch.diag_embed(~block.pbc + 1e-9)
    return (points.double() @ lattice.mT @ torch.linalg.inv(gram)).float()


def nearest(block: Block, centres: Tensor, count: int) -> Neighbours:
    """The `count` nearest other points to each of the (rows, centres) indexed points."""
    points, mask, size = block.positions, block.mask, block.mask.shape[1]
    if block.cell is not None and block.pbc is not None:
        points = points - fractional(block, points).round() @ block.cell
        steps = torch.tensor([0, 1, -1, 2, -2][: 2 * _shells(block) + 1], device=points.device)
        shifts = torch.cartesian_prod(steps, steps, steps)  # no shift comes first
        allowed = ((shifts == 0) | block.pbc[:, None]).all(2)
        points = ((shifts.float() @ block.cell)[:, :, None] + points[:, None]).flatten(1, 2)
        mask = (allowed[..., None] & mask[:, None]).flatten(1)
    origins = take(points, centres)
    # Squared distance, less the centre's own square, which does not change the ranking.
    squares = points.square().sum(2).masked_fill(~mask, torch.inf)
    ranking = torch.baddbmm(squares[:, None], origins, points.mT, alpha=-2)
    ranking.scatter_(2, centres[..., None], torch.inf)
    if (missing := count - ranking.shape[2]) > 0:
        ranking = torch.nn.functional.pad(ranking, (0, missing), value=torch.inf)
    ranks, index = ranking.topk(count, largest=False)
    found = ranks.isfinite()
    index = index * found
    offsets = (take(points, index) - origins[:, :, None]) * found[..., None]
    return Neighbours(offsets, offsets.norm(dim=3), index % size, found)


def first_points(block: Block, count: int) -> Tensor:
    """(rows, count) indices of a random choice of points, hydrogen last."""
    slots = torch.arange(count, device=block.rows.device).clamp(max=block.mask.shape[1] - 1)
    return slots.expand(len(block), count)


def stretch(block: Block, centres: Tensor, neighbours: Neighbours) -> Tensor:
    """Each neighbour's distance over the sum of the two covalent radii."""
    assert block.species is not None
    radii = torch.as_tensor(COVALENT_RADII).to(block.positions)[block.species]
    contact = take(radii, centres)[..., None] + take(radii, neighbours.index)
    return (neighbours.distances / contact).masked_fill(~neighbours.mask, torch.inf)


def bond_limit(blocks: Sequence[Block]) -> float:
    """The largest stretch of a bond. It follows the data when lengths are not in angstrom."""
    stretches = []
    for block in blocks:
        few = next(block[:200].chunks(search_cost(block, 1)))
        centres = first_points(few, 1)
        stretches.append(stretch(few, centres, nearest(few, centres, 1)).flatten())
    typical = float(torch.cat(stretches).nan_to_num(posinf=1).median())
    # In angstrom, a bond is near the sum of the radii: 0.8 of it if triple. Bohr would give 1.9.
    return BOND_TOLERANCE * (1 if 0.75 < typical < 1.15 else typical)
