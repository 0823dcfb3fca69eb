"""Nearest neighbours and bonds, across periodic boundaries too."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from ..elements import COVALENT_RADII
from .blocks import Block, take
from .lattices import dual

# Times the sum of two covalent radii: room for a strained bond, and short of a second neighbour.
BOND_TOLERANCE = 1.25
# Cells to each side, along the shortest lattice vector first: enough for 48 neighbours of one atom.
_MOST_SHELLS = (25, 6, 4)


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


def search_cost(block: Block, centres: int, shells: Sequence[int] = (1, 1, 1)) -> int:
    """How many numbers `nearest` holds at once per row."""
    images = 1 if block.cell is None else math.prod(2 * each + 1 for each in shells)
    return max(centres, 4) * block.mask.shape[1] * images


def fractional(block: Block, points: Tensor) -> Tensor:
    """Coordinates along the periodic vectors of the stored cell; 0 along the others."""
    assert block.cell is not None and block.pbc is not None
    return points @ dual(block.cell * block.pbc[..., None]).mT


def nearest(
    block: Block, centres: Tensor, count: int, shells: Sequence[int] = (1, 1, 1)
) -> Neighbours:
    """The `count` nearest other points to each of the (rows, centres) indexed points.

    Rows whose neighbours may lie beyond `shells` of periodic images are searched again, with more.
    """
    found = _nearest_within(block, centres, count, shells)
    if block.lattice is None:
        return found
    farthest = found.distances[..., -1].where(found.mask[..., -1], 1e6)
    reach = (farthest * block.mask.gather(1, centres)).amax(1, keepdim=True)
    searched = reach.new_tensor(shells)
    most = reach.new_tensor(_MOST_SHELLS).minimum(2 * searched)
    needed = (reach * dual(block.lattice).norm(dim=2)).ceil().minimum(most)
    short = (needed > searched).any(1).nonzero()[:, 0]
    if not len(short):
        return found
    wider = needed[short].amax(0).maximum(searched).long().tolist()
    unsure = replace(block[short], rows=short)
    for piece in unsure.chunks(search_cost(block, centres.shape[1], wider)):
        again = nearest(piece, centres[piece.rows], count, wider)
        for name, values in vars(found).items():
            values[piece.rows] = getattr(again, name)
    return found


def _nearest_within(block: Block, centres: Tensor, count: int, shells: Sequence[int]) -> Neighbours:
    points, mask, size = block.positions, block.mask, block.mask.shape[1]
    if (lattice := block.lattice) is not None:
        points = points - (points @ dual(lattice).mT).round() @ lattice
        steps = (sorted(range(-each, each + 1), key=abs) for each in shells)  # no shift comes first
        shifts = torch.cartesian_prod(*(points.new_tensor(each) for each in steps))
        allowed = ((shifts == 0) | lattice.any(2)[:, None]).all(2)
        points = ((shifts @ lattice)[:, :, None] + points[:, None]).flatten(1, 2)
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


def gathered(block: Block) -> Block:
    """Periodic rows with the boundary moved into their widest gap along each lattice vector.

    Where it was stored, it tells which way the row was shifted before it was wrapped.
    """
    if block.lattice is None:
        return block
    real = block.mask[..., None]
    along = (block.positions @ dual(block.lattice).mT).where(real, torch.nan)
    inside = (along % 1).where(real, along[:, :1] % 1)
    ordered = inside.sort(1).values
    gaps = ordered.diff(dim=1, prepend=ordered[:, -1:] - 1)
    beyond = inside < ordered.gather(1, gaps.argmax(1, keepdim=True))
    shifts = (inside + beyond - along).round().nan_to_num()
    # The images are chosen so that most points stay where they were.
    shifts = (shifts - shifts.where(real, torch.nan).nanmedian(1, keepdim=True).values) * real
    moves = shifts @ block.lattice
    count = real.sum(1, keepdim=True)
    centre = moves.sum(1, keepdim=True) / count
    positions = (block.positions + moves - centre) * real
    radius = (positions.square() / count).sum((1, 2)).sqrt()
    moved = shifts.any(2).any(1)
    return replace(
        block,
        positions=positions,
        centroid=block.centroid + centre[:, 0],
        radius=radius.where(moved & (radius > 0), block.radius),
        leading=block.leading - centre,
    )
