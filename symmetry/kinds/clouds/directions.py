"""Which way the rows point: directions that turn along with a row, counted over the sphere."""

from collections.abc import Callable, Sequence
from itertools import accumulate

import torch
from torch import Tensor
from torch.nn.functional import normalize

from ...groups.base import MatrixGroup
from ...options import Options
from ...stats.ids import Ids
from ...stats.seeds import Seed
from ..figures import DISC_CENTRE, DISC_RIGHT, DISC_UP, RING_CELLS, Comparison
from .geometry.axes import longest_axis, second_moment, shortest_axis
from .geometry.blocks import Block, per_row
from .geometry.neighbours import first_points, nearest, search_cost


def direction_maps(
    blocks: Sequence[Block], group: MatrixGroup, units: Ids, options: Options, seed: Seed
) -> list[Comparison]:
    generator = seed.on(blocks[0].rows.device)

    def principal(axis: Callable[[Tensor, torch.Generator], Tensor]) -> Callable[[Block], Tensor]:
        return lambda b: _towards_tail(axis(second_moment(b.positions), generator), b.positions)

    pointers: dict[str, Callable[[Block], Tensor]] = {}
    if options.origin == "stored":
        pointers["centroid"] = lambda block: block.centroid
    if options.ordered:
        pointers["first-step"] = lambda block: block.leading[:, 1] - block.leading[:, 0]
    if blocks[0].cell is None:
        pointers |= {"long-axis": principal(longest_axis), "short-axis": principal(shortest_axis)}
    else:
        pointers |= {"cell-a": lambda b: _cell_vector(b, 0), "cell-c": lambda b: _cell_vector(b, 2)}
    pointers["neighbour"] = lambda b: nearest(b, first_points(b, 1), 1).offsets[:, 0, 0]

    # One draw per unit: copies of one pose make a spot in both maps, not just in the stored one.
    elements = group.draw(int(units.max()) + 1, generator)[torch.as_tensor(units)]
    cost = search_cost(blocks[0], 1) // blocks[0].mask.shape[1]
    maps = []
    for name, pointer in pointers.items():
        stored = per_row(blocks, pointer, cost)
        turned = (elements @ stored[..., None])[..., 0]
        maps.append(Comparison(name, cell_counts(stored), cell_counts(turned)))
    return [found for found in maps if any(found.stored)]


def _towards_tail(axes: Tensor, points: Tensor) -> Tensor:
    """Sign each axis by the row's own shape. In a symmetric row, chance decides."""
    skew = (points @ axes[..., None]).pow(3).sum(1)
    return torch.where(skew < 0, -axes, axes)


def _cell_vector(block: Block, number: int) -> Tensor:
    assert block.cell is not None
    return block.cell[:, number]


def cell_counts(vectors: Tensor) -> list[float]:
    """How many of (rows, 3) vectors point into each cell; a zero vector points nowhere."""
    vectors = vectors.cpu().double()
    view = vectors.new_tensor([DISC_RIGHT, DISC_UP, DISC_CENTRE])
    seen = (
        normalize(vectors[vectors.any(1) & vectors.isfinite().all(1)], dim=1, eps=1e-300) @ view.T
    )
    behind = seen[:, 2] < 0
    right, up, height = torch.where(behind[:, None], -seen, seen).T
    rings = len(RING_CELLS)
    ring = ((1 - height).clamp(min=0).sqrt() * rings).long().clamp(max=rings - 1)
    cells = torch.tensor(RING_CELLS)[ring]
    sector = (torch.atan2(right, up) / (2 * torch.pi) * cells).round().long() % cells
    *starts, per_disc = accumulate(RING_CELLS, initial=0)
    index = behind * per_disc + torch.tensor(starts)[ring] + sector
    return torch.bincount(index, minlength=2 * per_disc).tolist()
