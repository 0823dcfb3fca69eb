"""Images or their features, and networks that are plain or equivariant.

A network gets the numbers of its rows and their poses, and looks at them in the poses it needs.
"""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.functional import conv2d

from ...groups.base import MatrixGroup
from ...groups.planar import on_the_grid, turn_images
from ...learning.learner import mlp
from ...learning.targets import turned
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

        return look, GroupCNN(members, sheet.clean.shape[1], sheet.side, width, kind, outputs)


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


def _mean_turned_back(kind: str, outputs: Tensor, members: Tensor) -> Tensor:
    """(rows, n) from (rows, members, n) answers, each in the pose of its member."""
    back = turned(kind, outputs.flatten(0, 1), members.repeat(len(outputs), 1, 1))
    return back.view_as(outputs).mean(1)


class _Averaged(nn.Module):
    members: Tensor

    def __init__(self, members: Tensor, head: nn.Module, kind: str) -> None:
        super().__init__()
        self.head, self.kind = head, kind
        self.register_buffer("members", members)

    def forward(self, views: Tensor) -> Tensor:
        return _mean_turned_back(self.kind, self.head(views), self.members)


class GroupConvolution(nn.Module):
    """Applies each filter in every pose of the group (Cohen and Welling, 2016).

    Channels come in one set per member. Only the first layer's inputs, the pixels, do not.
    """

    source: Tensor

    def __init__(
        self, members: Tensor, inputs: int, outputs: int, kernel: int, padding: int, *, first: bool
    ) -> None:
        super().__init__()
        self.poses, self.padding = len(members), padding
        self.weight = nn.Parameter(torch.zeros(outputs // self.poses, inputs, kernel, kernel))
        self.bias = nn.Parameter(torch.zeros(outputs // self.poses))
        numbers = torch.arange(self.weight.numel()).view_as(self.weight)
        source = turn_images(numbers, members.expand(len(numbers), -1, -1, -1)).transpose(0, 1)
        if not first:
            # Filter g reads from set h what the stored filter reads from set g^-1 h.
            quotients = members.mT[:, None] @ members
            table = torch.einsum("ghij,kij->ghk", quotients, members).argmax(2)
            sets = source.unflatten(2, (self.poses, -1))
            source = torch.stack([each[:, row] for each, row in zip(sets, table, strict=True)])
        self.register_buffer("source", source.reshape(outputs, inputs, kernel, kernel))

    def forward(self, maps: Tensor) -> Tensor:
        filters = self.weight.flatten().index_select(0, self.source.flatten()).view_as(self.source)
        return conv2d(maps, filters, self.bias.repeat(self.poses), 2, self.padding)


class GroupCNN(nn.Module):
    """With the identity as the only member, this is an ordinary CNN of the same size."""

    members: Tensor

    def __init__(
        self, members: Tensor, channels: int, side: int, width: int, kind: str, outputs: int
    ) -> None:
        super().__init__()
        self.kind = kind
        self.register_buffer("members", members)
        self.layers = nn.Sequential()
        for wider in (width, 2 * width, 2 * width):
            # Only a kernel of the side's parity strides over it alike from both ends.
            kernel, first = 4 - side % 2, not len(self.layers)
            self.layers.append(GroupConvolution(members, channels, wider, kernel, 1, first=first))
            self.layers.append(nn.ReLU())
            channels, side = wider, (side + 1) // 2
        self.layers.append(GroupConvolution(members, channels, 6 * width, side, 0, first=False))
        self.layers.append(nn.ReLU())
        self.head = mlp(12 * width // len(members), 4 * width, outputs)

    def forward(self, pixels: Tensor) -> Tensor:
        views = self.layers(pixels).view(len(pixels), len(self.members), -1)
        outputs = self.head(torch.cat([views, views.amax(1, keepdim=True).expand_as(views)], 2))
        return _mean_turned_back(self.kind, outputs, self.members)
