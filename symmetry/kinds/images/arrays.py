"""Images from plain arrays, whose shape may also be that of a cloud."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...errors import InputError
from ...groups.phrases import PLANAR_GROUPS
from ..rows import Arrays
from .data import Images

# Points come with up to this many columns: a position, a normal and a colour.
_MOST_COLUMNS = 9
# A longer strip is a list of points or features rather than a picture.
_LONGEST_STRIP = 8


def images_from(given: Arrays) -> tuple[Images, Any] | None:
    """None unless the group or the shape says that the rows are images."""
    named = given.group in PLANAR_GROUPS and np.ndim(given.data[0]) > 1
    unnamed = given.group is None and given.species is None and given.cell is None
    if not (named or (unnamed and look_like_images(given.data))):
        return None
    images = (_channels_last(np.asarray(image)) for image in given.data)
    return Images.from_rows(images), given.atom_vectors


def look_like_images(rows: Any) -> bool:
    shape = np.shape(rows[0])
    if len(shape) != 2:
        return len(shape) == 3
    height, width = shape
    transposed = width > _LONGEST_STRIP * height
    columns = height if transposed else width
    if 3 < columns <= _MOST_COLUMNS:
        positions = "row[:3].T" if transposed else "row[:, :3]"
        doubt = (
            f"A row of shape {shape} may be an image, or points with more than their three "
            "coordinates, such as normals or colours. For points, give only the positions, as in "
            f'{positions}; for images, give group="c4".'
        )
        # Small square images are common, and clouds with as many points as columns are not.
        if columns == 4 or any(np.shape(row) != (columns, columns) for row in rows):
            raise InputError(doubt)
        warnings.warn(f"The rows were read as images. {doubt}", stacklevel=1)
    return min(shape) > 4 and height <= _LONGEST_STRIP * width


def _channels_last(image: NDArray[Any]) -> NDArray[Any]:
    channels_first = image.ndim == 3 and image.shape[0] <= 4 < image.shape[2]
    return image.transpose(1, 2, 0) if channels_first else image
