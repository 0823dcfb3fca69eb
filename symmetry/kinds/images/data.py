"""Images as they were stored, reduced to one canvas."""

from base64 import b64encode
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...errors import InputError
from ...sample import Data, shape_range
from ..figures import Picture
from ..fill_values import absurd
from .contents import Contents, contents_of, resized


@dataclass(frozen=True)
class Images(Data):
    """pixels: (rows, channels, side, side) float32, the central square of each image.

    The other fields hold those of each row's `Contents`.
    """

    pixels: NDArray[np.float32]
    frames: NDArray[np.int64] | None = None
    filled: NDArray[np.bool_] | None = None
    seams: NDArray[np.float32] | None = None
    bars: NDArray[np.int64] | None = None
    layouts: NDArray[np.float32] | None = None
    kind = "image"

    @classmethod
    def from_rows(cls, images: Iterable[ArrayLike]) -> Self:
        """Take (height, width) or (height, width, channels) arrays of any size, one at a time."""
        return cls.from_contents([contents_of(image) for image in images])

    @classmethod
    def from_contents(cls, rows: Sequence[Contents]) -> Self:
        if not rows:
            raise InputError("There are no images; give one (height, width) array per row.")
        side = max(len(row.pixels) for row in rows)
        counts = {row.pixels.shape[2] for row in rows}
        if len(counts - {1}) > 1:
            raise InputError(f"The images have {sorted(counts)} channels; give them one mode.")
        pixels = np.empty((len(rows), max(counts), side, side), np.float32)
        for number, row in enumerate(rows):
            pixels[number] = resized(row.pixels, side).transpose(2, 0, 1)
            if not row.is_finite:
                raise InputError(f"Row {number} has a pixel that is not finite; drop that row.")
        marks = zip(*((r.frame, r.filled, r.seams, r.bars, r.layout) for r in rows), strict=True)
        return cls(pixels, *map(np.array, marks))

    def __len__(self) -> int:
        return len(self.pixels)

    def take(self, index: NDArray[np.int64]) -> Self:
        return replace(self, **{k: v[index] for k, v in vars(self).items() if v is not None})

    @property
    def typical_side(self) -> int:
        """Of the central squares, before they were shrunk."""
        return self.pixels.shape[3] if self.frames is None else int(np.median(self.frames.min(1)))

    def sizes_in_words(self) -> str:
        return "" if self.frames is None else f"{shape_range(self.frames)} pixels"

    def spoiled(self) -> NDArray[np.bool_]:
        largest = np.maximum(self.pixels.max((1, 2, 3)), -self.pixels.min((1, 2, 3)))
        return absurd(largest) | (False if self.filled is None else self.filled)


def pictures(pixels: NDArray[np.floating]) -> list[Picture]:
    """(pictures, channels, side, side), all on one scale from the darkest value to the lightest."""
    shown = pixels[:, : 3 if pixels.shape[1] >= 3 else 1].transpose(0, 2, 3, 1)
    levels = np.rint(255 * (shown - shown.min()) / (np.ptp(shown) or 1)).astype(np.uint8)
    return [Picture(len(picture), b64encode(picture.tobytes()).decode()) for picture in levels]
