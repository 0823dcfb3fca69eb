"""Storage precision draws a grid along the axes. Find it, and hide it under isotropic noise."""

import torch
from torch import Tensor

from ....learning.devices import may_hold
from ....stats.seeds import normal, uniform
from .grids import INSPECTED_POINTS, grid_steps

_TESTED_POINTS = 8
_MANTISSA_BITS = (8, 11, 24)  # bfloat16, float16, float32
_SIGNIFICANT_DIGITS = (2, 3, 4)


def _spacing(values: Tensor, base: Tensor, digits: Tensor) -> Tensor:
    exponent = (values.abs().clamp(min=1e-280).log() / base.log() + 1e-9).floor()
    return base ** (exponent + 1 - digits)


def _floating_format(points: Tensor) -> tuple[Tensor, Tensor]:
    """Per row, the base and digits of the coarsest floating format that holds it."""
    values = points[:, :_TESTED_POINTS].flatten(1)
    extent = (points[:, :_TESTED_POINTS] - points[:, :1]).abs().amax((1, 2))[:, None]
    base = torch.full_like(values[:, :1], 2)
    digits = torch.full_like(base, 53)
    formats = [(2, bits) for bits in _MANTISSA_BITS] + [(10, n) for n in _SIGNIFICANT_DIGITS]
    units = {b: values / _spacing(values, base.new_full((), b), base.new_ones(())) for b in (2, 10)}
    for new_base, new_digits in sorted(formats, key=lambda f: -(f[0] ** f[1])):
        counts = units[new_base] * new_base ** (new_digits - 1)
        errors = (counts - counts.round()).abs_()
        # Far from the origin, a whole row can lie near one round number without being rounded.
        small = errors * values.abs() <= 0.1 * extent * counts.abs()
        # An unrounded value lies this near a representable one 4 times in 1,000.
        fits = ((errors < 2e-3) & small).all(1, keepdim=True)
        base, digits = base.where(~fits, new_base), digits.where(~fits, new_digits)
    return base[..., None], digits[..., None]


def dither(
    points: Tensor, sizes: Tensor, common: Tensor, atoms: bool, generator: torch.Generator
) -> tuple[Tensor, Tensor]:
    """Noise for (rows, points, 3) float64 coordinates, and each row's coarsest step.

    Uniform noise fills each coordinate's own cell. The cells can differ between the axes, so
    Gaussian noise tops every error up to one variance, set by the coarsest.
    """
    grid = grid_steps(points, sizes, common, atoms)[:, None]
    base, digits = _floating_format(points[:, :INSPECTED_POINTS])
    largest = points.abs().amax((1, 2), keepdim=True).clamp(min=1e-300)  # squares could overflow
    reach = largest * (points / largest).norm(dim=2, keepdim=True).amax(1, keepdim=True)
    coarsest = torch.maximum(grid.amax(2, keepdim=True), _spacing(reach, base, digits))
    floating = _spacing(points if may_hold(digits < 24) else reach, base, digits)
    own = (torch.maximum(grid, floating) / coarsest.clamp(min=1e-300)).float()
    noise = own * (uniform(generator, *points.shape) - 0.5)
    if may_hold(own < 1):
        noise += ((1 - own**2).clamp(min=0) / 6).sqrt() * normal(generator, *points.shape)
        # A point that was stored twice was rounded once, so its copies share what undoes that.
        keys = points[..., 0] + 2**0.5 * points[..., 1] + torch.pi * points[..., 2]
        ordered, places = keys.sort(1)
        first = places.gather(1, torch.searchsorted(ordered, keys))
        noise = noise.gather(1, first[..., None].expand_as(noise))
    noise += normal(generator, *points.shape) / 8**0.5
    return coarsest * noise, coarsest.flatten()
