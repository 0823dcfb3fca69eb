"""The default scorer of images: a small CNN, beside a view of the edges and one of the light."""

import math
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn.functional import adaptive_avg_pool2d, pad

from ...groups.planar import Move
from ...learning.learner import Learner, Recipe, mlp
from .edges import posed_edges
from .pointers import ORDERS, harmonics_of, pointers_of
from .sheet import Sheet

_EFFORTS = {
    "quick": (8, Recipe(epochs=2, batch=32, learning_rate=6e-3, max_steps=1000)),
    "standard": (16, Recipe(epochs=5, batch=32, learning_rate=4e-3, min_steps=120)),
    "thorough": (32, Recipe(epochs=15, batch=32, learning_rate=3e-3, min_steps=400)),
}
_COARSE_SIDE = 4
# The first layer strides so far that about this many places are left, whatever the side.
_PLACES = 16
# Brings the edges of photos to a spread of about 1.
_EDGE_GAIN = 4
# Few weights need a gain to keep up with a network. With more, they alone would pass the power
# check on a few dozen rows, which are too few to learn what a photo shows.
_POINTER_GAIN = 8


def image_learner(sheet: Sheet, effort: str) -> Learner:
    width, recipe = _EFFORTS[effort]
    sizes = sheet.clean.shape[1], sheet.side, sheet.edges[0].numel()
    inputs = sheet.noisy, sheet.edges, pointers_of(sheet), sheet.tilts
    return Learner(inputs, partial(ImageScorer, *sizes, width, sheet.move), recipe)


class _Convolutions(nn.Module):
    """Two strided convolutions and a head. As products of matrices, these few channels train in
    half the time that `Conv2d` takes on a CPU.
    """

    def __init__(self, channels: int, side: int, width: int) -> None:
        super().__init__()
        self.stride = max(2, side // _PLACES) if side > 8 else 1
        self.kernel = 2 * self.stride + 1
        self.pairs = math.ceil(side / self.stride / 2)
        missing = (2 * self.pairs - 1) * self.stride + self.kernel - side
        self.padding = [missing // 2, missing - missing // 2] * 2
        self.first = nn.Linear(channels * self.kernel**2, width)
        self.second = nn.Linear(4 * width, 2 * width)
        self.head = mlp(2 * width * self.pairs**2, 4 * width, 1)

    def forward(self, pixels: Tensor) -> Tensor:
        windows = pad(pixels, self.padding)
        for axis in (2, 3):
            windows = windows.unfold(axis, self.kernel, self.stride)
        # Each 2 x 2 of the windows lie side by side, as the second layer reads them.
        windows = (
            windows.unflatten(3, (-1, 2)).unflatten(2, (-1, 2)).permute(0, 2, 4, 3, 5, 1, 6, 7)
        )
        found = self.first(windows.reshape(-1, self.first.in_features)).relu()
        found = self.second(found.view(-1, self.second.in_features)).relu()
        return self.head(found.view(len(pixels), -1))


class ImageScorer(nn.Module):
    def __init__(self, channels: int, side: int, edges: int, width: int, move: Move) -> None:
        super().__init__()
        self.move = move
        self.layers = _Convolutions(channels, side, width)
        self.of_edges = mlp(edges, 4 * width, 1)
        # A plain lean of the light is learned in a few steps here, and slowly by the layers.
        self.coarse = nn.Parameter(torch.zeros(channels * min(_COARSE_SIDE, side) ** 2))
        self.of_pointers = nn.Parameter(torch.zeros(3 * 2 * ORDERS))

    def forward(
        self, pixels: Tensor, edges: Tensor, pointers: Tensor, tilts: Tensor, elements: Tensor
    ) -> Tensor:
        waves = _POINTER_GAIN * harmonics_of(pointers, elements)
        elements = elements @ tilts[:, None]
        small = adaptive_avg_pool2d(pixels, min(_COARSE_SIDE, pixels.shape[3]))
        small = small - small.mean((2, 3), keepdim=True)
        small = 2 * small / (small.square().mean((1, 2, 3), keepdim=True) + 1e-12).sqrt()
        return (
            self.layers(self.move(pixels, elements).flatten(0, 1)).view(elements.shape[:2])
            + self.of_edges(posed_edges(_EDGE_GAIN * edges, elements, self.move).flatten(2))[..., 0]
            + self.move(small, elements).flatten(2) @ self.coarse
            + waves @ self.of_pointers
        )
