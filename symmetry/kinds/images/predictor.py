"""What the task test sees of whole images."""

import torch
from torch import Tensor
from torch.nn.functional import adaptive_avg_pool2d

from ...groups.base import Group, MatrixGroup
from ...groups.planar import eighth_turns, turn_images
from ...stats.seeds import Seed
from ..whole_rows import WholeRows, over_orbit
from .sheet import Sheet, in_pieces

_SIDE, _COARSE_SIDE = 8, 3
# Shares of an image's strongest contrast. Its object ends where a line of pixels stays below them.
_FAINT, _PLAIN = 0.1, 0.5


def whole_images(pixels: Tensor, group: Group, elements: Tensor, seed: Seed) -> WholeRows:
    """(rows, channels, side, side) pixels under their `elements`."""
    ink = in_pieces(_ink_of, pixels)
    along, side = in_pieces(_rulers, pixels, ink), pixels.shape[3]
    small = adaptive_avg_pool2d(pixels, min(_SIDE, side)).mean(1, keepdim=True)
    coarse = torch.cat([adaptive_avg_pool2d(m, min(_COARSE_SIDE, side)) for m in (pixels, ink)], 1)

    def measures(poses: Tensor) -> Tensor:
        # A line of a matrix says which stored axis comes to lie on the posed one, and which way.
        towards = torch.cat([poses, -poses], 3).relu()
        read = (towards.flatten(1, 2) @ along).view(*poses.shape[:2], -1)
        return torch.cat([read, turn_images(coarse, poses).flatten(2)], 2)

    tones = [*torch.std_mean(pixels, (2, 3), correction=0), pixels.amax((2, 3)), ink.mean((2, 3))]
    invariants = torch.cat(
        [*tones, over_orbit(measures, group, len(pixels), seed, pixels.device)], 1
    )
    return WholeRows(invariants, measures(elements), [turn_images(small, elements).flatten(2)])


def whole_discs(sheet: Sheet, index: Tensor, group: MatrixGroup, elements: Tensor) -> WholeRows:
    pixels, elements = sheet.clean[index], sheet.tilted(elements, index)
    all_round = eighth_turns(group).to(elements).expand(len(index), -1, -1, -1)
    orbit, measures = (sheet.coarse(pixels, poses, _COARSE_SIDE) for poses in (all_round, elements))
    tones = torch.std_mean(pixels, (2, 3), correction=0)
    invariants = torch.cat([*tones, *torch.std_mean(orbit, 1, correction=0)], 1)
    small = sheet.coarse(pixels.mean(1, keepdim=True), elements, _SIDE)
    return WholeRows(invariants, measures, [small])


def _ink_of(pixels: Tensor) -> Tensor:
    """How far each pixel is from the colour of the border."""
    border = torch.cat([pixels[:, :, [0, -1]], pixels[..., [0, -1]].mT], 2).flatten(2)
    return (pixels - border.median(2).values[..., None, None]).abs_().mean(1, keepdim=True)


def _rulers(pixels: Tensor, ink: Tensor) -> Tensor:
    """(rows, 4, n): along both axes, and then along both from their other ends."""
    grey, ink = pixels.mean(1), ink[:, 0]
    lines = torch.stack([_lines(grey, ink), _lines(grey.mT.flip(2), ink.mT.flip(2))], 1)
    return torch.cat([_along(lines), _along(lines.flip(3))], 1)


def _lines(grey: Tensor, ink: Tensor) -> Tensor:
    """(rows, 4, side), per column from left to right: light, ink, most ink and roughness."""
    return torch.stack([grey.mean(1), ink.mean(1), ink.amax(1), grey.diff(dim=1).abs().sum(1)], 1)


def _along(lines: Tensor) -> Tensor:
    """(rows, axes, n) from (rows, axes, 4, side): what a ruler laid along each axis would show."""
    light, ink, peak, roughness = lines.unbind(2)
    place = torch.linspace(-1, 1, lines.shape[3], device=lines.device)
    shares = ink / ink.sum(2, keepdim=True).clamp(min=1e-9)
    centre = shares @ place
    found = [light @ place, light @ place.sign(), light @ place.abs(), roughness.sum(2), centre]
    found.append(shares @ place.square() - centre.square())
    for share in (_FAINT, _PLAIN):
        inside = peak > share * peak.amax(2, keepdim=True)
        started, unfinished = inside.cumsum(2) > 0, inside.flip(2).cumsum(2).flip(2) > 0
        found += [started.sum(2), unfinished.sum(2), (started & unfinished).sum(2)]
    return torch.stack(found, 2)
