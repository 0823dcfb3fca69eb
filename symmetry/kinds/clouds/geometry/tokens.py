"""What the cloud scorer sees: vectors that turn with a row, and numbers that do not.

The numbers are computed once per row. A new pose costs only one small matrix product.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import normalize

from ....learning.learner import standardized
from .axes import (
    either_sign,
    longest_axis,
    lopsidedness,
    plane_normal,
    second_moment,
    shortest_axis,
)
from .blocks import Block, per_row, species_counts, take
from .neighbours import Neighbours, first_points, nearest, search_cost, stretch
from .planes import applied, dot, planes_of
from .sorting import smallest

MAX_TOKENS = 24
_CANDIDATES = 4
_SURFACE_POINTS = 8
_ARMS = 3
_NAMED_SPECIES = 4
# In bonds. Molecules that touch, in a liquid or a crystal, are about two apart.
_VACUUM = 3
# Enough to tell the mean and spread of a number to 1%.
_SAMPLED = 20_000
# About what describing a token holds at once, beside the search.
_NUMBERS_PER_TOKEN = 64


class Tokens(NamedTuple):
    """A token is a point with its nearest neighbours; the summary describes the whole row.

    vectors: (rows, tokens, vectors, 3). numbers: (rows, tokens, n). mask: (rows, tokens).
    summary_vectors: (rows, vectors, 3). summary_numbers: (rows, n).
    """

    vectors: Tensor
    numbers: Tensor
    mask: Tensor
    summary_vectors: Tensor
    summary_numbers: Tensor


@dataclass(frozen=True, kw_only=True)
class View:
    """What the scorer may see. Without `outline`, only neighbourhoods: no cell, no outer shape.

    With it, the summary vectors start with the three principal axes and the skew.
    """

    ordered: bool = False
    stored_origin: bool = False
    outline: bool = True


def make_tokens(
    blocks: Sequence[Block], view: View, bond_limit: float, generator: torch.Generator
) -> Tokens:
    heavy = per_row(blocks, lambda block: block.heavy.sum(1))
    # A quantile, so that one huge row does not set the padding for all.
    count = min(MAX_TOKENS, int(heavy.kthvalue(max(1, int(0.9 * len(heavy)))).values))
    species = species_counts(blocks)
    common = None if species is None else species.topk(_NAMED_SPECIES).indices

    def local(piece: Block) -> tuple[Tensor, Tensor]:
        return _local(piece, min(count, piece.mask.shape[1]), view, bond_limit, common, generator)

    def whole(piece: Block) -> tuple[Tensor, Tensor]:
        return _whole(piece, view, generator)

    mask = torch.arange(count, device=heavy.device) < heavy[:, None]
    pieces = [piece for block in blocks for piece in block.chunks(_cost(block, count))]
    vectors, numbers = _filled(pieces, local, count)
    pieces = [piece for block in blocks for piece in block.chunks(8 * block.mask.shape[1])]
    summary_vectors, summary_numbers = _filled(pieces, whole)
    _standardize(numbers, mask)
    return Tokens(vectors, numbers, mask, summary_vectors, standardized(summary_numbers))


def _cost(block: Block, count: int) -> int:
    count = min(count, block.mask.shape[1])
    return search_cost(block, count) + _NUMBERS_PER_TOKEN * count


def _filled(
    pieces: Sequence[Block], describe: Callable[[Block], Sequence[Tensor]], width: int | None = None
) -> list[Tensor]:
    """The descriptions in row order, with zeros up to `width` along their second axis."""
    rows = sum(map(len, pieces))
    tables: list[Tensor] = []
    for piece in pieces:
        parts = describe(piece)
        tables = tables or [p.new_zeros(rows, width or p.shape[1], *p.shape[2:]) for p in parts]
        for table, part in zip(tables, parts, strict=True):
            table[:, : part.shape[1]].index_copy_(0, piece.rows, part)
    return tables


def _standardize(numbers: Tensor, mask: Tensor) -> None:
    """As `standardized`, but in place, and without a wait to count the mask."""
    stride = 1 + mask.numel() // (2 * _SAMPLED)
    seen, weights = numbers[::stride].flatten(0, 1), mask[::stride].flatten().float()
    weights /= weights.sum()
    mean = weights @ seen
    spread = (weights @ (seen - mean).square_()).sqrt()
    numbers.sub_(mean).div_(spread + 0.05).clamp_(-5, 5)


def _squashed(vectors: Tensor) -> Tensor:
    """The same direction, with a length below 1 that still grows with the true one."""
    planes = vectors.movedim(-1, 0)
    return (planes * dot(planes, planes).add_(0.25).rsqrt_()).movedim(0, -1)


def _arms(
    block: Block, centres: Tensor, view: View, bond_limit: float, generator: torch.Generator
) -> tuple[Neighbours, Tensor, Tensor]:
    """Each centre's neighbours, their relative lengths, and the normal of its surface."""
    hides_cell = block.cell is not None and not view.outline
    if block.species is None:
        around = nearest(block, centres, _SURFACE_POINTS)
        if hides_cell:
            around = _in_sight(around, around.distances / around.distances[..., :1])
        surface = shortest_axis(second_moment(around.offsets), generator)
        arms = around.chosen(first_points(block, _ARMS)[:, None].expand(*centres.shape, _ARMS))
        return arms, arms.distances / block.radius[:, None, None], surface
    around = nearest(block, centres, _CANDIDATES)
    if hides_cell:
        around = _in_sight(around, stretch(block, centres, around) / bond_limit)
    lengths = (stretch(block, centres, around) / bond_limit).clamp(max=3)
    # Bonds to heavy atoms hold a molecule's frame, so they come first.
    rank = 8 * (lengths > 1) + 4 * (take(block.species, around.index) == 1) + 16 * ~around.mask
    within = torch.tanh(take(block.place, around.index) / 16) if view.ordered else lengths
    order = smallest(rank + within, _ARMS)
    arms = around.chosen(order)
    plane = plane_normal(arms.offsets[:, :, 0], arms.offsets[:, :, 1])
    return arms, lengths.gather(2, order), either_sign(plane, generator)


