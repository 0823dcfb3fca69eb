"""Volumes for a user's model, each on its own grid."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from ..model_inputs import ModelInputs
from ..rows import Arrays
from . import VOLUMES
from .shapes import grid_shape, is_no_image


@dataclass(frozen=True)
class StoredVolumes(ModelInputs):
    fields: ClassVar[Mapping[str, str]] = {"volume": "volume"}
    # A network holds tens of channels for each voxel.
    batch_values = 2**21
    kind = "volume"

    @classmethod
    def from_arrays(cls, given: Arrays) -> tuple[Self, Any] | None:
        grid = grid_shape(np.shape(given.data[0]))
        if given.group is None:
            fits = grid is not None and is_no_image(grid)
        else:
            fits = given.group in VOLUMES.groups and np.ndim(given.data[0]) > 2
        return cls.from_records([{"volume": each} for each in given.data], given) if fits else None


INPUTS = StoredVolumes
