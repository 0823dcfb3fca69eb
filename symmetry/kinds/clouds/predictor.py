"""What the task test sees of whole clouds."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import normalize, pad

from ...groups.base import turn
from ...learning.learner import standardized
from ...stats.seeds import Seed, normal
from ..whole_rows import WholeRows
from .geometry.axes import longest_axis, second_moment, shortest_axis
from .geometry.blocks import Block, flagged, in_row_order, species_counts

_SLICES = 8
_ARROWS, _LINES = 96, 32
_NAMED_SPECIES = 6


class Shapes(NamedTuple):
    """Rows along their three principal `axes`, (rows, 3, 3).

    profiles: (rows, 3, n, slices), from one end of each axis to the other. spans: (rows, 3, n).
    sizes: (rows, n). parts: (rows, n, 3), where the points of each sort lie.
    """

    axes: Tensor
    profiles: Tensor
    spans: Tensor
    sizes: Tensor
    parts: Tensor
    measures: Tensor


def whole_clouds(
    blocks: Sequence[Block], index: Tensor, elements: Tensor, stored_origin: bool, seed: Seed
) -> WholeRows:
    """The rows `index`, in rising order, under their `elements`."""
    wanted = index.new_zeros(sum(map(len, blocks)), dtype=torch.bool).index_fill_(0, index, True)
    counts = torch.stack([wanted[block.rows].sum() for block in blocks]).tolist()
    chosen = [b[flagged(wanted[b.rows], count)] for b, count in zip(blocks, counts, strict=True)]
    cost = 3 * elements.shape[1]
    pieces = [piece for block in chosen for piece in block.chunks(cost * block.mask.shape[1])]
    generator, common = seed.on(index.device), _common_species(pieces)
    described = [
        (
            *_shape(piece, common, stored_origin, generator),
            _measures(piece, elements[torch.searchsorted(index, piece.rows)], stored_origin),
        )
        for piece in pieces
    ]
    shapes = Shapes(*(in_row_order(pieces, part) for part in zip(*described, strict=True)))
    arrows, lines = _read_profiles(shapes, seed / "network")
    axes = turn(shapes.axes, elements)
    # One product gives both, which spares a copy of the largest tables.
    both = torch.cat([pad(arrows, (0, _LINES)), pad(lines, (_ARROWS, 0))], 1)
    along_each = [torch.cat([along, along.square() - 1 / 3], 2) @ both for along in axes.unbind(3)]
    ends = shapes.profiles + shapes.profiles.flip(3)
    invariants = [shapes.sizes, shapes.spans.flatten(1), ends[..., : _SLICES // 2].flatten(1)]
    parts = turn(shapes.parts, elements).flatten(2)
    return WholeRows(torch.cat(invariants, 1), shapes.measures, [parts, *along_each])


def _common_species(blocks: Sequence[Block]) -> Tensor | None:
    if (counts := species_counts(blocks)) is None:
        return None
    return counts.topk(min(_NAMED_SPECIES, int(counts.count_nonzero()))).indices


def _measures(block: Block, elements: Tensor, stored_origin: bool) -> Tensor:
    """(rows, poses, n): where a posed row begins and ends on each axis, and how it spreads."""
    # Padding lies at the centroid, so it is never an end and adds to no sum.
    along = (elements.flatten(1, 2) @ block.positions.mT).unflatten(1, (-1, 3))
    bottom, top = along.amin(3), along.amax(3)
    count, radius = block.mask.sum(1)[:, None, None], block.radius[:, None, None]
    along /= radius[..., None]
    moment = elements @ second_moment(block.positions / radius)[:, None] @ elements.mT
    spread = moment.diagonal(dim1=2, dim2=3).clamp(min=0).sqrt()
    lengths = torch.cat([top - bottom, top, bottom, spread * radius], 2)
    found = [
        lengths,
        lengths / radius,
        (top - bottom) / (top - bottom).roll(1, 2).clamp(min=1e-6 * radius),
        moment.roll(1, 3).diagonal(dim1=2, dim2=3),
        along.pow(3).sum(3) / count,
    ]
    if stored_origin:
        centre = turn(block.centroid[:, None], elements)[:, :, 0]
        found += [centre, centre.abs(), centre + top, centre + bottom]
    if block.cell is not None:
        edges = turn(block.cell, elements)
        found += [edges.flatten(2), edges.abs().sum(2)]
    return torch.cat(found, 2)


def _shape(
    block: Block, common: Tensor | None, stored_origin: bool, generator: torch.Generator
) -> tuple[Tensor, ...]:
    reach = block.positions / block.radius[:, None, None]
    moment = second_moment(reach)
    longest, shortest = longest_axis(moment, generator), shortest_axis(moment, generator)
    middle = normalize(torch.linalg.cross(longest, shortest), dim=1)
    axes = torch.stack([longest, middle, shortest], 1)
    along = axes @ reach.mT
    bottom, top = along.amin(2, keepdim=True), along.amax(2, keepdim=True)
    extent = (top - bottom).clamp(min=1e-6)
    count = block.mask.sum(1, keepdim=True)
    shares = block.mask / count
    squares = reach.square().sum(2)

    sorts = [shares, shares * squares]
    sizes = [count, block.radius[:, None], block.radius[:, None] * extent[..., 0]]
    sizes += [squares.amax(1, keepdim=True), (sorts[1] * squares).sum(1, keepdim=True)]
    weights = [shares[:, None], shares[:, None] * (squares[:, None] - along.square())]
    if block.species is not None and common is not None:
        members = (block.species[:, None] == common[:, None]) * shares[:, None]
        sorts += members.unbind(1)
        sizes += [(members.sum(2) * count).round(), (block.species * block.mask).sum(1)[:, None]]
        sizes += [(members * squares[:, None]).sum(2)]
        weights += [(shares * (block.species + 1).log())[:, None]]
    parts = torch.stack(sorts[1:], 1) @ reach
    sizes.append(parts.norm(dim=2))
    if stored_origin:
        sizes.append(block.centroid.norm(dim=1, keepdim=True))
    if block.cell is not None:
        sizes += [block.cell.norm(dim=2), torch.linalg.det(block.cell).abs()[:, None]]

    slices = ((along - bottom) / extent * _SLICES).long().clamp(0, _SLICES - 1)
    empty = along.new_zeros(len(block), 3, _SLICES)
    mass, *others = (empty.scatter_add(2, slices, each.expand_as(along)) for each in weights)
    profiles = torch.stack([mass.sqrt(), *(each / (mass + 0.01) for each in others)], 2)
    spread = (along.square() * shares[:, None]).sum(2, keepdim=True).sqrt()
    return axes, profiles, torch.cat([extent, spread], 2), torch.cat(sizes, 1), parts


def _read_profiles(shapes: Shapes, seed: Seed) -> tuple[Tensor, Tensor]:
    """(rows, axes, n) twice, from a frozen random network that reads each axis from both ends.

    What changes sign with the end makes an arrow of the axis, as from a table's legs to its top.
    What does not makes a line of it. Neither depends on the sign that the axis was given.
    """
    profiles = torch.stack([shapes.profiles, shapes.profiles.flip(3)]).flatten(3)
    spans = torch.cat([shapes.spans, shapes.spans.flatten(1)[:, None].expand(-1, 3, -1)], 2)
    inputs = standardized(torch.cat([profiles, spans.expand(2, -1, -1, -1)], 3))
    generator, width = seed.on("cpu"), inputs.shape[3]
    weights = normal(generator, width, _ARROWS).to(inputs) / width**0.5
    forth, back = (inputs @ weights + 0.5 * normal(generator, _ARROWS).to(inputs)).relu()
    return forth - back, (forth + back)[..., :_LINES]
