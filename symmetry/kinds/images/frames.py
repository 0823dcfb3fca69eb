"""Whether images lie or stand: a property of the frame, which says nothing of the contents."""

import numpy as np
import torch
from torch import Tensor

from ...groups.base import MatrixGroup
from ...stats.seeds import Seed
from .data import Images

# Nearer to a square, a frame is as good as square: trimming a few lines makes that difference.
_OBLONG = 1.15


def long_axes(
    images: Images, group: MatrixGroup, seed: Seed, device: torch.device
) -> Tensor | None:
    """(rows, 2) along each frame's long side, either way; zero for a square.

    None if all are square, or if the group cannot swap the sides.
    """
    assert group.members is not None
    if images.frames is None or group.members[:, 0, 0].all():
        return None
    axes = images.frames[:, ::-1] > _OBLONG * images.frames
    if not axes.any():
        return None
    signs = seed.numpy().choice([-1.0, 1.0], (len(axes), 1))
    return torch.as_tensor((axes * signs).astype(np.float32), device=device)
