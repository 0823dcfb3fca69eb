"""Cutting patches from images, blind to their pose."""

import math

import torch
from torch import Tensor

from ...stats.seeds import Seed, uniform
from .sheet import Sheet

# A patch that varies by less than this share of the pixels' spread is all noise.
_BLANK = 0.1
_CANDIDATES, _MOST_PER_ROW = 4, 8


def cut_patches(sheet: Sheet, side: int, count: int, seed: Seed) -> tuple[Sheet, Tensor]:
    """About `count` patches, and the row of each."""
    rows, device = len(sheet.clean), sheet.clean.device
    per_row = min(_MOST_PER_ROW, math.ceil(count / rows))
    owners = torch.arange(rows, device=device).repeat_interleave(per_row)
    windows = sheet.clean.unfold(2, side, 1).unfold(3, side, 1)
    corners = uniform(seed.on(device), 2, len(owners), _CANDIDATES) * (sheet.side - side + 1)
    top, left = corners.long()
    found = windows[owners[:, None], :, top, left]
    # The first candidate that is not blank: a rule that no turn or flip can change.
    chosen = (found.std((3, 4), correction=0).amax(2) > _BLANK).int().argmax(1)
    found = found[torch.arange(len(owners), device=device), chosen]
    return sheet.cut(found, owners, seed / "noise"), owners
