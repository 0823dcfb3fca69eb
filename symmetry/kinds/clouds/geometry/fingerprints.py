"""Descriptors that show when two clouds are one object, or one object in one pose."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial

import torch
from torch import Tensor
from torch.nn.functional import normalize

from ....groups.base import MatrixGroup
from ....stats.copies import CopyDescriptor, Identities
from ....stats.seeds import Seed, normal
from ..elements import COVALENT_RADII
from .blocks import Block, in_row_order, per_row, species_counts, take
from .neighbours import covalent_radii
from .planes import applied, dot, planes_of
from .sorting import smallest

_WAVES = 16
_MAX_GRAPH_ATOMS = 256
_GRAPH_ROUNDS = 4
_TRACKED_POINTS, _SOME_POINTS = 12, 256
# Up to this many rows of one molecule are kept together anyway, by their bond graph.
_FEW_FRAMES = 5
# Radii between unit vectors. On real molecules and shapes, under 1% of randomly turned copies come
# so close to their original. The looser two may join only isolated sets, or one long run.
_SPECTRUM_RADIUS, _TRACKED_RADIUS, _ATTITUDE_RADIUS, _OUTLINE_RADIUS = 0.2, 0.3, 0.4, 0.5
# Cells are copied, not measured anew, so this allows only a relaxation's strain of 5%.
_CELL_RADIUS = 0.05
# Waves about as long as a row's radius show its detail, and longer than the row only its outline.
_DETAIL, _OUTLINE = 6.0, 2.5
# Allows for noise of 3% of a row's radius, as augmentation adds it.
_SIGNATURE_RADIUS = 0.05
# Solids have a room of 0.5, slabs with their vacuum 2, and liquid water 4. With more, the cell is a
# box around molecules.
_BOX = 12
# The shapes of fewer points differ in so few ways that independent rows would pass for copies.
_TELLING_POINTS = 4
# Unit vectors in random poses add up to about the count of each one's copies, here far exceeded.
_PLAINLY_ALIGNED = 200


def _mixed(values: Tensor) -> Tensor:
    """A 16-bit hash: sums of these stay exact in float32."""
    values = values * 2654435761 % 2147483647
    return values * values % 2147483647 % 65521


def sum_hash(codes: Tensor, mask: Tensor) -> Tensor:
    return ((_mixed(codes + 1) * 2**24 + _mixed(codes + 70001)) * mask).sum(1)


def composition(blocks: Sequence[Block]) -> Tensor:
    """Per row, a hash of the count of each species, or of points."""
    return per_row(
        blocks, lambda b: sum_hash(b.mask.long() if b.species is None else b.species, b.mask)
    )


def bond_graphs(blocks: Sequence[Block], bond_limit: float) -> Tensor | None:
    """Per row, a hash of the bond graph, which conformers share. None unless rows are molecules."""
    if blocks[0].species is None:
        return None
    if blocks[0].cell is not None and per_row(blocks, partial(_room, bond_limit)).median() < _BOX:
        return None
    return per_row(blocks, lambda block: _graph_hash(block, bond_limit), cost=32)


def identities(blocks: Sequence[Block], graphs: Tensor | None) -> Identities | None:
    # Without hydrogen, a bond graph tells no bond orders, so different molecules share one.
    species = species_counts(blocks)
    return None if graphs is None or species is None else Identities(graphs, bool(species[1]))


def _room(bond_limit: float, block: Block) -> Tensor:
    """The cell's volume over that of a cube around each atom, as wide as its longest bond."""
    assert block.cell is not None and block.species is not None
    widths = 2 * bond_limit * covalent_radii(block)
    return block.cell.det().abs() / (widths**3 * block.mask).sum(1)


def _graph_hash(block: Block, bond_limit: float) -> Tensor:
    assert block.species is not None
    codes = _mixed(block.species + 1)
    if block.mask.shape[1] <= _MAX_GRAPH_ATOMS:
        points = block.positions
        radii = bond_limit * covalent_radii(block)
        squares = points.square().sum(2)
        apart = torch.baddbmm(squares[:, None] + squares[..., None], points, points.mT, alpha=-2)
        bonds = (
            (apart < (radii[:, None] + radii[..., None]).square()) & block.mask[:, None]
        ).float()
        for _ in range(_GRAPH_ROUNDS):
            codes = _mixed((bonds @ codes.float()[..., None])[..., 0].long() + 31 * codes)
    return sum_hash(codes, block.mask)


