"""Images or their features, and networks that are plain or equivariant.

A network gets the numbers of its rows and their poses, and looks at them in the poses it needs.
"""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

from torch import Tensor, nn

from ...groups.base import MatrixGroup
from ...groups.planar import on_the_grid, turn_images
from ...learning.learner import mlp
from ...learning.targets import turned
from ..group_cnn import GridNetwork, Halving, mean_turned_back
from ..trial_inputs import Budget, TrialInputs
from .features import Features
from .sheet import Sheet

# Each width is a multiple of every group's size.
_BUDGETS = {
    "quick": Budget(width=16, steps=240, batch=32, learning_rate=6e-3),
    "standard": Budget(width=24, steps=1600, batch=32, learning_rate=4e-3),
    "thorough": Budget(width=48, steps=8000, batch=32, learning_rate=2e-3),
}
_HEAD_BUDGETS = {
    "quick": Budget(width=128, steps=240, batch=32, learning_rate=1e-3),
    "standard": Budget(width=256, steps=1200, batch=32, learning_rate=1e-3),
    "thorough": Budget(width=512, steps=6000, batch=32, learning_rate=5e-4),
}

# From rows and their (rows, 2, 2) poses to a network's input.
Look = Callable[[Tensor, Tensor], Tensor]


@dataclass(frozen=True)
class _Images(TrialInputs):
    """`frames` are given for a group of any angle, which no network on a grid can share."""

    group: MatrixGroup
    frames: Tensor | None

    def posed(self, index: Tensor, elements: Tensor) -> tuple[Tensor, ...]:
        return index, elements

    def network(self, kind: str, outputs: int, width: int, *, equivariant: bool) -> nn.Module:
        members = on_the_grid(self.group).members
        assert members is not None
        look, layers = self.parts(members if equivariant else members[:1], kind, outputs, width)
        return _Looking(look, layers, kind, self.frames if equivariant else None)

    @abstractmethod
    def parts(self, members: Tensor, kind: str, outputs: int, width: int) -> tuple[Look, nn.Module]:
        """An input, and the layers on it that are equivariant to these members."""


@dataclass(frozen=True)
class Pictures(_Images):
    sheet: Sheet

    def budget(self, effort: str) -> Budget:
        return _BUDGETS[effort]

    def parts(self, members: Tensor, kind: str, outputs: int, width: int) -> tuple[Look, nn.Module]:
        sheet = self.sheet

        def look(index: Tensor, elements: Tensor) -> Tensor:
            return sheet.move(sheet.clean[index], sheet.tilted(elements[:, None], index))[:, 0]

        layers, side = [], sheet.side
        for channels in (width, 2 * width, 2 * width):
            layers.append(Halving(channels, 4 - side % 2, 1))
            side = (side + 1) // 2
        layers.append(Halving(6 * width, side))
        return look, GridNetwork(members, turn_images, sheet.clean.shape[1], layers, kind, outputs)


@dataclass(frozen=True)
class FeatureInputs(_Images):
    features: Features

    def budget(self, effort: str) -> Budget:
        return _HEAD_BUDGETS[effort]

    def parts(self, members: Tensor, kind: str, outputs: int, width: int) -> tuple[Look, nn.Module]:
        posed, scale = self.features.under(self.group), self.features.scale(self.group)
        inverses = members.mT.to(scale.mean.device)

        def look(index: Tensor, elements: Tensor) -> Tensor:
            return scale(posed(index, inverses @ elements[:, None]))

        return look, _Averaged(members, mlp(len(scale.mean), width, outputs), kind)


class _Looking(nn.Module):
    """With `frames`, it looks at each row in the row's own frame, and turns the answer back."""

    def __init__(self, look: Look, layers: nn.Module, kind: str, frames: Tensor | None) -> None:
        super().__init__()
        self.look, self.layers, self.kind, self.frames = look, layers, kind, frames

    def forward(self, index: Tensor, elements: Tensor) -> Tensor:
        if self.frames is None:
            return self.layers(self.look(index, elements))
        frames = self.frames[index]
        return turned(self.kind, self.layers(self.look(index, frames.mT)), elements @ frames)


class _Averaged(nn.Module):
    members: Tensor

    def __init__(self, members: Tensor, head: nn.Module, kind: str) -> None:
        super().__init__()
        self.head, self.kind = head, kind
        self.register_buffer("members", members)

    def forward(self, views: Tensor) -> Tensor:
        return mean_turned_back(self.kind, self.head(views), self.members)
