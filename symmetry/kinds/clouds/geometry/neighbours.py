"""Nearest neighbours and bonds, across periodic boundaries too."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import product

import torch
from torch import Tensor

from ....learning.devices import constant
from ..elements import COVALENT_RADII
from .blocks import Block, flagged, take
from .lattices import dual
from .planes import dot
from .sorting import ascending, smallest

# Times the sum of two covalent radii: room for a strained bond, and short of a second neighbour.
BOND_TOLERANCE = 1.25
# Cells to each side, along the shortest lattice vector first: enough for 48 neighbours of one atom.
_MOST_SHELLS = (25, 6, 4)
# The squared distance of what is no neighbour. It is finite, so that it can be multiplied by 0.
_FAR = 1e37
_RADII = tuple(COVALENT_RADII)


@dataclass(frozen=True)
class Neighbours:
    """Per row, centre and neighbour, nearest first. `index` points into the block's points."""

    offsets: Tensor
    distances: Tensor
    index: Tensor
    mask: Tensor

    def chosen(self, order: Tensor) -> "Neighbours":
        order = order.movedim(2, 0)
        offsets = self.offsets.permute(3, 2, 0, 1).gather(1, order.expand(3, -1, -1, -1))
        rest = (self.distances, self.index, self.mask)
        return Neighbours.of_planes(offsets, *(p.movedim(2, 0).gather(0, order) for p in rest))

    @classmethod
    def of_planes(cls, offsets: Tensor, *rest: Tensor) -> "Neighbours":
        """From (3, neighbours, rows, centres) offsets, and the rest without the first axis."""
        return cls(offsets.permute(2, 3, 1, 0), *(part.movedim(0, 2) for part in rest))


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
    if block.dual is None:
        return found
    farthest = found.distances[..., -1].where(found.mask[..., -1], 1e6)
    reach = (farthest * block.mask.gather(1, centres)).amax(1, keepdim=True)
    searched = constant(tuple(shells), reach.device)
    most = constant(_MOST_SHELLS, reach.device).minimum(2 * searched)
    needed = (reach * block.dual.norm(dim=2)).ceil().minimum(most)
    is_short = (needed > searched).any(1, keepdim=True)
    widest = needed.where(is_short, 0).amax(0).maximum(searched).long()
    # The one wait of a search: what is found decides the shapes of the next.
    again, *wider = torch.cat([is_short.sum(0), widest]).tolist()
    if not again:
        return found
    short = flagged(is_short[:, 0], again)
    unsure = replace(block[short], rows=short)
    for piece in unsure.chunks(search_cost(block, centres.shape[1], wider)):
        further = nearest(piece, centres[piece.rows], count, wider)
        for name, values in vars(found).items():
            values[piece.rows] = getattr(further, name)
    return found


@cache
def _shifts(shells: tuple[int, ...], device: torch.device) -> Tensor:
    """(3, images), in lattice vectors. No shift comes first."""
    steps = (sorted(range(-each, each + 1), key=abs) for each in shells)
    return torch.tensor(list(product(*steps)), dtype=torch.float32, device=device).T.contiguous()


def _candidates(block: Block, shells: Sequence[int]) -> Tensor:
    """(4, rows, points, images): the planes of all periodic images, and their squared lengths."""
    points, absent = block.positions.permute(2, 0, 1)[..., None], _FAR * ~block.mask[..., None]
    if (lattice := block.lattice) is None or block.dual is None:
        found = points.new_empty(4, *points.shape[1:])
        found[:3] = points
    else:
        shifts = _shifts(tuple(shells), lattice.device)
        cells = (block.dual @ block.positions.mT).round()
        points = points - (lattice.mT @ cells).movedim(1, 0)[..., None]
        found = points.new_empty(4, *points.shape[1:3], shifts.shape[1])
        torch.add(points, (lattice.permute(2, 0, 1) @ shifts)[:, :, None], out=found[:3])
        absent = absent + _FAR * ((~lattice.any(2)).float() @ shifts.abs()).sign()[:, None]
    torch.add(dot(found[:3], found[:3]), absent, out=found[3])
    return found


def _nearest_within(block: Block, centres: Tensor, count: int, shells: Sequence[int]) -> Neighbours:
    candidates = _candidates(block, shells)
    images, candidates = candidates.shape[3], candidates.flatten(2)
    points, centres = candidates[:3], centres * images
    origins = points.gather(2, centres.expand(3, -1, -1))
    # Squared distance, less the centre's own square, which does not change the ranking.
    factors = torch.cat([-2 * origins, torch.ones_like(origins[:1])]).permute(1, 2, 0)
    ranking = factors.contiguous() @ candidates.movedim(0, 1)
    ranking.scatter_(2, centres[..., None], _FAR)
    if (missing := count - ranking.shape[2]) > 0:
        ranking = torch.nn.functional.pad(ranking, (0, missing), value=_FAR)
    index = smallest(ranking, count)
    found = ranking.gather(2, index).movedim(2, 0).contiguous() < _FAR / 2
    index = index.movedim(2, 0).contiguous().mul_(found)
    starts = torch.arange(len(block), device=index.device)[:, None] * points.shape[2]
    offsets = points.flatten(1).index_select(1, (index + starts).flatten()).view(3, *index.shape)
    offsets.sub_(origins[:, None]).mul_(found.to(offsets.dtype))
    distances = dot(offsets, offsets).sqrt_()
    return Neighbours.of_planes(offsets, distances, index // images if images > 1 else index, found)


def first_points(block: Block, count: int) -> Tensor:
    """(rows, count) indices of a random choice of points, hydrogen last."""
    slots = torch.arange(count, device=block.rows.device).clamp(max=block.mask.shape[1] - 1)
    return slots.expand(len(block), count)


def covalent_radii(block: Block) -> Tensor:
    assert block.species is not None
    return constant(_RADII, block.rows.device).take(block.species)


def stretch(block: Block, centres: Tensor, neighbours: Neighbours) -> Tensor:
    """Each neighbour's distance over the sum of the two covalent radii."""
    radii = covalent_radii(block)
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
    if block.lattice is None or block.dual is None:
        return block
    real = block.mask[..., None]
    along = (block.positions @ block.dual.mT).where(real, torch.nan)
    inside = (along % 1).where(real, along[:, :1] % 1)
    ordered = ascending(inside.mT).mT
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
