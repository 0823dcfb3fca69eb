"""What is kept of each volume."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ...sample import Data, shape_range


@dataclass(frozen=True)
class Volumes(Data):
    """shapes: (rows, 3) voxels along each axis."""

    shapes: NDArray[np.int64]
    kind = "volume"

    def __len__(self) -> int:
        return len(self.shapes)

    def take(self, index: NDArray[np.int64]) -> Self:
        return type(self)(self.shapes[index])

    def sizes_in_words(self) -> str:
        return f"{shape_range(self.shapes)} voxels"
