"""Images as they were stored, reduced to one canvas."""

from base64 import b64encode
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...errors import InputError
from ...sample import Data
from ..figures import Picture
from .resize import CANVAS_SIDE, letterbox, shrink


@dataclass(frozen=True)
class Images(Data):
    """pixels: (rows, channels, side, side) float32, each image centred on one square canvas."""

    pixels: NDArray[np.float32]
    kind = "image"

    @classmethod
    def from_rows(cls, images: Iterable[ArrayLike]) -> Self:
        """Take (height, width) or (height, width, channels) arrays of any size, one at a time."""
        small = [shrink(image) for image in images]
        if not small:
            raise InputError("There are no images; give one (height, width) array per row.")
        side = min(CANVAS_SIDE, max(max(image.shape[:2]) for image in small))
        counts = {image.shape[2] for image in small}
        if len(counts - {1}) > 1:
            raise InputError(f"The images have {sorted(counts)} channels; give them one mode.")
        pixels = np.empty((len(small), max(counts), side, side), np.float32)
        for number, image in enumerate(small):
            pixels[number] = letterbox(image, side).transpose(2, 0, 1)
        if not np.isfinite(pixels).all():
            raise InputError("An image has a pixel that is not finite; drop that row.")
        return cls(pixels)

    def __len__(self) -> int:
        return len(self.pixels)

    def take(self, index: NDArray[np.int64]) -> Self:
        return type(self)(self.pixels[index])


def pictures(pixels: NDArray[np.floating]) -> list[Picture]:
    """(pictures, channels, side, side), all on one scale from the darkest value to the lightest."""
    shown = pixels[:, : 3 if pixels.shape[1] >= 3 else 1].transpose(0, 2, 3, 1)
    levels = np.rint(255 * (shown - shown.min()) / (np.ptp(shown) or 1)).astype(np.uint8)
    return [Picture(len(picture), b64encode(picture.tobytes()).decode()) for picture in levels]
