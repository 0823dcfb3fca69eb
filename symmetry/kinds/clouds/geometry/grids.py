"""The steps of the grid that coordinates were rounded to, which each axis may have for itself."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from .planes import dot, planes_of
from .sorting import ascending

INSPECTED_POINTS = 32
_BOND_POINTS = 8
# With fewer distinct gaps, they can be multiples of the smallest by chance or by symmetry.
_GAPS_FOR_OWN_STEP = 9
# An unrounded offset lies near a multiple 6 times in 100, so five tell a round step on one axis.
_NEAR_MULTIPLE, _GAPS_FOR_AXIS = 0.03, 5
# Shares of a bond. Coarser grids are the atoms' own lattice: nobody rounds to half a bond, and
# the rows of a close-packed layer lie 0.29 bonds apart along one axis.
_LATTICE, _LATTICE_ON_AXIS = 0.5, 0.25
# A share of the radius. Coarser periods are shape, unless a row lies exactly on them.
_SHAPE = 0.2
# The periodogram resolves steps from a thousandth of the radius to four radii.
_BINS_PER_RADIUS, _BINS = 2048, 2**17
# A grid that a tenth of the rows lie on stands this high, and this much above any oblique period.
_LEAST_PEAK, _ABOVE_OBLIQUE = 0.1, 2
_OBLIQUE = np.array([[0.811, 0.487, 0.324], [-0.371, 0.772, 0.516], [0.447, -0.553, 0.703]])


def common_steps(points: NDArray[np.float64]) -> NDArray[np.float64]:
    """Per axis, the coarsest period in the gaps within (rows, points, 3), or 0.

    It shows a grid that was later blurred by a cast or by noise, and one that no small row proves.
    """
    first, second = np.triu_indices(points.shape[1], 1)
    planes = np.ascontiguousarray(points.T)
    gaps = (planes[:, first] - planes[:, second]).reshape(3, -1)
    gaps = gaps.compress(gaps.any(0), 1)
    if not gaps.size:
        return np.zeros(3)
    width = np.median(np.linalg.norm(gaps, axis=0)) / 2**0.5 / _BINS_PER_RADIUS
    peaks = np.array([_peaks(along / width) for along in (*gaps, *_OBLIQUE @ gaps)])
    least = max(_LEAST_PEAK, _ABOVE_OBLIQUE * peaks[3:].max())
    steps = np.zeros(3)
    for axis, heights in enumerate(peaks[:3]):
        if lowest := int((heights > least).argmax()):
            steps[axis] = width * _BINS / (lowest + heights[lowest : lowest * 3 // 2 + 1].argmax())
    return steps * [
        step > 0 and _fills(along / step) for along, step in zip(gaps, steps, strict=True)
    ]


def _fills(gaps: NDArray[np.float64]) -> bool:
    """Whether each of the first steps is a common gap. A rigid shape has periods, but few gaps."""
    counts = np.histogram(np.abs(gaps), 0.5 + np.arange(_GAPS_FOR_AXIS + 1))[0]
    return bool(counts.min() > _LEAST_PEAK * counts.max())


def _peaks(gaps: NDArray[np.float64]) -> NDArray[np.float64]:
    """Per frequency, how far the gaps' mean cosine stands above that at half the frequency."""
    bins = np.abs(gaps).round()
    spectrum = np.fft.rfft(np.bincount(bins[bins < _BINS].astype(int), minlength=_BINS)).real
    spectrum /= len(gaps)
    return spectrum - spectrum.repeat(2)[: len(spectrum)].clip(min=0)


def _own_steps(gaps: Tensor, real: Tensor, fewest: int) -> Tensor:
    """The best guess of a step from the gaps along the first axis; infinite with too few."""
    smallest = gaps.where(real, torch.inf).amin(0)
    steps = gaps.sum(0) / (gaps / smallest).round_().sum(0)
    return steps.where(real.sum(0) >= fewest, torch.inf)


def _bond_length(points: Tensor) -> Tensor:
    """(rows,) the median distance from the first points to their nearest neighbours."""
    planes, nearest = planes_of(points), []
    for first in planes[:, :_BOND_POINTS].split(1, 1):
        offsets = planes - first
        squares = dot(offsets, offsets)
        nearest.append(squares.masked_fill_(squares == 0, torch.inf).amin(0))
    return ascending(torch.stack(nearest, 1))[:, (len(nearest) - 1) // 2].sqrt()


def grid_steps(points: Tensor, sizes: Tensor, common: Tensor, atoms: bool) -> Tensor:
    """(rows, 3): per axis, the coarsest step of a grid that holds each padded row; else 0."""
    if points.shape[1] == 1:
        return points.new_zeros(len(points), 3)
    count = min(INSPECTED_POINTS, points.shape[1])
    # Spread over the row, since the first points of a sorted one share a coordinate.
    slots = torch.arange(count, device=points.device) * sizes[:, None] // count
    seen = points.gather(1, slots[..., None].expand(-1, -1, 3))
    # From here on, all is (points or steps, 3, rows).
    ordered = ascending(seen.mT).permute(2, 1, 0).contiguous()
    largest = torch.maximum(-ordered[0], ordered[-1])
    offsets, gaps = ordered - ordered[0], ordered.diff(dim=0)
    # A smaller gap is within a few float32 errors of none.
    real = gaps > 1e-6 * largest.amax(0)

    extent = offsets[-1].amax(0)
    bond = _bond_length(points) if atoms else torch.full_like(extent, torch.inf)
    decimals = 10 ** (extent.log10().floor() - torch.arange(4, device=points.device)[:, None])
    pooled = _own_steps(gaps.flatten(0, 1), real.flatten(0, 1), _GAPS_FOR_OWN_STEP)[None]
    shared = torch.cat([decimals, pooled, common.amax().expand_as(pooled)])[:, None]
    common = common[:, None].expand_as(largest)
    own = torch.stack([_own_steps(gaps, real, _GAPS_FOR_AXIS), common])
    apart = torch.cat([shared.expand(-1, 3, -1), own])

    def error(step: Tensor) -> Tensor:
        counts = offsets / step
        return counts.sub_(counts.round()).abs_().amax(0)

    tolerance = (_NEAR_MULTIPLE + 1.2e-7 * largest / apart).clamp(max=0.2)
    fits = torch.stack([error(step) for step in apart]) < tolerance
    whole = fits[: len(shared)].all(1, True) & (shared <= (1.001 * extent).minimum(_LATTICE * bond))

    # With that many gaps above half a step, the least of the widest is.
    least = ascending(gaps.movedim(0, 2))[..., -_GAPS_FOR_AXIS:][..., 0]
    proven = fits & (least > apart / 2) & (len(gaps) >= _GAPS_FOR_AXIS)
    radius = ((offsets - offsets.mean(0)).square_().sum((0, 1)) / count).sqrt()
    proven[-1] |= common <= _SHAPE * radius
    proven &= apart <= _LATTICE_ON_AXIS * bond
    return torch.maximum(shared.where(whole, 0).amax(0), apart.where(proven, 0).amax(0)).T
