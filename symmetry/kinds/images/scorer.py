"""The default scorer of images: a small CNN, beside a view of the edges and one of the light."""

import math
from dataclasses import replace
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn.functional import adaptive_avg_pool2d, pad

from ...groups.planar import Move
from ...learning.learner import Learner, Recipe, mlp
from .edges import posed_edges
from .pointers import ORDERS, harmonics_of, pointers_of
from .sheet import Sheet

_recipe = partial(Recipe, batch=32, whitened=True, checks=4)
_EFFORTS = {
    "quick": (8, _recipe(epochs=1.5, learning_rate=1.5e-2, min_steps=40, max_steps=750)),
    "standard": (16, _recipe(epochs=2, learning_rate=1e-2, min_steps=64)),
    "thorough": (32, _recipe(epochs=8, learning_rate=4e-3, min_steps=300, checks=8)),
}
# On so few pixels, a smaller batch would be mostly overhead.
_SMALL_SIDE, _BATCH_OF_SMALL = 32, 48
_COARSE_SIDE = 4
# The first layer strides so far that about this many places are left, whatever the side.
_PLACES = 16
# In numbers. More would leave a CPU's cache.
_WINDOWS_AT_ONCE = {"cpu": 2**21, "cuda": 2**27}
# Brings the edges of photos to a spread of about 1.
_EDGE_GAIN = 4
# Few weights need a gain to keep up with a network. With more, they alone would pass the power
# check on a few dozen rows, which are too few to learn what a photo shows.
_POINTER_GAIN = 8


def image_learner(sheet: Sheet, effort: str) -> Learner:
    width, recipe = _EFFORTS[effort]
    if sheet.side <= _SMALL_SIDE:
        recipe = replace(recipe, batch=_BATCH_OF_SMALL)
    sizes = sheet.clean.shape[1], sheet.side, sheet.edges[0].numel()
    inputs = sheet.noisy, sheet.edges, pointers_of(sheet), sheet.tilts
    return Learner(inputs, partial(ImageScorer, *sizes, width, sheet.move), recipe)


class _Convolutions(nn.Module):
    """Two strided convolutions and a head. As products of matrices with the rows innermost, these
    few channels train in a fraction of the time that `Conv2d` takes on a CPU.
    """

    windows: Tensor

    def __init__(self, channels: int, side: int, width: int) -> None:
        super().__init__()
        stride = max(2, side // _PLACES) if side > 8 else 1
        kernel, pairs = 2 * stride + 1, math.ceil(side / stride / 2)
        missing = (2 * pairs - 1) * stride + kernel - side
        # The pixels are numbered from 1, and the padding reads a line of zeros at 0.
        numbers = torch.arange(channels * side**2).view(channels, side, side) + 1
        numbers = pad(numbers, [missing // 2, missing - missing // 2] * 2)
        windows = numbers.unfold(1, kernel, stride).unfold(2, kernel, stride)
        # Each 2 x 2 of the windows lie in line, as the second layer reads them.
        windows = windows.unflatten(2, (-1, 2)).unflatten(1, (-1, 2)).permute(0, 5, 6, 2, 4, 1, 3)
        self.register_buffer("windows", windows.flatten())
        self.first = nn.Linear(channels * kernel**2, width)
        self.second = nn.Linear(4 * width, 2 * width)
        self.head = mlp(2 * width * pairs**2, 4 * width, 1)

    def forward(self, pixels: Tensor) -> Tensor:
        at_once = max(1, _WINDOWS_AT_ONCE[pixels.device.type] // len(self.windows))
        return self.head(torch.cat([*map(self._maps, pixels.split(at_once))], 1).T)

    def _maps(self, pixels: Tensor) -> Tensor:
        found = pad(pixels.flatten(1).T.contiguous(), (0, 0, 1, 0)).index_select(0, self.windows)
        for layer in (self.first, self.second):
            found = (layer.weight @ found.view(layer.in_features, -1)).add_(layer.bias[:, None])
            found = found.relu_()
        return found.view(-1, len(pixels))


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
