"""Descriptors that show when two images are one picture, or one picture in one pose."""

from functools import partial

import torch
from torch import Tensor
from torch.nn.functional import adaptive_avg_pool2d, normalize

from ...stats.copies import CopyDescriptor
from .sheet import in_pieces

# Between unit vectors: those of two copies correlate by 0.99, or by 0.97 if they stand apart.
_CLOSE_RADIUS, _ISOLATED_RADIUS = 0.12, 0.25
# Up to seven waves across an image, which compression and noise leave within this of a copy's.
_LONG_WAVES, _WAVE_RADIUS = 8, 0.15
_QUANTILES = 8
# Smaller images resemble each other by chance, so only exact copies count among them.
_TELLING_SIDE, _EXACT = 8, 0.01


def _contrast(pixels: Tensor, side: int) -> Tensor:
    """Less what all poses share, such as a round blob, which is no sign of a shared pose."""
    small = adaptive_avg_pool2d(pixels, min(side, pixels.shape[3]))
    shared = small + small.flip(2)
    shared = shared + shared.flip(3)
    return _unit(small - (shared + shared.mT) / 8)


def _waves(pixels: Tensor) -> Tensor:
    """(rows, 4, waves): the strength of each long wave and of its turns, which no shift changes."""
    steps = torch.arange(min(_LONG_WAVES, (pixels.shape[3] + 1) // 2), device=pixels.device)
    right, up = torch.cartesian_prod(steps, steps).T
    right, up = right[right >= up], up[right >= up]
    found = torch.fft.rfft2(pixels.mean(1)).abs()
    turned = [found[:, right, up], found[:, -right, up], found[:, up, right], found[:, -up, right]]
    # Weighted so that all waves of a natural image count alike.
    return torch.stack(turned, 1) * (right**2 + up**2) ** 0.5


def _unit(features: Tensor) -> Tensor:
    return normalize(features.flatten(1), dim=1, eps=1e-2)


def _leeway(pixels: Tensor) -> float:
    return 1 if pixels.shape[3] >= _TELLING_SIDE else _EXACT


def copy_descriptors(pixels: Tensor) -> list[CopyDescriptor]:
    waves = in_pieces(_waves, pixels)
    shades = adaptive_avg_pool2d(pixels, min(8, pixels.shape[3])).flatten(2).sort(2).values
    shades = adaptive_avg_pool2d(shades, (pixels.shape[1], _QUANTILES)).flatten(1)
    loose = [_unit(waves), _unit(waves.sort(1).values), _contrast(pixels, 6), shades]
    return [
        CopyDescriptor(
            in_pieces(partial(_contrast, side=16), pixels), _leeway(pixels) * _CLOSE_RADIUS
        ),
        CopyDescriptor(_contrast(pixels, 10), _leeway(pixels) * _ISOLATED_RADIUS, join="isolated"),
        CopyDescriptor.of_adjacent(loose),
    ]


def pose_free_descriptor(pixels: Tensor) -> CopyDescriptor:
    waves = in_pieces(_waves, pixels)
    return CopyDescriptor(_unit(waves.sort(1).values), _leeway(pixels) * _WAVE_RADIUS)
