"""What the task test sees of a whole row in any pose."""

from typing import TYPE_CHECKING

import torch
from torch import Tensor

from ..stats.seeds import Seed

if TYPE_CHECKING:
    from .rows import Rows


class WholeRows:
    """By default, the rows' moments."""

    def __init__(self, rows: "Rows", seed: Seed) -> None:
        self.rows, self.seed = rows, seed

    def features(self, elements: Tensor) -> Tensor:
        index = torch.arange(len(self.rows), device=self.rows.device)
        return torch.cat(self.rows.moments(index, elements), 2)
