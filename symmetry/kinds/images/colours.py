"""Bringing pixels to one scale, and telling their light from their colour.

JPEG keeps colour far more coarsely than light, in larger blocks, and cameras halve it along
the lines only. So colour says more of the file than of the pose, unless it changes broadly.
"""

import torch
from torch import Tensor

# JPEG's own weights, those of ITU-R BT.601.
_LUMA = (0.299, 0.587, 0.114)
# A channel that varies by less than this is all float32 rounding.
_CONSTANT = 1e-5
# Red, green and blue spread alike to within this factor. Bands in other units need not.
_ALIKE = 4


def standardize(pixels: Tensor, *others: Tensor) -> list[Tensor]:
    """(..., channels, side, side) tensors, all on the scale that gives the first a spread of 1."""
    # First by the largest value, whose square could leave the range of float32.
    largest = pixels.abs().amax((0, 2, 3), keepdim=True).clamp(min=1e-37)
    scaled = [each / largest for each in (pixels, *others)]
    spread, mean = torch.std_mean(scaled[0], (0, 2, 3), keepdim=True, correction=0)
    own = spread * largest
    if pixels.shape[1] == len(_LUMA) and own.max() < _ALIKE * own.min():
        spread = own.mean() / largest
    # All that varies in a constant channel, such as alpha, is the rounding error of resizing.
    spread = spread.where(spread > _CONSTANT * mean.abs(), torch.inf)
    return [each.sub_(mean).div_(spread) for each in scaled]


def light_of(pixels: Tensor) -> Tensor:
    """One channel from the three of a colour image. Any other number of channels stays."""
    if pixels.shape[1] != len(_LUMA):
        return pixels
    red, green, blue = pixels.split(1, 1)
    return _LUMA[0] * red + _LUMA[1] * green + _LUMA[2] * blue
