"""Clouds as padded blocks of similar size: centred, dithered and shuffled."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ....stats.seeds import normal, uniform
from ..data import Clouds
from .grids import INSPECTED_POINTS, common_steps
from .lattices import reduction
from .rounding import dither
from .signatures import signature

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
    shortest vectors, and is zero beyond them. All lengths are in the `length_unit`.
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
    signature: Tensor | None = None

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, index: slice | Tensor) -> "Block":
        parts = {name: value[index] for name, value in vars(self).items() if value is not None}
        return replace(self, **parts)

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
    rows = torch.arange(len(values), device=values.device)
    return values[rows.view(-1, *[1] * (index.ndim - 1)), index]


def per_row(blocks: Sequence[Block], describe: Callable[[Block], Tensor], cost: int = 1) -> Tensor:
    """Describe each row, using about `cost` numbers per point; the result is in row order."""
    pieces = [piece for block in blocks for piece in block.chunks(cost * block.mask.shape[1])]
    # Filled in place: a small result kept between large temporaries would pin all their memory.
    first = describe(pieces[0])
    values = first.new_empty(sum(map(len, pieces)), *first.shape[1:])
    values[pieces[0].rows] = first
    for piece in pieces[1:]:
        values[piece.rows] = describe(piece)
    return values


def in_row_order(blocks: Sequence[Block], values: Sequence[Tensor]) -> Tensor:
    return torch.cat(list(values))[torch.cat([block.rows for block in blocks]).argsort()]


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


def make_blocks(clouds: Clouds, generator: torch.Generator) -> list[Block]:
    starts, unit = clouds.sizes.cumsum() - clouds.sizes, length_unit(clouds)
    common = common_steps(_probed(clouds) / unit) * unit
    buckets = np.ceil(np.log(np.maximum(clouds.sizes, 6)) / np.log(_SIZE_RATIO))
    blocks = []
    for bucket in np.unique(buckets):
        rows = np.flatnonzero(buckets == bucket)
        pieces = 1 + 4 * len(rows) * clouds.sizes[rows].max() // _budget(generator.device)
        for piece in np.array_split(rows, min(pieces, len(rows))):
            blocks.append(_block(clouds, piece, starts[piece], common, unit, generator))
    return blocks


def _block(
    clouds: Clouds,
    rows: NDArray[np.int64],
    starts: NDArray[np.int64],
    common: NDArray[np.float64],
    unit: float,
    generator: torch.Generator,
) -> Block:
    def on_device(array: NDArray) -> Tensor:
        return torch.as_tensor(array, device=generator.device)

    sizes = clouds.sizes[rows]
    slots = np.arange(sizes.max())
    # Padding repeats the last point, which leaves the row's grid and reach as they are.
    source = starts[:, None] + np.minimum(slots, sizes[:, None] - 1)
    stored, mask = on_device(clouds.positions.take(source, 0)), on_device(slots < sizes[:, None])
    species = None if clouds.species is None else on_device(clouds.species[source])
    counts = on_device(sizes)
    noise, step = dither(stored, counts, on_device(common), species is not None, generator)
    centroid = (stored * mask[..., None]).sum(1, keepdim=True) / counts[:, None, None]
    centred, noise, centroid, step = (
        (lengths / unit).float() for lengths in (stored - centroid, noise, centroid[:, 0], step)
    )
    block = centred_block(on_device(rows), centred + noise, mask, species, generator)
    block = replace(
        block, centroid=centroid, step=step, signature=signature(centred, mask, species)
    )
    if clouds.cell is None or clouds.pbc is None:
        return block
    vectors, pbc = clouds.cell[rows] / unit, clouds.pbc[rows]
    cell = on_device(vectors)
    cell = cell + 0.5 * step[:, None, None] * normal(generator, *cell.shape) * cell.any(2, True)
    lattice = on_device(reduction(vectors, pbc)) @ cell
    return replace(block, cell=cell.float(), pbc=on_device(pbc), lattice=lattice.float())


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
        place = keys.topk(min(MAX_CLOUD_POINTS, keys.shape[1]), largest=False).indices
    else:
        place = (keys + 2 * (species == 1)).argsort(1)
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
