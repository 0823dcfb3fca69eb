"""Molecules, periodic structures and point clouds, as sets of described sites."""

from collections.abc import Sequence
from dataclasses import replace

import torch
from torch import Tensor, nn

from ....groups.base import MatrixGroup
from ....stats.seeds import Seed
from ...trial_inputs import Budget, TrialInputs
from ..geometry.blocks import Block, per_row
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


class Sites(TrialInputs):
    def __init__(self, blocks: Sequence[Block], group: MatrixGroup, seed: Seed) -> None:
        self.group = group
        self.densities = make_densities(blocks, seed.on(blocks[0].rows.device))
        self.sizes = self.densities.owners.bincount()
        self.starts = self.sizes.cumsum(0) - self.sizes
        fewest, most = torch.stack(self.sizes.aminmax()).tolist()
        self.size = most if fewest == most else None
        # A label may grow with the atoms, unread ones too, but not with a cloud's points.
        atoms = per_row(blocks, lambda block: block.mask.sum(1).float())
        self.bulk = torch.ones_like(atoms) if blocks[0].species is None else atoms / atoms.mean()

    def budget(self, effort: str) -> Budget:
        budget = _BUDGETS[effort]
        rows = round(budget.batch / float(self.sizes.float().mean()))
        return replace(budget, batch=min(_MAX_BATCH_ROWS, rows))

    def lines(self, index: Tensor) -> tuple[Tensor, Tensor]:
        sizes = self.sizes[index]
        # Only rows of unequal size make the host wait, to learn the shape of their batch.
        count = self.size * len(index) if self.size else int(sizes.sum())
        owners = torch.repeat_interleave(sizes, output_size=count)
        shifts = self.starts[index] - (sizes.cumsum(0) - sizes)
        return torch.arange(count, device=index.device) + shifts[owners], owners

    def atoms(self) -> tuple[Tensor, Tensor]:
        return self.densities.owners, self.densities.place

    def posed(self, index: Tensor, elements: Tensor) -> tuple[Tensor, ...]:
        sites, owners = self.lines(index)
        stored = self.densities.features.index_select(0, sites)
        features = wigner(elements).index_select(0, owners) @ stored
        return features, self.densities.species[sites], owners, self.bulk[index]

    def network(self, kind: str, outputs: int, width: int, *, equivariant: bool) -> nn.Module:
        channels = self.densities.features.shape[2]
        if equivariant:
            return EquivariantNetwork(self.group, channels, width, kind, outputs)
        return PlainNetwork(channels, width, kind, outputs)