def cells(blocks: Sequence[Block]) -> Tensor:
    return in_row_order(blocks, [block.cell for block in blocks if block.cell is not None])


@cache
def _element_shifts(device: torch.device) -> Tensor:
    """(2, waves, elements): the cosine and sine of the angle by which each shifts each wave."""
    counted = torch.arange(1, 1 + _WAVES, device=device)[:, None]
    angles = 2.3 * torch.arange(len(COVALENT_RADII), device=device) * counted
    return torch.stack([angles.cos(), angles.sin()])


def _spectra(block: Block, waves: Tensor, turns: Tensor | None, exact: bool) -> Tensor:
    """(rows, 1 or 2, n): the Fourier transform at the (3, waves), less its mean over all rotations.

    If `exact`, a second follows, which differs for atoms of other elements or at another scale.
    """
    reach = planes_of(block.positions) / block.radius
    weights = (block.mask if block.species is None else block.mask * block.species.sqrt()).T
    weights = weights.contiguous().float()
    angles = (dot(reach, reach).sqrt() * waves[:, 0].norm()).clamp(min=1e-6)
    if turns is not None:
        reach = applied(turns[block.rows].mT, reach)
    phases = (waves.T @ reach.flatten(1)).unflatten(1, reach.shape[1:])
    real = phases.cos().sub_(angles.sin() / angles).mul_(weights)
    imaginary = phases.sin_().mul_(weights)
    found = [torch.cat([real.sum(1), imaginary.sum(1)])]
    if exact and block.species is not None:
        # Each element shifts each wave by its own angle, and 10% in size shifts all by 0.3.
        shifts = _element_shifts(waves.device).flatten(0, 1)
        cos, sin = shifts.index_select(1, block.species.T.flatten()).view(2, *real.shape)
        real, imaginary = (part.sum(1) for part in _shifted(real, imaginary, cos, sin))
        size = 3 * block.radius.log()
        found.append(torch.cat(_shifted(real, imaginary, size.cos(), size.sin())))
    return normalize(torch.stack(found).movedim(2, 0).contiguous(), dim=2)


def _shifted(real: Tensor, imaginary: Tensor, cos: Tensor, sin: Tensor) -> tuple[Tensor, Tensor]:
    return (real * cos).addcmul_(imaginary, sin, value=-1), (real * sin).addcmul_(imaginary, cos)


def _power(block: Block, waves: Tensor) -> Tensor:
    """The strength of each wave, which a part of the cloud has too, wherever its centre lies."""
    mask = block.mask[:, :_SOME_POINTS]
    points = planes_of(block.positions[:, :_SOME_POINTS] * mask[..., None])
    phases = (waves.T @ points.flatten(1)).unflatten(1, points.shape[1:])
    # Each point of the padding has the phase 0.
    real = phases.cos().sum(1) - (~mask).sum(1)
    strength = real.hypot(phases.sin_().sum(1)).T.contiguous()
    return normalize(strength - strength.mean(1, keepdim=True), dim=1)


def _tracked(block: Block) -> Tensor:
    """(rows, 12, 3): points at fixed places of the stored order, which frames of a run keep."""
    order = smallest(block.place + 2.0**30 * ~block.mask, block.mask.shape[1])
    shares = torch.linspace(0, 1, _TRACKED_POINTS, device=order.device)
    chosen = order.gather(1, (shares * (block.mask.sum(1, keepdim=True) - 1)).round().long())
    points = take(block.positions, chosen)
    # Hydrogen swings about, and says little of the pose.
    return points * (0.3 + 0.7 * block.heavy.gather(1, chosen))[..., None]


def _attitudes(tracked: Tensor, family: Tensor) -> Tensor:
    """(rows, 3, 3): the linear map from a family's first row to each row, which ignores flexing."""
    ids = family.unique(return_inverse=True)[1]
    numbers = torch.arange(len(ids), device=ids.device)
    reference = tracked[numbers.scatter_reduce(0, ids, numbers, "amin", include_self=False)[ids]]
    spread = reference.mT @ reference
    ridge = 0.1 * spread.norm(dim=(1, 2), keepdim=True) * torch.eye(3, device=ids.device) + 1e-12
    return torch.linalg.solve_ex(spread + ridge, reference.mT @ tracked).result.nan_to_num(0, 0, 0)