def _in_sight(around: Neighbours, bonds: Tensor) -> Neighbours:
    """A small molecule's next neighbour is its own image across the box, which shows the cell."""
    near = around.mask & (bonds < _VACUUM)
    return Neighbours(around.offsets * near[..., None], around.distances * near, around.index, near)


def _local(
    block: Block,
    count: int,
    view: View,
    bond_limit: float,
    common: Tensor | None,
    generator: torch.Generator,
) -> tuple[Tensor, Tensor]:
    centres = first_points(block, count)
    arms, lengths, surface = _arms(block, centres, view, bond_limit, generator)
    # As planes: vectors are (3, n, rows, tokens), and numbers (n, rows, tokens).
    directions = arms.offsets.permute(3, 2, 0, 1) / arms.distances.movedim(2, 0).clamp(min=1e-12)
    vectors = [directions, surface.movedim(2, 0)[:, None]]
    numbers = [(lengths.movedim(2, 0) + 1e-3).log(), dot(directions, directions.roll(1, 1))]
    if view.outline:
        origin = block.centroid[:, None] * view.stored_origin
        position = (block.positions[:, :count] + origin).movedim(2, 0).contiguous()
        position /= block.radius[:, None]
        vectors.append(_squashed(position.movedim(0, 2)).movedim(2, 0)[:, None])
        numbers += [(dot(position, position).sqrt() + 0.05).log()[None]]
        numbers += [dot(directions, vectors[-1])]
    members = torch.cat([centres[None], arms.index.movedim(2, 0)])
    if block.species is not None and common is not None:
        species = block.species.expand(len(members), -1, -1).gather(2, members).float()
        named = species[:, None] == common.float()[:, None, None]
        numbers += [named.flatten(0, 1), (species[:1] + 1).log()]
    if view.ordered:
        place = block.place.expand(len(members), -1, -1).gather(2, members)
        share = place / (place.amax((0, 2), keepdim=True) + 1)
        numbers += [share, place == 0, place == 1, place == 2]
    joined = torch.cat([each.transpose(0, 1) for each in vectors])
    return joined.permute(2, 3, 0, 1), torch.cat(numbers).movedim(0, 2)


def _whole(block: Block, view: View, generator: torch.Generator) -> tuple[Tensor, Tensor]:
    vectors = [block.positions.new_zeros(len(block), 0, 3)]
    numbers = [block.mask.sum(1, keepdim=True).log()]
    radius = block.radius[:, None, None]
    if view.outline:
        reach = planes_of(block.positions) / block.radius
        moment = second_moment(reach.permute(2, 1, 0))
        longest, shortest = longest_axis(moment, generator), shortest_axis(moment, generator)
        middle = either_sign(torch.linalg.cross(longest, shortest), generator)
        axes = torch.stack([longest, middle, shortest], 1)
        skew = (reach * dot(reach, reach)).sum(1).T / numbers[0].exp()
        vectors += [axes, _squashed(4 * skew)[:, None]]
        leanings = lopsidedness(applied(axes, reach).permute(2, 1, 0), block.mask)
        vectors += [(leanings[..., None] * axes[:, None]).flatten(1, 2)]
        numbers += [((axes @ moment) * axes).sum(2), leanings.abs().flatten(1)]
        if block.cell is not None:
            vectors.append(cell_directions(block.cell, generator))
        if view.stored_origin:
            vectors.append(_squashed(block.centroid[:, None] / radius))
    if view.ordered:
        leading = block.leading
        steps = normalize(leading.diff(dim=1), dim=-1)
        plane = plane_normal(steps[:, :1], steps[:, 1:2])
        origin = block.centroid[:, None] * view.stored_origin
        vectors += [steps, either_sign(plane, generator), _squashed((leading + origin) / radius)]
        numbers += [(leading[:, :, None] - leading[:, None]).norm(dim=3).flatten(1) / radius[:, 0]]
    return torch.cat(vectors, 1), torch.cat(numbers, 1)


def cell_directions(cell: Tensor, generator: torch.Generator) -> Tensor:
    """The lattice vectors and the normal of the first two."""
    face = either_sign(torch.linalg.cross(cell[:, :1], cell[:, 1:2]), generator)
    return normalize(torch.cat([cell, face], 1), dim=-1)
