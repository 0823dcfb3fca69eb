"""Vectors and frames that turn with an image."""

import torch
from torch import Tensor
from torch.nn.functional import adaptive_avg_pool2d, normalize

from ...groups.base import MatrixGroup, turn
from ...groups.planar import pixel_grid, turn_images
from ...stats.seeds import Seed, normal, uniform
from ..rows import Frames
from .sheet import Sheet, in_pieces

# Scores this close are a tie, and a shorter lean is rounding.
_TIED = 1e-3
ORDERS = 4


def leans(pixels: Tensor, powers: tuple[int, ...]) -> Tensor:
    """(rows, powers, 2): which way the light lies, weighted by these powers of the radius."""
    grid = pixel_grid(pixels.shape[3], pixels.device) / pixels.shape[3]
    radii = grid.norm(dim=1, keepdim=True)
    weights = torch.cat([grid * radii**power for power in powers], 1)
    return _weighed(pixels, weights).unflatten(1, (-1, 2))


def _weighed(pixels: Tensor, weights: Tensor) -> Tensor:
    """(rows, n) sums of each image's light less its mean, under (pixels, n) weights."""

    def sums(some: Tensor) -> Tensor:
        light = some.mean(1).flatten(1)
        return (light - light.mean(1, keepdim=True)) @ weights

    return in_pieces(sums, pixels)


def pointers_of(sheet: Sheet) -> Tensor:
    """(rows, 3, 2): the lean of the light, the axis that it lies along, and that of the edges."""
    right, up = pixel_grid(sheet.side, sheet.clean.device).T
    spread = _weighed(sheet.noisy, torch.stack([right**2 - up**2, 2 * right * up], 1))
    doubled = torch.stack([spread, sheet.edges[:, 3:5].mean((2, 3))], 1)
    angles = torch.atan2(doubled[..., 1], doubled[..., 0]) / 2
    found = torch.cat([leans(sheet.noisy, (1,)), torch.stack([angles.cos(), angles.sin()], 2)], 1)
    return found @ sheet.tilts.mT


def harmonics_of(pointers: Tensor, elements: Tensor) -> Tensor:
    """(rows, poses, n) waves of their angles. Those of an axis run twice as fast.

    A set in a few poses, such as all quarter turns, has no mean to show for it, but has these.
    """
    right, up = turn(pointers, elements).unbind(3)
    lean, axes = torch.atan2(up, right).split([1, 2], 2)
    orders = torch.arange(1, ORDERS + 1, device=pointers.device)
    phases = torch.cat([lean, 2 * axes], 2)[..., None] * orders
    return torch.stack([phases.cos(), phases.sin()], 4).flatten(2)


def image_landmarks(sheet: Sheet, elements: Tensor) -> Tensor:
    elements, grid = sheet.tilted(elements), pixel_grid(sheet.side, elements.device) / sheet.side
    directions = turn(normalize(leans(sheet.clean, (0, 2)), dim=2), elements).flatten(2)
    moment = normalize(_weighed(sheet.clean, (grid[:, :, None] * grid[:, None]).flatten(1)), dim=1)
    turned = elements @ moment.view(-1, 1, 2, 2) @ elements.mT
    return torch.cat([directions, turned.flatten(2)], 2)


def image_frames(sheet: Sheet, group: MatrixGroup, seed: Seed) -> Frames:
    return (_of_discs if sheet.is_disc else _of_squares)(sheet, group, seed)


def _of_squares(sheet: Sheet, group: MatrixGroup, seed: Seed) -> Frames:
    """The element whose inverse scores best under a random network on the blurred image."""
    small = adaptive_avg_pool2d(sheet.clean, min(4, sheet.side))
    members = group.whole(small.device)
    assert members is not None
    generator = seed.on("cpu")
    hidden = normal(generator, small[0].numel(), 32).to(small) / small[0].numel() ** 0.5
    views = turn_images(small, members.mT.expand(len(small), -1, -1, -1)).flatten(2)
    scores = (views @ hidden).tanh() @ normal(generator, 32).to(small)
    # A symmetric image ties; chance must settle that, not the order of the elements.
    noise = _TIED * uniform((seed / "ties").on(small.device), *scores.shape)
    best = scores.topk(2).values
    return Frames(members[(scores + noise).argmax(1)], best[:, 0] - best[:, 1] < _TIED)


def _of_discs(sheet: Sheet, group: MatrixGroup, seed: Seed) -> Frames:
    """From random sums of the leans. For a symmetric disc, chance decides through its tilt."""
    found = leans(sheet.clean, (0, 1, 2)) / sheet.side**2
    # The rim is under half the side out, so each power of the radius shortens a lean.
    weights = normal(seed.on("cpu"), 2, 3) * 3.0 ** torch.arange(3)
    vectors = weights.to(found) @ found
    return Frames(sheet.tilts @ group.pose_of(vectors), vectors[:, 0].norm(dim=1) < _TIED)
