"""Volumes from plain arrays, whose shape may also be that of an image with many channels."""

from typing import Any

import numpy as np

from ..rows import Arrays
from . import VOLUMES
from .data import Volumes
from .shapes import grid_shape, is_no_image


def volumes_from(given: Arrays) -> tuple[Volumes, Any] | None:
    """None unless the group or the shape says that the rows are volumes."""
    if given.species is not None or given.cell is not None:
        return None
    if given.group is None:
        fits = (shape := grid_shape(np.shape(given.data[0]))) is not None and is_no_image(shape)
    else:
        fits = given.group in VOLUMES.groups and np.ndim(given.data[0]) > 2
    return (Volumes.from_rows(given.data), given.atom_vectors) if fits else None