def _turns(blocks: Sequence[Block], group: MatrixGroup, seed: Seed) -> Tensor:
    return group.draw(sum(map(len, blocks)), (seed / "turns").on(blocks[0].rows.device))


def _of_vectors(
    values: Tensor, turns: Tensor, radius: float, family: Tensor | None
) -> CopyDescriptor:
    stored, scrambled = (normalize(v.flatten(1), dim=1) for v in (values, values @ turns))
    return CopyDescriptor(stored, radius, scrambled, family)


def copy_descriptors(
    blocks: Sequence[Block], graphs: Tensor | None, group: MatrixGroup, seed: Seed
) -> list[CopyDescriptor]:
    """Close copies of any rows; looser ones among rows that are plainly the same object."""
    turns, atoms = _turns(blocks, group, seed), blocks[0].species is not None
    directions = normalize(normal((seed / "waves").on("cpu"), 3, _WAVES), dim=0).to(turns)

    def spectra(frequency: float, turns: Tensor | None = None, exact: bool = False) -> Tensor:
        describe = partial(_spectra, waves=frequency * directions, turns=turns, exact=exact)
        return per_row(blocks, describe, 2 * _WAVES)

    formulas = composition(blocks)
    family = formulas if graphs is None else graphs
    tracked = per_row(blocks, _tracked)
    stored, scrambled = spectra(_DETAIL, exact=True), spectra(_DETAIL, turns, exact=True)
    found = [CopyDescriptor(stored[:, -1], _SPECTRUM_RADIUS, scrambled[:, -1])]
    outline = cache(lambda: spectra(_OUTLINE)[:, 0])
    if atoms and family.unique(return_counts=True)[1].max() > _FEW_FRAMES:
        attitudes = _of_vectors(_attitudes(tracked, family), turns, _ATTITUDE_RADIUS, family)
        found.append(replace(attitudes, join="isolated"))
        chance = spectra(_OUTLINE, turns)[:, 0]
        found.append(CopyDescriptor(outline(), _OUTLINE_RADIUS, chance, family, join="run"))
    found.append(_of_vectors(tracked, turns, _TRACKED_RADIUS, family))
    if atoms:
        found.append(CopyDescriptor(stored[:, 0], _SPECTRUM_RADIUS, scrambled[:, 0], alike=True))
    radius = per_row(blocks, lambda block: block.radius).median()
    many = normalize(normal((seed / "parts").on("cpu"), 3, 3 * _WAVES), dim=0).to(turns) / radius

    def power(frequency: float) -> Tensor:
        return per_row(blocks, partial(_power, waves=frequency * many), 3 * _WAVES)

    views = [power(_OUTLINE)]
    # Neighbours in an aligned set are alike too, and joining them would only cost rows to learn on.
    if len(turns) * views[0].mean(0).square().sum() > _PLAINLY_ALIGNED:
        return found
    views += map(power, (_DETAIL, 2 * _DETAIL) if atoms else (_DETAIL,))
    return [*found, CopyDescriptor.of_adjacent([*views, outline()])]


def cell_descriptors(
    blocks: Sequence[Block], group: MatrixGroup, seed: Seed
) -> list[CopyDescriptor]:
    """The frames of one run share their cell, and so do defects and substitutions of a crystal."""
    turns = _turns(blocks, group, seed)
    alike = replace(_of_vectors(cells(blocks), turns, _CELL_RADIUS, None), alike=True)
    return [replace(alike, family=composition(blocks), alike=False), alike]


def pose_free_descriptor(blocks: Sequence[Block], graphs: Tensor | None) -> CopyDescriptor:
    def describe(block: Block) -> Tensor:
        assert block.signature is not None
        if block.lattice is None:
            return block.signature * (block.mask.sum(1, keepdim=True) >= _TELLING_POINTS)
        return torch.cat([block.signature, (block.lattice.norm(dim=2) + 1e-3).log()], 1)

    # Isomers can have much the same shape.
    family = composition(blocks) if graphs is None and blocks[0].species is not None else graphs
    return CopyDescriptor(per_row(blocks, describe), _SIGNATURE_RADIUS, family=family)
