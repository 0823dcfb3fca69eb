"""Molecules, periodic structures and point clouds, as sets of described sites."""

from dataclasses import replace

import torch
from torch import Tensor, nn

from ....stats.seeds import Seed
from ...trial_inputs import Budget, Examples
from ..geometry.blocks import per_row
from ..rows import CloudRows
from .densities import make_densities
from .irreps import wigner
from .networks import EquivariantNetwork, PlainNetwork

# `batch` counts sites here, so that a step costs the same for small and large rows.
_BUDGETS = {
    "quick": Budget(width=32, steps=240, batch=384, learning_rate=1e-2),
    "standard": Budget(width=64, steps=2400, batch=512, learning_rate=6e-3),
    "thorough": Budget(width=128, steps=12000, batch=768, learning_rate=3e-3),
}
_MAX_BATCH_ROWS = 64


class Sites(Examples):
    def __init__(self, rows: CloudRows, seed: Seed) -> None:
        self.group = rows.group
        self.densities = make_densities(rows.blocks, seed.on(rows.device))
        self.sizes = self.densities.owners.bincount()
        self.starts = self.sizes.cumsum(0) - self.sizes
        # A label may grow with the atoms, unread ones too, but not with a cloud's points.
        atoms = per_row(rows.blocks, lambda block: block.mask.sum(1).float())
        self.bulk = (
            torch.ones_like(atoms) if rows.blocks[0].species is None else atoms / atoms.mean()
        )

    def budget(self, effort: str) -> Budget:
        budget = _BUDGETS[effort]
        rows = round(budget.batch / float(self.sizes.float().mean()))
        return replace(budget, batch=min(_MAX_BATCH_ROWS, rows))

    def of_rows(self, index: Tensor) -> tuple[Tensor, Tensor]:
        """The sites of the rows `index`, and for each the place of its row in `index`."""
        sizes = self.sizes[index]
        owners = torch.repeat_interleave(sizes)
        shifts = self.starts[index] - (sizes.cumsum(0) - sizes)
        return torch.arange(len(owners), device=index.device) + shifts[owners], owners

    def posed(self, index: Tensor, elements: Tensor) -> tuple[Tensor, ...]:
        sites, owners = self.of_rows(index)
        stored = self.densities.features.index_select(0, sites)
        features = wigner(elements).index_select(0, owners) @ stored
        return features, self.densities.species[sites], owners, self.bulk[index]

    def network(self, kind: str, outputs: int, width: int, *, equivariant: bool) -> nn.Module:
        channels = self.densities.features.shape[2]
        if equivariant:
            return EquivariantNetwork(self.group, channels, width, kind, outputs)
        return PlainNetwork(channels, width, kind, outputs)
