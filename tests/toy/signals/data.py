from dataclasses import dataclass

import numpy as np

from symaudit.symmetry.errors import InputError
from symaudit.symmetry.sample import Data


@dataclass(frozen=True)
class Signals(Data):
    values: np.ndarray  # (rows, steps)
    kind = "signal"

    @classmethod
    def from_rows(cls, rows):
        if len({len(row) for row in rows}) > 1:
            raise InputError("The signals differ in length; cut them to one.")
        return cls(np.array(rows, np.float32))

    def __len__(self):
        return len(self.values)

    def take(self, index):
        return Signals(self.values[index])
