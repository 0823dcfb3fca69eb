"""What the task test sees of a whole row in any pose."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from ..groups.base import Group
from ..stats.seeds import Seed

_DRAWS = 8


@dataclass(frozen=True)
class WholeRows:
    """Rows under some poses, as tables to predict a label from.

    invariants: (rows, n), which no pose changes.
    measures: (rows, poses, n), each a quantity that a label could simply be, such as a height.
    details: (rows, poses, n) tables, whose columns tell little one by one.
    """

    invariants: Tensor
    measures: Tensor
    details: list[Tensor]


def over_orbit(
    describe: Callable[[Tensor], Tensor], group: Group, rows: int, seed: Seed, device: torch.device
) -> Tensor:
    """(rows, n): the mean and spread over all poses of what `describe(elements)` gives."""
    elements = group.orbits(rows, _DRAWS, seed.on(device))
    # Among draws, the stored pose would stand out.
    table = describe(elements[:, 1:] if group.whole(device) is None else elements)
    return torch.cat(torch.std_mean(table, 1, correction=0), 1)
