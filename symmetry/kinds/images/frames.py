"""What lies around an image's contents: whether its frame lies or stands, and its bars."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor

from ...groups.base import MatrixGroup, turn
from ...groups.planar import turn_images
from ...stats.seeds import Seed
from .data import Images

# Nearer to a square, a frame is as good as square: trimming a few lines makes that difference.
_OBLONG = 1.15
# A share of the picture's side. Bars that differ by less are even, but for an odd pixel or a blur.
_UNEVEN = 0.1


@dataclass(frozen=True)
class Surroundings:
    """Per row, (right, up) vectors that are zero where they do not apply, and the `layouts`.

    `long_axes` lie along the frame's long side, either way. `leanings` point to the wider bars.
    """

    long_axes: Tensor
    leanings: Tensor
    layouts: Tensor

    @classmethod
    def of(cls, images: Images, seed: Seed, device: torch.device) -> Self | None:
        """None if nothing was cut off."""
        if images.frames is None or images.bars is None or images.layouts is None:
            return None
        sides = images.frames[:, ::-1]
        axes = (sides > _OBLONG * images.frames) * seed.numpy().choice([-1, 1], (len(sides), 1))
        wider = images.bars[:, [3, 0]] - images.bars[:, [2, 1]]
        parts = axes, np.sign(wider) * (np.abs(wider) > _UNEVEN * sides), images.layouts[:, None]
        if not any(part.any() for part in parts):
            return None
        return cls(*(torch.as_tensor(part.astype(np.float32), device=device) for part in parts))

    def directions(self, group: MatrixGroup) -> Tensor | None:
        """(rows, 2, 2), or None if the group can change the frame of no row."""
        assert group.members is not None
        swaps_sides = not group.members[:, 0, 0].all()
        found = torch.stack([self.long_axes * swaps_sides, self.leanings], 1)
        return found if found.any() else None

    def measures(self, index: Tensor, elements: Tensor) -> Tensor:
        """(rows, poses, n), for the task test: a label may hang on what was cut off."""
        axes, leanings = (turn(v[index, None], elements) for v in (self.long_axes, self.leanings))
        parts = axes.abs(), leanings, turn_images(self.layouts[index], elements)
        return torch.cat([part.flatten(2) for part in parts], 2)
