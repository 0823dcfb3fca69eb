"""Volumes as the input of a CNN that is plain or equivariant."""

from dataclasses import dataclass

from torch import Tensor, nn

from ...groups.base import MatrixGroup
from ...groups.cubic import turn_volumes
from ..group_cnn import GridNetwork, Halving
from ..trial_inputs import Budget, TrialInputs

# Each width is a multiple of every group's size.
_BUDGETS = {
    "quick": Budget(width=48, steps=120, batch=16, learning_rate=4e-3),
    "standard": Budget(width=48, steps=600, batch=16, learning_rate=3e-3),
    "thorough": Budget(width=96, steps=4000, batch=32, learning_rate=2e-3),
}


@dataclass(frozen=True)
class VolumeInputs(TrialInputs):
    voxels: Tensor
    group: MatrixGroup

    def budget(self, effort: str) -> Budget:
        return _BUDGETS[effort]

    def posed(self, index: Tensor, elements: Tensor) -> tuple[Tensor, ...]:
        return (turn_volumes(self.voxels[index], elements[:, None])[:, 0],)

    def network(self, kind: str, outputs: int, width: int, *, equivariant: bool) -> nn.Module:
        members = self.group.members
        assert members is not None
        channels, side = self.voxels.shape[1:3]
        layers, side = [Halving(width, 4 - side % 2, 1)], (side + 1) // 2
        while side > 3:
            layers.append(Halving(2 * width, 2 + side % 2))
            side //= 2
        layers.append(Halving(8 * width, side))
        shared = members if equivariant else members[:1]
        return GridNetwork(shared, turn_volumes, channels, layers, kind, outputs)
