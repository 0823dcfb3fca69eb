"""Images for a user's model, each at its own size and in its own type."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter

from ...errors import InputError
from ...groups.phrases import PLANAR_GROUPS
from ...posing.grids import first_axis
from ..model_inputs import ModelInputs, Row
from ..rows import Arrays
from .arrays import look_like_images
from .contents import contents_of
from .data import pictures

# In pixels. Interpolation blurs by up to half of one, and adds little to this.
_BLUR = 1.5


@dataclass(frozen=True)
class StoredImages(ModelInputs):
    fields: ClassVar[Mapping[str, str]] = {"image": "image"}
    # 32 MB in float32, or 13 photos of 400 x 533.
    batch_values = 2**23
    kind = "image"

    @classmethod
    def from_arrays(cls, given: Arrays) -> tuple[Self, Any] | None:
        shape = np.shape(given.data[0])
        if given.species is not None or given.cell is not None or shape[1:] in ((), (3,)):
            return None
        if not (given.group in PLANAR_GROUPS if given.group else look_like_images(given.data)):
            return None
        return cls.from_records([{"image": image} for image in given.data], given)

    def __post_init__(self) -> None:
        for number, row in enumerate(self.rows):
            if not callable(row) and row["image"].ndim not in (2, 3):
                raise InputError(
                    f"Row {number} has shape {row['image'].shape}; give one image per row."
                )

    def exact_part(self, group: str) -> str | None:
        return {"so2": "c4", "o2": "d4"}.get(group)

    def inscribed(self, row: Row) -> Row:
        image = row["image"].copy()
        pixels = channels_last(image)
        height, width = pixels.shape[:2]
        down, right = np.ogrid[:height, :width]
        distances = np.hypot(down - (height - 1) / 2, right - (width - 1) / 2)
        # The rim fades, and leaves room for the blur and for two interpolations.
        rim = max(min(height, width) / 2 - 2 * _BLUR, 2)
        inside = pixels * (rim - distances).clip(0, 1)[..., None]
        smooth = gaussian_filter(inside, (_BLUR, _BLUR, 0), mode="constant")
        pixels[:] = smooth if image.dtype.kind == "f" else np.rint(smooth)
        return {"image": image}

    def example(self, index: int) -> dict[str, Any]:
        square = contents_of(channels_last(self[index]["image"])).pixels
        return {"picture": pictures(square.transpose(2, 0, 1)[None])[0]}


def channels_last(image: NDArray[Any]) -> NDArray[Any]:
    """A (height, width, channels) view, whose channels are those that `RandomPose` sees."""
    return np.moveaxis(image, 0, 2) if first_axis(image.shape, 2) else np.atleast_3d(image)


INPUTS = StoredImages
