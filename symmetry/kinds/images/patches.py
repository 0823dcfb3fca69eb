"""Cutting patches from images, blind to their pose."""

import math

import torch
from torch import Tensor

from ...stats.seeds import Seed, uniform
from .sheet import Sheet

# A patch that varies by less than this share of the pixels' spread is all noise.
_BLANK = 0.1
_CANDIDATES, _MOST_PER_ROW = 4, 8
_AT_ONCE = 1000


def cut_patches(sheet: Sheet, side: int, count: int, seed: Seed) -> tuple[Sheet, Tensor]:
    """About `count` patches, and the row of each."""
    rows, device = len(sheet.clean), sheet.clean.device
    per_row = min(_MOST_PER_ROW, math.ceil(count / rows))
    owners = torch.arange(rows, device=device).repeat_interleave(per_row)
    windows = sheet.clean.unfold(2, side, 1).unfold(3, side, 1)
    corners = uniform(seed.on(device), 2, len(owners), _CANDIDATES) * (sheet.side - side + 1)
    top, left = corners.long()

    def cut(some: Tensor, tops: Tensor, lefts: Tensor) -> Tensor:
        found = windows[some[:, None], :, tops, lefts]
        spreads = (found - found.mean((3, 4), keepdim=True)).square_().mean((3, 4))
        # The first candidate that is not blank: a rule that no turn or flip can change.
        chosen = (spreads.amax(2) > _BLANK**2).int().argmax(1)
        return found[torch.arange(len(some), device=device), chosen]

    found = torch.cat([*map(cut, *(part.split(_AT_ONCE) for part in (owners, top, left)))])
    return sheet.cut(found, owners, seed / "noise"), owners
