"""Images as they were stored, reduced to one side."""

from base64 import b64encode
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...errors import InputError
from ...sample import Data, shape_range
from ..figures import Picture
from ..fill_values import absurd
from .contents import DETAIL_SIDE, DETAILS, Contents, contents_of, resized
from .sides import Sides, sides_for

# Enough to recognize a photo, and 16 kB in a report.
_PICTURE_SIDE = 64


@dataclass(frozen=True)
class Images(Data):
    """pixels: (rows, channels, side, side) float32, the central square of each image.

    The other fields hold those of each row's `Contents`. `details` are (rows, count, channels,
    side, side), NaN for a row that has none, and None unless the typical image was shrunk.
    """

    pixels: NDArray[np.float32]
    frames: NDArray[np.int64] | None = None
    filled: NDArray[np.bool_] | None = None
    seams: NDArray[np.float32] | None = None
    bars: NDArray[np.int64] | None = None
    layouts: NDArray[np.float32] | None = None
    details: NDArray[np.float32] | None = None
    kind = "image"

    @staticmethod
    def from_rows(images: Iterable[ArrayLike], sides: Sides | None = None) -> "Images":
        """Take (height, width) or (height, width, channels) arrays of any size, one at a time."""
        album = Album(sides or sides_for())
        for image in images:
            album.add(contents_of(image, album.side))
        return album.finish()

    def __len__(self) -> int:
        return len(self.pixels)

    def take(self, index: NDArray[np.int64]) -> Self:
        return replace(self, **{k: v[index] for k, v in vars(self).items() if v is not None})

    def joined(self, other: Self) -> Self:
        side, is_grey = min(self.side, other.side), len(self.pixels[0]) != len(other.pixels[0])
        return Data.joined(*(each._reduced(side, is_grey) for each in (self, other)))

    def _reduced(self, side: int, is_grey: bool) -> Self:
        pixels = self.pixels.mean(1, keepdims=True) if is_grey else self.pixels
        if side < self.side:
            squares = [resized(square, side) for square in pixels.transpose(0, 2, 3, 1)]
            pixels = np.ascontiguousarray(np.transpose(squares, (0, 3, 1, 2)), np.float32)
        return replace(self, pixels=pixels, details=None)

    @property
    def side(self) -> int:
        return self.pixels.shape[3]

    @property
    def typical_side(self) -> int:
        """Of the central squares, before they were shrunk."""
        return self.side if self.frames is None else _typical(self.frames)

    def sizes_in_words(self) -> str:
        return "" if self.frames is None else f"{shape_range(self.frames)} pixels"

    def spoiled(self) -> NDArray[np.bool_]:
        largest = np.maximum(self.pixels.max((1, 2, 3)), -self.pixels.min((1, 2, 3)))
        return absurd(largest) | (False if self.filled is None else self.filled)


class Album:
    """Gathers images whose number is not known beforehand, though it decides their side."""

    def __init__(self, sides: Sides) -> None:
        self.sides = sides
        self.rows: list[Contents] = []

    @property
    def side(self) -> int:
        """What the next image is to be reduced to."""
        return self.sides.held(len(self.rows) + 1)

    def add(self, row: Contents) -> None:
        before = self.side
        self.rows.append(row)
        self.sides.check(len(self.rows), len(row.pixels))
        if self.side < before:
            self.rows = [each.reduced(self.side) for each in self.rows]

    def finish(self) -> Images:
        if not (rows := self.rows):
            raise InputError("There are no images; give one (height, width) array per row.")
        counts = {row.pixels.shape[2] for row in rows}
        if len(counts - {1}) > 1:
            raise InputError(f"The images have {sorted(counts)} channels; give them one mode.")
        frames = np.array([row.frame for row in rows])
        side = min(self.sides.for_rows(len(rows)), stored := _typical(frames))
        pixels = np.empty((len(rows), max(counts), side, side), np.float32)
        for number, row in enumerate(rows):
            pixels[number] = resized(row.pixels, side).transpose(2, 0, 1)
            if not row.is_finite:
                raise InputError(f"Row {number} has a pixel that is not finite; drop that row.")
        marks = zip(*((r.frame, r.filled, r.seams, r.bars, r.layout) for r in rows), strict=True)
        images = Images(pixels, *map(np.array, marks))
        return replace(images, details=self._details(max(counts))) if stored > side else images

    def _details(self, channels: int) -> NDArray[np.float32]:
        shape = (len(self.rows), DETAILS, channels, DETAIL_SIDE, DETAIL_SIDE)
        details = np.full(shape, np.nan, np.float32)
        for number, row in enumerate(self.rows):
            details[number, : len(row.details)] = row.details.transpose(0, 3, 1, 2)
        return details


def _typical(frames: NDArray[np.int64]) -> int:
    return int(np.quantile(frames.min(1), 0.5, method="higher"))


def pictures(pixels: NDArray[np.floating]) -> list[Picture]:
    """(pictures, channels, side, side), all on one scale from the darkest value to the lightest."""
    shown = pixels[:, : 3 if pixels.shape[1] >= 3 else 1].transpose(0, 2, 3, 1)
    if shown.shape[1] > _PICTURE_SIDE:
        shown = np.stack([resized(picture, _PICTURE_SIDE) for picture in shown])
    levels = np.rint(255 * (shown - shown.min()) / (np.ptp(shown) or 1)).astype(np.uint8)
    return [Picture(len(picture), b64encode(picture.tobytes()).decode()) for picture in levels]
