"""Storage precision draws a grid along the axes. Find it, and hide it under isotropic noise."""

import torch
from torch import Tensor

from ....stats.seeds import normal, uniform

INSPECTED_POINTS = 32
_TESTED_POINTS = 8
_MANTISSA_BITS = (8, 11, 24)  # bfloat16, float16, float32
_SIGNIFICANT_DIGITS = (2, 3, 4)
# With fewer distinct gaps, they can be multiples of the smallest by chance or by symmetry.
_GAPS_FOR_OWN_STEP = 9


def smallest_gaps(points: Tensor) -> tuple[Tensor, Tensor]:
    """Per row, the best guess of a grid step from the gaps between coordinates, and their count."""
    gaps = points.sort(1).values.diff(dim=1).flatten(1)
    if not gaps.shape[1]:
        return points.new_full((len(points),), torch.inf), points.new_zeros(len(points))
    # A smaller gap is within a few float32 errors of none.
    real = gaps > 1e-6 * points.abs().amax((1, 2))[:, None]
    smallest = gaps.where(real, torch.inf).amin(1)
    steps = (gaps / smallest[:, None]).round().sum(1)
    return torch.where(steps > 0, gaps.sum(1) / steps, torch.inf), real.sum(1)


def common_step(points: Tensor) -> float:
    """The step that many rows share, if they share one; any other value fits no row later."""
    guesses = smallest_gaps(points)[0]
    low = guesses.kthvalue(1 + len(guesses) // 20).values
    # Each guess is a mean of noisy gaps, so those of one step differ by a percent or so.
    return float(guesses[guesses <= 1.02 * low].median())


def _bond_length(points: Tensor) -> Tensor:
    """(rows,) the median distance from the first points to their nearest neighbours."""
    centred = (points - points[:, :1]).float()
    apart = (centred[:, :_TESTED_POINTS, None] - centred[:, None]).norm(dim=3)
    return apart.where(apart > 0, torch.inf).amin(2).median(1).values


def grid_step(points: Tensor, common: float, largest: Tensor | None) -> Tensor:
    """(rows,) the coarsest step, up to `largest`, of a grid that holds each row; else 0."""
    own, gaps = smallest_gaps(points)
    offsets = (points[:, 1:_TESTED_POINTS] - points[:, :1]).flatten(1).abs()
    if not offsets.shape[1]:
        return torch.zeros_like(own)
    extent = offsets.amax(1, keepdim=True)
    decimals = 10 ** (extent.log10().floor() - torch.arange(4, device=points.device))
    own = own.where(gaps >= _GAPS_FOR_OWN_STEP, torch.inf)[:, None]
    steps = torch.cat([decimals, own, torch.full_like(own, common)], 1)
    counts = offsets[:, None] / steps[..., None]
    error = (counts - counts.round()).abs().amax(2)
    float32_error = 1.2e-7 * points.abs().amax((1, 2))[:, None] / steps
    # An unrounded offset lies this near a multiple 6 times in 100, and a row has up to 21.
    fits = (error < (0.03 + float32_error).clamp(max=0.2)) & (steps <= extent * 1.001)
    if largest is not None:
        fits &= steps <= largest[:, None]
    return steps.where(fits, 0).amax(1)


def _spacing(values: Tensor, base: Tensor, digits: Tensor) -> Tensor:
    exponent = (values.abs().clamp(min=1e-30).log() / base.log() + 1e-9).floor()
    return base ** (exponent + 1 - digits)


def _floating_format(points: Tensor) -> tuple[Tensor, Tensor]:
    """Per row, the base and digits of the coarsest floating format that holds it."""
    values = points[:, :_TESTED_POINTS].flatten(1)
    extent = (points[:, :_TESTED_POINTS] - points[:, :1]).abs().amax((1, 2))[:, None]
    base = torch.full_like(values[:, :1], 2)
    digits = torch.full_like(base, 53)
    formats = [(2, bits) for bits in _MANTISSA_BITS] + [(10, n) for n in _SIGNIFICANT_DIGITS]
    units = {b: values / _spacing(values, base.new_tensor(b), base.new_ones(())) for b in (2, 10)}
    for new_base, new_digits in sorted(formats, key=lambda f: -(f[0] ** f[1])):
        counts = units[new_base] * new_base ** (new_digits - 1)
        errors = (counts - counts.round()).abs()
        # Far from the origin, a whole row can lie near one round number without being rounded.
        small = errors * values.abs() <= 0.1 * extent * counts.abs()
        # An unrounded value lies this near a representable one 4 times in 1,000.
        fits = ((errors < 2e-3) & small).all(1, keepdim=True)
        base, digits = base.where(~fits, new_base), digits.where(~fits, new_digits)
    return base[..., None], digits[..., None]


def dither(
    points: Tensor, common: float, atoms: bool, generator: torch.Generator
) -> tuple[Tensor, Tensor]:
    """Noise for (rows, points, 3) float64 coordinates, and each row's coarsest step.

    Uniform noise fills each coordinate's own cell. In a floating format the cells differ between
    the axes, so Gaussian noise tops every error up to one variance, set by the row's reach.
    """
    head = points[:, :INSPECTED_POINTS]
    # Nobody rounds atoms to half a bond: so coarse a grid is their lattice, and part of the data.
    grid = grid_step(head, common, _bond_length(points) / 2 if atoms else None)[:, None, None]
    base, digits = _floating_format(head)
    reach = points.norm(dim=2, keepdim=True).amax(1, keepdim=True)
    coarsest = torch.maximum(grid, _spacing(reach, base, digits)).float()
    if bool((digits < 24).any()):
        own = torch.maximum(grid, _spacing(points, base, digits)).float()
    else:
        own = coarsest
    variance = (coarsest**2 - own**2).clamp(min=0) / 6 + coarsest**2 / 8
    noise = own * (uniform(generator, *points.shape) - 0.5)
    return noise + variance.sqrt() * normal(generator, *points.shape), coarsest.flatten()
