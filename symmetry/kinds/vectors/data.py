"""Plain vectors as they were given."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ...errors import InputError
from ...sample import Data
from ..fill_values import absurd, customary_fills


@dataclass(frozen=True)
class Vectors(Data):
    """values: (rows, dimension). One vector per row, for a matrix group in any dimension."""

    values: NDArray[np.float64]
    kind = "vector"

    def __post_init__(self) -> None:
        if not np.isfinite(self.values).all():
            raise InputError("A vector is not finite; drop that row.")

    def __len__(self) -> int:
        return len(self.values)

    def take(self, index: NDArray[np.int64]) -> Self:
        return type(self)(self.values[index])

    def spoiled(self) -> NDArray[np.bool_]:
        filled = np.any([customary_fills(axis) for axis in self.values.T], 0)
        return filled | absurd(np.abs(self.values).max(1))
