"""The frozen vision model of `--scorer pretrained`. docs/images.md says why it is this one."""

import math
from collections.abc import Iterator
from functools import cache
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import adaptive_avg_pool2d, interpolate

from ...symmetry.learning.learner import FrozenModel
from ..runtime import terminal
from .hub_models import fetching

MODEL, REVISION = "facebook/dinov2-small", "ed25f3a31f01632728cabb09d1542f84ab7b0056"
# With fewer patches along each axis, the model makes little of an image.
_LEAST_PATCHES = 4


def frozen_model(scorer: str) -> FrozenModel | None:
    """It loads once it is first called."""
    return embed if scorer == "pretrained" else None


@torch.no_grad()
def embed(batches: Iterator[Tensor], count: int) -> Tensor:
    """(images, 5, width): the model's summary of each, and the mean state in each quarter.

    The images come standardized over their dataset, in place of ImageNet's means and spreads.
    """
    found = []
    with terminal.progress(f"the pretrained model reads {count:,} images") as progress:
        for images in batches:
            model = _load(MODEL, REVISION, images.device)
            step = model.config.patch_size
            patches = max(math.ceil(images.shape[3] / step), _LEAST_PATCHES)
            images = interpolate(_in_colour(images), patches * step, mode="bicubic")
            states = model(pixel_values=images).last_hidden_state
            quarters = adaptive_avg_pool2d(states[:, 1:].mT.unflatten(2, (patches, patches)), 2)
            found.append(torch.cat([states[:, :1], quarters.flatten(2).mT], 1).half())
            progress(sum(map(len, found)) / count)
    return torch.cat(found)


def _in_colour(images: Tensor) -> Tensor:
    if images.shape[1] >= 3:
        return images[:, :3]
    return images.mean(1, keepdim=True).expand(-1, 3, -1, -1)


@cache
def _load(name: str, revision: str, device: torch.device) -> Any:
    with fetching(name, "pretrained"):
        from transformers import Dinov2Model

        model = Dinov2Model.from_pretrained(name, revision=revision, use_safetensors=True)
    return model.to(device).eval()
