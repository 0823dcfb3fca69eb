"""The network that tells a stored volume from a turned one."""

import torch
from torch import Tensor, nn

from ...groups.cubic import turn_volumes
from ...learning.learner import mlp
from .summaries import Bearings, rows_at_once

COARSE_SIDE = 4


class VolumeScorer(nn.Module):
    """A small CNN, beside two plain views from which a few steps learn a plain alignment."""

    def __init__(self, channels: int, side: int, bearings: int, width: int) -> None:
        super().__init__()
        self.layers = nn.Sequential()
        inputs = channels
        for outputs in (width, 2 * width):
            kernel, padding = (4, 1) if side > 8 and inputs == channels else (min(2, side), 0)
            self.layers.extend([nn.Conv3d(inputs, outputs, kernel, 2, padding), nn.ReLU()])
            inputs, side = outputs, (side + 2 * padding - kernel) // 2 + 1
        self.head = mlp(inputs * (side**3 + 1), 4 * width, 1)
        self.directions = mlp(bearings, 4 * width, 1)
        self.coarse = nn.Parameter(torch.zeros(channels * COARSE_SIDE**3))

    def forward(
        self, voxels: Tensor, coarse: Tensor, pointers: Tensor, spreads: Tensor, elements: Tensor
    ) -> Tensor:
        batch = rows_at_once(voxels, elements.shape[1])
        seen = torch.cat([*map(self._look, voxels.split(batch), elements.split(batch))])
        plain = self.directions(3 * Bearings(pointers, spreads).posed(elements))[..., 0]
        return seen + plain + turn_volumes(coarse, elements).flatten(2) @ self.coarse

    def _look(self, voxels: Tensor, elements: Tensor) -> Tensor:
        maps = self.layers(turn_volumes(voxels, elements).flatten(0, 1)).flatten(2)
        return self.head(torch.cat([maps.flatten(1), maps.mean(2)], 1)).view(elements.shape[:2])
