"""The centre that a set of images is balanced about, where that is not the middle of the grid."""

import math

import torch
from torch import Tensor
from torch.nn.functional import adaptive_avg_pool2d, normalize

from ...groups.base import MatrixGroup
from ...groups.planar import turn_images
from ...stats.ids import Ids, numbered
from ...stats.levels import ALPHA
from ...stats.pvalues import norm_p_value, unit_means
from ...stats.seeds import Seed
from ...stats.splits import spread_over_units

_INSPECTED_ROWS, _FEWEST_UNITS, _LEAST_SIDE = 4000, 10, 12
# A share of the side. Farther out, too little of the image is left around the centre.
_FARTHEST = 0.2
# Each round tries 9 x 9 centres, first over this share of the side, then four times closer.
_ROUNDS, _STEPS, _SEARCHED = 4, 4, 0.06
# Eight dipoles of balanced images pass this 1 time in 100, as χ² with 8 degrees of freedom does.
_LOPSIDED = 20
# The share of the imbalance that may remain. Upright contents stay lopsided about any centre.
_REMAINING = 0.3
# A tenth of the verdicts' level, so that going back to the stored images adds few false claims.
_PLAIN = ALPHA / 10
# In pixels. A narrower bell would blur more between pixels than on them, which marks an axis.
_BLUR = 0.7
# Light and contrast lean almost alike, and resampling alone decides how they differ. This share of
# each dipole's variance is added to it, so that such a difference cannot steer the search.
_OWN_VARIANCE = 0.03


def _inspected(pixels: Tensor, units: Ids, seed: Seed) -> tuple[Tensor, Tensor]:
    """Some rows from as many units as possible, and the numbers of those."""
    chosen = spread_over_units(units, _INSPECTED_ROWS, seed)
    return pixels[chosen], torch.as_tensor(numbered(units[chosen]), device=pixels.device)


def find_offset(
    pixels: Tensor, units: Ids, group: MatrixGroup, seed: Seed
) -> tuple[float, float] | None:
    """(down, right) in pixels, if (rows, channels, side, side) are lopsided by a shift."""
    side = pixels.shape[3]
    if side < _LEAST_SIDE or units.max() < _FEWEST_UNITS:
        return None
    pixels, ids = _inspected(pixels, units, seed)
    grey = pixels.mean(1)
    # Contrast shows where the contents are even if they are as often dark as light.
    border = torch.cat([grey[:, [0, -1]], grey.mT[:, [0, -1]]], 1).mean((1, 2), keepdim=True)
    masses = torch.stack([grey, (grey - border).square()], 1)
    assert group.members is not None
    if upright := bool((group.members[:, 1, 1] == 1).all()):
        masses = (masses + masses.flip(2)) / 2  # up and down are not compared
    centre = grey.new_zeros(2)
    if (stored := float(_imbalance(masses, ids, centre[:1], centre[1:]))) < _LOPSIDED:
        return None
    # From the middle of the contrast: an empty corner is balanced too.
    contrast = masses[:, 1].mean(0)
    profiles = torch.stack([contrast.sum(1), contrast.sum(0)])
    profiles = profiles - profiles.amin(1, keepdim=True)
    places = torch.arange(side, device=grey.device) - (side - 1) / 2
    centre = (normalize(profiles, p=1) @ places).clamp(-_FARTHEST * side, _FARTHEST * side)
    steps = torch.arange(-_STEPS, _STEPS + 1, device=grey.device) / _STEPS
    for number in range(_ROUNDS):
        tried = centre[:, None] + steps * _SEARCHED * side / _STEPS**number
        table = _imbalance(masses, ids, tried[0] * (not upright), tried[1])
        centre = torch.stack([tried[0, table.amin(1).argmin()], tried[1, table.amin(0).argmin()]])
    if float(table.min()) > max(_LOPSIDED, _REMAINING * stored):
        return None
    return 0.0 if upright else float(centre[0]), float(centre[1])


def is_balanced(pixels: Tensor, units: Ids, group: MatrixGroup, seed: Seed) -> bool:
    """Whether the mean image is clear of any plain alignment."""
    pixels, ids = _inspected(pixels, units, seed)
    small = adaptive_avg_pool2d(pixels, min(8, pixels.shape[3]))
    generator = seed.on(pixels.device)
    table = turn_images(small, group.orbits(len(small), 0, generator)).flatten(2)
    return norm_p_value(table, generator, ids) > _PLAIN


def _imbalance(masses: Tensor, ids: Tensor, downs: Tensor, rights: Tensor) -> Tensor:
    """Per centre, Hotelling's T² of the rows' dipoles in a wide and a narrow window about it."""
    side = masses.shape[3]
    places = torch.arange(side, device=masses.device) - (side - 1) / 2
    radius = side / 2 - torch.cat([downs, rights]).abs().max().clamp(max=_FARTHEST * side)
    dipoles = []
    for reach in (radius, 0.6 * radius):
        down, right = ((places - each[:, None]) / reach for each in (downs, rights))
        (tall, leaning), (wide, tilted) = (_window(each) for each in (down, right))
        dipoles += [leaning @ masses @ wide.T, tall @ masses @ tilted.T]
    return torch.cat([_hotelling(line, ids) for line in torch.cat(dipoles, 1).split(1, 2)])


def _hotelling(dipoles: Tensor, ids: Tensor) -> Tensor:
    """(downs, rights) from (rows, dipoles, downs, rights)."""
    rows = dipoles.double()
    values = unit_means(rows, ids).permute(2, 3, 0, 1)
    mean, units = values.mean(2, keepdim=True), values.shape[2]
    alone = (rows.permute(2, 3, 0, 1) - mean) / ids.bincount()[ids, None]
    spread, if_independent = (each.mT @ each / units for each in (values - mean, alone))
    # Turned copies cancel in a unit's mean, and would leave only rounding to steer the search.
    larger = spread.norm(dim=(2, 3), keepdim=True) >= if_independent.norm(dim=(2, 3), keepdim=True)
    spread = spread.where(larger, if_independent)
    spread = spread + _OWN_VARIANCE * spread.diagonal(dim1=2, dim2=3).diag_embed()
    # Scaled to the law of many rows, and kept from dividing by a spread that is only rounding.
    ridge = 1e-6 * spread.norm(dim=(2, 3), keepdim=True) + 1e-12
    spread = spread + ridge * torch.eye(mean.shape[3], device=rows.device)
    return (units - mean.shape[3]) * (mean @ torch.linalg.solve(spread, mean.mT))[..., 0, 0]


def _window(places: Tensor) -> tuple[Tensor, Tensor]:
    """A smooth bump over -1 to 1, and the weights of the dipole under it, which sum to zero."""
    bump = (1 - places.square()).clamp(min=0).square()
    bump = bump / bump.sum(1, keepdim=True)
    return bump, bump * (places - (bump * places).sum(1, keepdim=True))


def recentred(pixels: Tensor, offset: tuple[float, float]) -> Tensor:
    """The largest square about that centre which the images hold, with room for the blur."""
    side = pixels.shape[3]
    kept = side - math.ceil(2 * (max(map(abs, offset)) + 2 * _BLUR))
    old, new = (torch.arange(n, device=pixels.device) - (n - 1) / 2 for n in (side, kept))
    down, right = (
        (-0.5 * ((new[:, None] + part - old) / _BLUR).square()).softmax(1) for part in offset
    )
    return down @ pixels @ right.T
