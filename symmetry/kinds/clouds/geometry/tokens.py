"""What the cloud scorer sees: vectors that turn with a row, and numbers that do not.

The numbers are computed once per row. A new pose costs only one small matrix product.
"""

from collections.abc import Sequence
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
from .blocks import Block, in_row_order, take
from .neighbours import Neighbours, first_points, nearest, search_cost, stretch

MAX_TOKENS = 24
_CANDIDATES = 4
_SURFACE_POINTS = 8
_ARMS = 3
_NAMED_SPECIES = 4
# In bonds. Molecules that touch, in a liquid or a crystal, are about two apart.
_VACUUM = 3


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
    heavy = torch.cat([block.heavy.sum(1) for block in blocks])
    # A quantile, so that one huge row does not set the padding for all.
    count = min(MAX_TOKENS, int(heavy.kthvalue(max(1, int(0.9 * len(heavy)))).values))
    common = _common_species(blocks)
    pieces = [piece for block in blocks for piece in block.chunks(search_cost(block, count))]
    described = [
        (
            *_local(piece, count, view, bond_limit, common, generator),
            *_whole(piece, view, generator),
        )
        for piece in pieces
    ]
    tokens = Tokens(*(in_row_order(pieces, part) for part in zip(*described, strict=True)))
    return tokens._replace(
        numbers=standardized(tokens.numbers, tokens.mask),
        summary_numbers=standardized(tokens.summary_numbers),
    )


def _common_species(blocks: Sequence[Block]) -> Tensor | None:
    seen = [block.species[block.mask] for block in blocks if block.species is not None]
    if not seen:
        return None
    return torch.cat(seen).bincount(minlength=_NAMED_SPECIES).topk(_NAMED_SPECIES).indices


def _squashed(vectors: Tensor) -> Tensor:
    """The same direction, with a length below 1 that still grows with the true one."""
    return vectors * (0.25 + vectors.square().sum(-1, keepdim=True)).rsqrt()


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
    order = (rank + within).argsort(2)[..., :_ARMS]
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
) -> tuple[Tensor, Tensor, Tensor]:
    centres = first_points(block, count)
    mask = torch.arange(count, device=centres.device) < block.heavy.sum(1, keepdim=True)
    arms, lengths, surface = _arms(block, centres, view, bond_limit, generator)
    directions = normalize(arms.offsets, dim=-1)
    vectors = [directions, surface[:, :, None]]
    numbers = [(lengths + 1e-3).log(), (directions * directions.roll(1, 2)).sum(3)]
    if view.outline:
        origin = block.centroid[:, None] * view.stored_origin
        position = (take(block.positions, centres) + origin) / block.radius[:, None, None]
        vectors.append(_squashed(position)[:, :, None])
        numbers += [(position.norm(dim=2, keepdim=True) + 0.05).log()]
        numbers += [(directions * vectors[-1]).sum(3)]
    members = torch.cat([centres[..., None], arms.index], 2)
    if block.species is not None and common is not None:
        species = take(block.species, members)
        numbers += [(species[..., None] == common).flatten(2), (species[..., :1] + 1).log()]
    if view.ordered:
        place = take(block.place, members)
        share = place / (place.amax((1, 2), keepdim=True) + 1)
        numbers += [share, place == 0, place == 1, place == 2]
    return torch.cat(vectors, 2), torch.cat(numbers, 2), mask


def _whole(block: Block, view: View, generator: torch.Generator) -> tuple[Tensor, Tensor]:
    vectors = [block.positions.new_zeros(len(block), 0, 3)]
    numbers = [block.mask.sum(1, keepdim=True).log()]
    radius = block.radius[:, None, None]
    if view.outline:
        moment = second_moment(block.positions)
        longest, shortest = longest_axis(moment, generator), shortest_axis(moment, generator)
        middle = either_sign(torch.linalg.cross(longest, shortest), generator)
        axes = torch.stack([longest, middle, shortest], 1)
        reach = block.positions / radius
        skew = (reach * reach.square().sum(2, keepdim=True)).sum(1) / numbers[0].exp()
        vectors += [axes, _squashed(4 * skew)[:, None]]
        leanings = lopsidedness(reach @ axes.mT, block.mask)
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
