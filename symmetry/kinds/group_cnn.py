"""One CNN on grids of two or three axes, whose filters may be shared among the poses of a group."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import conv2d, conv3d

from ..learning.learner import mlp
from ..learning.targets import turned

# From (rows, channels, *grid) and (rows, poses, d, d) to (rows, poses, channels, *grid).
TurnGrids = Callable[[Tensor, Tensor], Tensor]


class Halving(NamedTuple):
    """A layer with a stride of 2. Only a kernel of the side's parity meets both ends alike."""

    channels: int
    kernel: int
    padding: int = 0


class SharedFilters(nn.Module):
    """Applies each filter in every pose of the group (Cohen and Welling, 2016).

    Channels come in one set per member. Only the first layer's inputs, the grid's own, do not.
    """

    source: Tensor

    def __init__(
        self, members: Tensor, turn: TurnGrids, inputs: int, layer: Halving, *, first: bool
    ) -> None:
        super().__init__()
        self.poses, self.padding = len(members), layer.padding
        filters, kernel = layer.channels // self.poses, [layer.kernel] * members.shape[1]
        self.weight = nn.Parameter(torch.zeros(filters, inputs, *kernel))
        self.bias = nn.Parameter(torch.zeros(filters))
        numbers = torch.arange(self.weight.numel()).view_as(self.weight)
        source = turn(numbers, members.expand(filters, -1, -1, -1)).transpose(0, 1)
        if not first:
            # Filter g reads from set h what the stored filter reads from set g^-1 h.
            quotients = members.mT[:, None] @ members
            table = torch.einsum("ghij,kij->ghk", quotients, members).argmax(2)
            sets = source.unflatten(2, (self.poses, -1))
            source = torch.stack([each[:, row] for each, row in zip(sets, table, strict=True)])
        self.register_buffer("source", source.reshape(layer.channels, inputs, *kernel))

    def forward(self, maps: Tensor) -> Tensor:
        filters = self.weight.flatten().index_select(0, self.source.flatten()).view_as(self.source)
        convolve = conv2d if filters.ndim == 4 else conv3d
        return convolve(maps, filters, self.bias.repeat(self.poses), 2, self.padding)


class GridNetwork(nn.Module):
    """With the identity as the only member, this is an ordinary CNN of the same size.

    The `layers` must leave one cell, and each has a multiple of the members' count as channels.
    """

    members: Tensor

    def __init__(
        self,
        members: Tensor,
        turn: TurnGrids,
        channels: int,
        layers: Sequence[Halving],
        kind: str,
        outputs: int,
    ) -> None:
        super().__init__()
        self.kind, self.layers = kind, nn.Sequential()
        self.register_buffer("members", members)
        for layer in layers:
            first = not len(self.layers)
            self.layers.extend(
                [SharedFilters(members, turn, channels, layer, first=first), nn.ReLU()]
            )
            channels = layer.channels
        self.head = mlp(2 * channels // len(members), 4 * layers[0].channels, outputs)

    def forward(self, grids: Tensor) -> Tensor:
        views = self.layers(grids).view(len(grids), len(self.members), -1)
        outputs = self.head(torch.cat([views, views.amax(1, keepdim=True).expand_as(views)], 2))
        return mean_turned_back(self.kind, outputs, self.members)


def mean_turned_back(kind: str, outputs: Tensor, members: Tensor) -> Tensor:
    """(rows, n) from (rows, members, n) answers, each given in the pose of its member."""
    back = turned(kind, outputs.flatten(0, 1), members.repeat(len(outputs), 1, 1))
    return back.view_as(outputs).mean(1)
