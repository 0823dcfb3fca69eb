"""What lies around a volume's contents: the shape of its frame, its padding and its spacing."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ...groups.base import MatrixGroup, turn
from ...groups.cubic import swaps_axes
from ...stats.seeds import Seed
from .data import Volumes

# Nearer to the shortest, an axis is as good as equal: trimming a few slices makes that difference.
_OBLONG, _THICKER = 1.15, 1.05
# A share of an axis. Paddings that differ by less are even, but for an odd slice.
_UNEVEN = 0.1
# A part that fewer of the rows have could neither be found nor ruled out.
_LEAST_SHARE = 0.1


@dataclass(frozen=True)
class Framing:
    """Per row, vectors that are zero where they do not apply.

    `shapes` and `spacings` hold the logarithm of each axis over the shortest, with any signs.
    `leanings` point to the wider padding.
    """

    shapes: Tensor
    spacings: Tensor
    leanings: Tensor

    @classmethod
    def of(cls, volumes: Volumes, seed: Seed, device: torch.device) -> Self:
        signs = seed.numpy().choice([-1, 1], (len(volumes), 3))

        def excess(sizes: NDArray[np.float64], least: float) -> NDArray[np.float64]:
            ratios = sizes / sizes.min(1, keepdims=True)
            return signs * np.log(ratios) * (ratios > least)

        wider = np.diff(volumes.paddings)[..., 0]
        parts = (
            excess(volumes.frames.astype(float), _OBLONG),
            excess(volumes.spacings, _THICKER),
            np.sign(wider) * (np.abs(wider) > _UNEVEN * volumes.frames),
        )
        return cls(*(torch.as_tensor(part.astype(np.float32), device=device) for part in parts))

    def parts(self, group: MatrixGroup) -> dict[str, Tensor]:
        """(rows, vectors, 3) of those that the group can change."""
        assert group.members is not None
        reversed_axes = (group.members.diagonal(dim1=1, dim2=2) < 0.5).any(0).to(self.leanings)
        swaps = swaps_axes(group)
        vectors = {
            "frame": [self.shapes * swaps, self.leanings * reversed_axes],
            "spacing": [self.spacings * swaps],
        }
        common = {
            name: [each for each in found if each.any(1).float().mean() >= _LEAST_SHARE]
            for name, found in vectors.items()
        }
        return {name: torch.stack(found, 1) for name, found in common.items() if found}

    def measures(self, index: Tensor, elements: Tensor) -> Tensor:
        """(rows, poses, n), for the task test: a label may hang on these."""
        sizes = torch.stack([self.shapes[index], self.spacings[index]], 1)
        parts = turn(sizes, elements).abs(), turn(self.leanings[index, None], elements)
        return torch.cat(parts, 2).flatten(2)
