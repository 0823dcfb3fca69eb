"""Clouds as padded blocks of similar size: centred, dithered and shuffled."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ....stats.seeds import normal, uniform
from ..data import Clouds
from .rounding import INSPECTED_POINTS, common_step, dither

# Plain clouds are thinned to this. Atoms never are: their neighbours matter.
MAX_CLOUD_POINTS = 1024
LEADING_POINTS = 4
_SIZE_RATIO = 1.35
_TIE_BREAKING_NOISE = 2e-5


@dataclass(frozen=True)
class Block:
    """Rows of similar size. Per-point tensors are (rows, points, ...), real points first.

    Points are in random order, hydrogen last, so the order in which they were stored cannot
    reach a scorer except through `place`. `positions` are relative to `centroid`.
    `leading` is the first points in stored order. `step` is the storage precision.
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
    return in_row_order(pieces, [describe(piece) for piece in pieces])


def in_row_order(blocks: Sequence[Block], values: Sequence[Tensor]) -> Tensor:
    return torch.cat(list(values))[torch.cat([block.rows for block in blocks]).argsort()]


def make_blocks(clouds: Clouds, generator: torch.Generator) -> list[Block]:
    starts = clouds.sizes.cumsum() - clouds.sizes
    probed = np.arange(0, len(clouds), 1 + len(clouds) // 2000)
    head = np.minimum(np.arange(INSPECTED_POINTS), clouds.sizes[probed, None] - 1)
    common = common_step(torch.from_numpy(clouds.positions[starts[probed, None] + head]))
    buckets = np.ceil(np.log(np.maximum(clouds.sizes, 6)) / np.log(_SIZE_RATIO))
    blocks = []
    for bucket in np.unique(buckets):
        rows = np.flatnonzero(buckets == bucket)
        pieces = 1 + 4 * len(rows) * clouds.sizes[rows].max() // _budget(generator.device)
        for piece in np.array_split(rows, min(pieces, len(rows))):
            blocks.append(_block(clouds, piece, starts[piece], common, generator))
    return blocks


def _block(
    clouds: Clouds,
    rows: NDArray[np.int64],
    starts: NDArray[np.int64],
    common: float,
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
    noise, step = dither(stored, common, species is not None, generator)
    centroid = (stored * mask[..., None]).sum(1, keepdim=True) / on_device(sizes)[:, None, None]
    cell = pbc = None
    if clouds.cell is not None and clouds.pbc is not None:
        cell, pbc = on_device(clouds.cell[rows]).float(), on_device(clouds.pbc[rows])
        cell_noise = 0.5 * step[:, None, None] * normal(generator, *cell.shape)
        cell = cell + cell_noise * cell.any(2, keepdim=True)
    block = centred_block(
        on_device(rows), (stored - centroid).float() + noise, mask, species, generator
    )
    return replace(block, centroid=centroid[:, 0].float(), step=step, cell=cell, pbc=pbc)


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
