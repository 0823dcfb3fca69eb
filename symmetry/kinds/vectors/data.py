"""Plain vectors as they were given."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ...errors import InputError
from ...sample import Data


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
