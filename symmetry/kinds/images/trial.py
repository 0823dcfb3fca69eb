"""Images, and one CNN that is plain or group-invariant by the group that its filters share."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.functional import conv2d

from ...groups.base import MatrixGroup
from ...groups.planar import turn_images
from ...learning.learner import mlp
from ...learning.targets import turned
from ..trial_inputs import Budget, TrialInputs

# Each width is a multiple of every group's size.
_BUDGETS = {
    "quick": Budget(width=16, steps=240, batch=32, learning_rate=6e-3),
    "standard": Budget(width=24, steps=1600, batch=32, learning_rate=4e-3),
    "thorough": Budget(width=48, steps=8000, batch=32, learning_rate=2e-3),
}


@dataclass(frozen=True)
class Pictures(TrialInputs):
    pixels: Tensor
    group: MatrixGroup

    def budget(self, effort: str) -> Budget:
        return _BUDGETS[effort]

    def posed(self, index: Tensor, elements: Tensor) -> tuple[Tensor, ...]:
        return (turn_images(self.pixels[index], elements[:, None])[:, 0],)

    def network(self, kind: str, outputs: int, width: int, *, equivariant: bool) -> nn.Module:
        members = self.group.members
        assert members is not None
        _, channels, side, _ = self.pixels.shape
        shared = members if equivariant else members[:1]
        return GroupCNN(shared, channels, side, width, kind, outputs)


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
        back = turned(self.kind, outputs.flatten(0, 1), self.members.repeat(len(pixels), 1, 1))
        return back.view_as(outputs).mean(1)
