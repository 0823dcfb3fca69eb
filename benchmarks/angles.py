"""Images at any angle, as the usual libraries turn them: on a grid, which marks them."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy.ndimage import rotate

from .rows import Rows


def _with_pillow(
    method: Image.Resampling, off_centre: float, image: NDArray[Any], angle: float
) -> NDArray[Any]:
    centre = (image.shape[1] / 2 + off_centre, image.shape[0] / 2 + off_centre)
    return np.asarray(Image.fromarray(image).rotate(angle, method, center=centre))


INTERPOLATIONS = {
    "nearest": partial(_with_pillow, Image.Resampling.NEAREST, 0),
    "bilinear": partial(_with_pillow, Image.Resampling.BILINEAR, 0),
    "bicubic": partial(_with_pillow, Image.Resampling.BICUBIC, 0),
    # About (width / 2, height / 2), as OpenCV is mostly called.
    "bilinear, half a pixel off": partial(_with_pillow, Image.Resampling.BILINEAR, 0.5),
    "spline": partial(rotate, reshape=False),
}


def at_any_angle(
    rows: Rows, interpolation: str, seed: int, units: NDArray[np.int64] | None = None
) -> Rows:
    """Each row, or each unit, by a uniform angle. The frame stays, and its corners go black."""
    units = np.arange(len(rows)) if units is None else units
    angles = np.random.default_rng([seed, 7]).uniform(0, 360, units.max() + 1)[units]
    return replace(rows, data=list(map(INTERPOLATIONS[interpolation], rows.data, angles)))
