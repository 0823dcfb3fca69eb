"""Which way the edges run in each part of an image. A few hundred photos can teach with these."""

import torch
from torch import Tensor
from torch.nn.functional import adaptive_avg_pool2d, avg_pool2d, pad

from ...groups.planar import Move
from .colours import light_of

# At most this many cells along each axis, of at least that many pixels.
_CELLS, _CELL_SIDE = 8, 3
# Past twice this, each such step of the side adds a blur. Finer edges tell more of JPEG, which
# treats lines and columns unequally, than of the pose.
_SIDE_PER_BLUR = 16
# A cell's edges count in full once they have this share of the image's mean strength.
_FAINT = 0.3


def edge_maps(pixels: Tensor) -> Tensor:
    """(rows, 7, cells, cells): the edges' strength, then e^(ikθ) of their normals for k = 1, 2, 4.

    The first harmonic points to the light, the second tells lying from standing, and the fourth
    both from slanting.
    """
    blurs = 2 * max(0, pixels.shape[3] // _SIDE_PER_BLUR - 2)
    padded = pad(light_of(pixels), [1 + blurs // 2] * 4, mode="replicate")
    for _ in range(blurs):
        padded = avg_pool2d(padded, 2, 1)
    rising = padded[..., :-1, 1:] - padded[..., 1:, :-1]
    falling = padded[..., 1:, 1:] - padded[..., :-1, :-1]
    right, up = rising + falling, rising - falling
    wide, high, both = ((a * b).mean(1) for a, b in ((right, right), (up, up), (right, up)))
    energy = wide + high + 1e-6
    length = energy.sqrt()
    second = (wide - high) / energy, 2 * both / energy
    first = right.mean(1) / length, up.mean(1) / length
    # By the root, so that one sharp edge does not drown all others in its cell.
    maps = torch.stack([torch.ones_like(energy), *first, *second, *_squared(*second)], 1)
    cells = min(_CELLS, max(1, pixels.shape[3] // _CELL_SIDE))
    maps = adaptive_avg_pool2d(maps.mul_(length.sqrt()[:, None]), cells)
    maps = maps / (maps[:, :1] + _FAINT * maps[:, :1].mean((2, 3), keepdim=True))
    strength = maps[:, :1] - maps[:, :1].mean((2, 3), keepdim=True)
    return torch.cat([strength, maps[:, 1:]], 1)


def _squared(real: Tensor, imaginary: Tensor) -> tuple[Tensor, Tensor]:
    return real * real - imaginary * imaginary, 2 * real * imaginary


def posed_edges(maps: Tensor, elements: Tensor, move: Move) -> Tensor:
    """(rows, poses, 7, cells, cells): the maps of the posed images. `move` poses their cells."""
    moved = move(maps, elements)
    (a, b), (c, d) = (line.unbind(2) for line in elements.unbind(2))
    twice = _squared(a, c)
    cos, sin = (
        torch.stack(parts, 2)[..., None, None]
        for parts in zip((a, c), twice, _squared(*twice), strict=True)
    )
    # A flip conjugates each harmonic, and a turn by an angle then adds k times that angle.
    real, imaginary = moved[:, :, 1::2], moved[:, :, 2::2] * (a * d - b * c)[..., None, None, None]
    turned = torch.stack([cos * real - sin * imaginary, sin * real + cos * imaginary], 3)
    return torch.cat([moved[:, :, :1], turned.flatten(2, 3)], 2)
