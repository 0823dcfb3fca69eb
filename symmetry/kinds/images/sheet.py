"""Prepared pixels, and how they are posed: a square exactly, and a disc by any angle.

Turning by any angle interpolates, and a stored image that was spared that would stand out. So a
disc lies at a random tilt of its own, and every pose of it, the stored one too, is interpolated
from there. Its tilt says nothing of its pose, so neither does any mark of the interpolation.
"""

from collections.abc import Callable
from functools import cached_property

import torch
from torch import Tensor
from torch.nn.functional import adaptive_avg_pool2d, grid_sample

from ...groups.planar import SO2, Move, pixel_grid, spin_images, turn_images
from ...stats.seeds import Seed, normal, uniform
from .colours import light_of
from .edges import edge_maps

# In pixels. This bell leaves 2% of the finest pattern, in which the grid and earlier turns show.
_BLUR = 0.9
# So many blurs from the image's border, which follows the grid, nothing of it is left.
_MARGIN = 2.5
# The blurred image is sampled this many times finer, so that tilting it blurs no axis more.
_FINER = 2
# As a share of the pixels' spread, however far they were shrunk; colours.py says why.
_COLOUR_NOISE = 0.3
_SPUN_SIDE = 16
_PIXELS_AT_ONCE = {"cpu": 2**19, "cuda": 2**26}
# A smaller image has no disc worth the name inside the margin.
LEAST_SIDE_OF_DISC = 8


class Sheet:
    """clean: (rows, channels, side, side), standardized. The tests see it with `noise` added.

    tilts: for a disc, the (rows, 2, 2) elements that bring it to its stored pose.
    """

    def __init__(
        self, clean: Tensor, noise: float, seed: Seed, tilts: Tensor | None = None
    ) -> None:
        self.clean, self.noise, self.seed, self.is_disc = clean, noise, seed, tilts is not None
        upright = torch.eye(2, device=clean.device).expand(len(clean), 2, 2)
        self.tilts = upright if tilts is None else tilts
        # Where the noise goes: around a disc, it would only drown what is within.
        self.inside: Tensor | float = 1
        self.move: Move = spin_images if self.is_disc else turn_images

    @property
    def side(self) -> int:
        return self.clean.shape[3]

    @cached_property
    def noisy(self) -> Tensor:
        drawn = normal(self.seed.on(self.clean.device), *self.clean.shape).mul_(self.inside)
        in_colour = max(self.noise, _COLOUR_NOISE)
        light = (self.noise - in_colour) * light_of(drawn)
        return drawn.mul_(in_colour).add_(light).add_(self.clean)

    @cached_property
    def edges(self) -> Tensor:
        return in_pieces(edge_maps, self.noisy)

    @cached_property
    def disc(self) -> "Sheet":
        if self.is_disc:
            return self
        tilts = SO2.draw(len(self.clean), (self.seed / "tilts").on(self.clean.device))
        disc = Sheet(in_pieces(_tilted, self.clean, tilts), self.noise, self.seed, tilts)
        disc.inside = _inward(self.side, tilts.device).clamp(0, 1)
        return disc

    def shifted(self, reach: float) -> "Sheet":
        """Each row by its own random step, of up to `reach` pixels along each axis."""
        if not reach:
            return self
        steps = 2 * uniform((self.seed / "shifts").on(self.clean.device), len(self.clean), 2) - 1
        return Sheet(in_pieces(_shifted, self.clean, reach * steps), self.noise, self.seed)

    def tilted(self, elements: Tensor, index: Tensor | slice = slice(None)) -> Tensor:
        """What must be done to these pixels, to show the rows under (rows, poses) elements."""
        return elements @ self.tilts[index, None]

    def coarse(self, pixels: Tensor, elements: Tensor, side: int) -> Tensor:
        """(rows, poses, n): some of these pixels under `tilted` elements, pooled to the side."""
        side = min(side, self.side)
        if not self.is_disc:
            return turn_images(adaptive_avg_pool2d(pixels, side), elements).flatten(2)
        # Interpolating between a few large cells would lose most of what they tell.
        spun = spin_images(adaptive_avg_pool2d(pixels, min(_SPUN_SIDE, self.side)), elements)
        return adaptive_avg_pool2d(spun.flatten(1, 2), side).view(*elements.shape[:2], -1)

    def cut(self, patches: Tensor, owners: Tensor, seed: Seed) -> "Sheet":
        """Patches of these pixels, each from the row `owners`."""
        return Sheet(patches, self.noise, seed, self.tilts[owners] if self.is_disc else None)


def in_pieces(work: Callable[..., Tensor], pixels: Tensor, *others: Tensor) -> Tensor:
    """`work` on a few rows at a time, so that what it makes on the way stays small."""
    rows = max(1, _PIXELS_AT_ONCE[pixels.device.type] // pixels[0].numel())
    pieces = zip(*(part.split(rows) for part in (pixels, *others)), strict=True)
    return torch.cat([work(*piece) for piece in pieces])


def _shifted(pixels: Tensor, steps: Tensor) -> Tensor:
    side = pixels.shape[3]
    right, up = (pixel_grid(side, pixels.device) + steps[:, None]).unbind(2)
    places = torch.stack([right, -up], 2).view(-1, side, side, 2) * (2 / side)
    return grid_sample(pixels, places, "bicubic", "reflection", align_corners=False)


def _tilted(pixels: Tensor, tilts: Tensor) -> Tensor:
    side, device = pixels.shape[3], pixels.device
    old, new = (torch.arange(n, device=device) + 0.5 for n in (side, _FINER * side))
    bells = (-0.5 * ((new[:, None] / _FINER - old) / _BLUR).square()).softmax(1)
    spun = spin_images(bells @ pixels @ bells.T, tilts.mT[:, None], side)[:, 0]
    # Outside, each row has the colour of its rim, so that the rim is no edge.
    inward = _inward(side, device)
    inside = inward.clamp(0, 1)
    rim = inside * (inward < 2)
    colour = (spun * rim).sum((2, 3), keepdim=True) / rim.sum()
    return colour + inside * (spun - colour)


def _inward(side: int, device: torch.device) -> Tensor:
    """(side, side): how far each pixel reaches into the disc."""
    return (side + 1) / 2 - _MARGIN * _BLUR - pixel_grid(side, device).norm(dim=1).view(side, side)
