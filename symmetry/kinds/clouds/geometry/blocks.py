"""Clouds as padded blocks of similar size: centred, dithered and shuffled."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ....stats.seeds import normal, uniform
from ..data import Clouds
from ..elements import COVALENT_RADII
from .grids import INSPECTED_POINTS, common_steps
from .lattices import dual, reduction
from .rounding import dither
from .signatures import signature
from .sorting import smallest

# Plain clouds are thinned to this. Atoms never are: their neighbours matter.
MAX_CLOUD_POINTS = 1024
LEADING_POINTS = 4
_SIZE_RATIO = 1.35
_TIE_BREAKING_NOISE = 2e-5
_PROBED_ROWS = 500
# Powers of two. Rows of this extent keep their unit, so that angstroms are still recognized.
_USUAL_EXTENTS = range(-4, 11)


@dataclass(frozen=True)
class Block:
    """Rows of similar size. Per-point tensors are (rows, points, ...), real points first.

    Points are in random order, hydrogen last, so the order in which they were stored cannot
    reach a scorer except through `place`. `positions` are relative to `centroid`.
    `leading` is the first points in stored order. `step` is the storage precision. `signature`
    is the same in every pose and order. `lattice` spans the periodic part of `cell` with the
    shortest vectors, and is zero beyond them; its `dual` gives coordinates along them.
    All lengths are in the `length_unit`.
    """

    rows: Tensor
    positions: Tensor
    mask: Tensor
    place: Tensor
    leading: Tensor
    centroid: Tensor
    radius: Tensor
    step: Tensor
    species: Tensor | None = None
    cell: Tensor | None = None
    pbc: Tensor | None = None
    lattice: Tensor | None = None
    dual: Tensor | None = None
    signature: Tensor | None = None

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, index: slice | Tensor) -> "Block":
        def part(value: Tensor) -> Tensor:
            if isinstance(index, slice) or index.dtype == torch.bool:
                return value[index]
            return value.index_select(0, index)

        return Block(**{name: part(v) for name, v in vars(self).items() if v is not None})

    def chunks(self, cost_per_row: int) -> Iterator["Block"]:
        """Pieces that keep a tensor of `cost_per_row` numbers per row within bounds."""
        step = max(1, _budget(self.rows.device) // cost_per_row)
        return (self[start : start + step] for start in range(0, len(self), step))

    @property
    def heavy(self) -> Tensor:
        """The points that are not hydrogen, or all of them in a row of nothing else."""
        if self.species is None:
            return self.mask
        heavy = self.mask & (self.species != 1)
        return heavy.where(heavy.any(1, keepdim=True), self.mask)


def _budget(device: torch.device) -> int:
    return 2**21 if device.type == "cpu" else 2**26


def take(values: Tensor, index: Tensor) -> Tensor:
    """values[r, index[r, ...]] for every row r."""
    if values.ndim == 2:
        return values.gather(1, index.flatten(1)).view(index.shape)
    starts = torch.arange(len(values), device=values.device) * values.shape[1]
    flat = (index.flatten(1) + starts[:, None]).flatten()
    return values.flatten(0, 1).index_select(0, flat).unflatten(0, index.shape)


def flagged(flags: Tensor, count: int) -> Tensor:
    """The places of the `count` flags that are set. Unlike `nonzero`, it waits for no device."""
    return (~flags).argsort(stable=True)[:count]


def per_row(blocks: Sequence[Block], describe: Callable[[Block], Tensor], cost: int = 1) -> Tensor:
    """Describe each row, using about `cost` numbers per point; the result is in row order."""
    pieces = [piece for block in blocks for piece in block.chunks(cost * block.mask.shape[1])]
    # Filled in place: a small result kept between large temporaries would pin all their memory.
    first = describe(pieces[0])
    values = first.new_empty(sum(map(len, pieces)), *first.shape[1:])
    values.index_copy_(0, pieces[0].rows, first)
    for piece in pieces[1:]:
        values.index_copy_(0, piece.rows, describe(piece))
    return values


def in_row_order(blocks: Sequence[Block], values: Sequence[Tensor]) -> Tensor:
    order = torch.cat([block.rows for block in blocks]).argsort()
    return torch.cat(list(values)).index_select(0, order)


def species_counts(blocks: Sequence[Block]) -> Tensor | None:
    """The number of atoms of each atomic number, if the points are atoms."""
    if blocks[0].species is None:
        return None
    counts = blocks[0].rows.new_zeros(len(COVALENT_RADII))
    for block in blocks:
        assert block.species is not None
        counts.scatter_add_(0, block.species.flatten(), block.mask.flatten().long())
    return counts


def _probed(clouds: Clouds) -> NDArray[np.float64]:
    """(rows, points, 3): evenly spread points of evenly spread rows."""
    rows = np.arange(0, len(clouds), 1 + len(clouds) // _PROBED_ROWS)
    starts, sizes = (clouds.sizes.cumsum() - clouds.sizes)[rows, None], clouds.sizes[rows, None]
    return clouds.positions[starts + np.arange(INSPECTED_POINTS) * sizes // INSPECTED_POINTS]


def length_unit(clouds: Clouds) -> float:
    """A power of two that brings the rows to a size whose squares and cubes float32 can hold."""
    lengths = np.ptp(_probed(clouds), axis=1).max(1)
    if clouds.cell is not None:
        lengths = np.abs(clouds.cell).max((1, 2))
    if not lengths.any():
        lengths = np.abs(clouds.positions).max(1)
    exponent = int(np.frexp(np.median(lengths[lengths > 0]))[1]) if lengths.any() else 0
    return 1.0 if exponent in _USUAL_EXTENTS else 2.0 ** (exponent - 3)


class _CloudTensors(NamedTuple):
    """The arrays of `Clouds` on the device, with the grid's steps and each cell's `reduction`."""

    positions: Tensor
    sizes: Tensor
    starts: Tensor
    species: Tensor | None
    steps: Tensor
    cells: tuple[Tensor, Tensor, Tensor] | None


def make_blocks(clouds: Clouds, generator: torch.Generator) -> list[Block]:
    def on_device(array: NDArray) -> Tensor:
        return torch.as_tensor(np.require(array, requirements=["C", "W"]), device=generator.device)

    unit, sizes, cells = length_unit(clouds), on_device(clouds.sizes), None
    if clouds.cell is not None and clouds.pbc is not None:
        cell, pbc = on_device(clouds.cell / unit), on_device(clouds.pbc)
        cells = cell, pbc, reduction(cell, pbc)
    stored = _CloudTensors(
        positions=on_device(clouds.positions),
        sizes=sizes,
        starts=sizes.cumsum(0) - sizes,
        species=None if clouds.species is None else on_device(clouds.species),
        steps=on_device(common_steps(_probed(clouds) / unit) * unit),
        cells=cells,
    )
    pieces = list(_similar_rows(clouds.sizes, _budget(generator.device)))
    rows = on_device(np.concatenate(pieces)).split([len(piece) for piece in pieces])
    return [
        _block(stored, index, int(clouds.sizes[piece].max()), unit, generator)
        for index, piece in zip(rows, pieces, strict=True)
    ]


def _similar_rows(sizes: NDArray[np.int64], budget: int) -> Iterator[NDArray[np.int64]]:
    buckets = np.ceil(np.log(np.maximum(sizes, 6)) / np.log(_SIZE_RATIO))
    for bucket in np.unique(buckets):
        rows = np.flatnonzero(buckets == bucket)
        pieces = 1 + 4 * len(rows) * sizes[rows].max() // budget
        yield from np.array_split(rows, min(pieces, len(rows)))


def _block(
    stored: _CloudTensors, rows: Tensor, width: int, unit: float, generator: torch.Generator
) -> Block:
    sizes, slots = stored.sizes[rows], torch.arange(width, device=rows.device)
    mask = slots < sizes[:, None]
    # Padding repeats the last point, which leaves the row's grid and reach as they are.
    source = (stored.starts[rows, None] + slots.minimum(sizes[:, None] - 1)).flatten()
    points = stored.positions.index_select(0, source).view(-1, width, 3)
    species = None
    if stored.species is not None:
        species = stored.species.index_select(0, source).view(-1, width)
    noise, step = dither(points, sizes, stored.steps, species is not None, generator)
    centroid = (points * mask[..., None]).sum(1, keepdim=True) / sizes[:, None, None]
    centred, noise, centroid, step = (
        (lengths / unit).float() for lengths in (points - centroid, noise, centroid[:, 0], step)
    )
    block = centred_block(rows, centred + noise, mask, species, generator)
    block = replace(
        block, centroid=centroid, step=step, signature=signature(centred, mask, species)
    )
    if stored.cells is None:
        return block
    cell, pbc, whole = (part[rows] for part in stored.cells)
    cell = cell + 0.5 * step[:, None, None] * normal(generator, *cell.shape) * cell.any(2, True)
    lattice = (whole @ cell).float()
    return replace(block, cell=cell.float(), pbc=pbc, lattice=lattice, dual=dual(lattice))


def centred_block(
    rows: Tensor, points: Tensor, mask: Tensor, species: Tensor | None, generator: torch.Generator
) -> Block:
    """A block from padded points in their stored order."""
    weights = (mask / mask.sum(1, keepdim=True))[..., None]
    points = points - (points * weights).sum(1, keepdim=True)
    radius = (points.square() * weights).sum((1, 2)).sqrt()
    radius = radius.where(radius > 1e-12, 1)
    # Without it, rounding errors would choose between equally near neighbours.
    jitter = _TIE_BREAKING_NOISE * radius[:, None, None] * normal(generator, *points.shape)
    points = (points + jitter) * mask[..., None]
    keys = uniform(generator, *mask.shape) + 4 * ~mask
    if species is None:
        place = smallest(keys, min(MAX_CLOUD_POINTS, keys.shape[1]))
    else:
        place = smallest(keys + 2 * (species == 1), keys.shape[1])
    last = mask.sum(1, keepdim=True) - 1
    return Block(
        rows=rows,
        positions=take(points, place),
        mask=mask.gather(1, place),
        place=place.int(),
        leading=take(points, torch.arange(LEADING_POINTS, device=rows.device).minimum(last)),
        centroid=torch.zeros_like(points[:, 0]),
        radius=radius,
        step=torch.zeros_like(radius),
        species=None if species is None else species.gather(1, place),
    )
