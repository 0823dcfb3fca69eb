"""Volumes from plain arrays, whose shape may also be that of an image with many channels."""

import warnings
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
        if fits and np.ndim(given.data[0]) == 3 and _may_be_square_images(given.data):
            warnings.warn(
                f"Rows of shape {shape} were read as images with many channels. For volumes, give "
                'group="cube".',
                stacklevel=1,
            )
            return None
    else:
        fits = given.group in VOLUMES.groups and np.ndim(given.data[0]) > 2
    return (Volumes.from_rows(given.data), given.atom_vectors) if fits else None


def _may_be_square_images(rows: Any) -> bool:
    height, width, channels = np.shape(rows[0])
    return height == width != channels and all(np.shape(row)[2:] == (channels,) for row in rows)
