"""One image per row, upright, on a scale of 0 to 1, and reduced as soon as it is decoded."""

import warnings
from math import isqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from ....symmetry.kinds.images.contents import Contents, contents_of
from ....symmetry.kinds.images.data import Album, Images
from ....symmetry.kinds.images.sides import sides_for
from ....symmetry.results import Caveat
from ..columns.candidates import GENERIC, NAMED, QUALIFIED, UNKNOWN
from ..columns.probe import Probe, path_or_value
from ..columns.reader import Assembly, Reader, Reading
from ..errors import BadRowError, brief, is_verdict_on_data
from ..limits import MAX_PIXELS, LimitError, check_limit
from ..records import Row, names
from ..records.fields import Field
from ..records.pictures import open_picture
from ..records.values import as_numbers, is_missing

# Both black and white strokes stand out against it.
_BEHIND_TRANSPARENCY = 0.5
# Water and glare take a band to its ends too, but in few pixels.
_CLEAR_OR_OPAQUE = 0.05
_REMEDY = "reduce the images first"


class ImageReader(Reader):
    holds, tolerates_others = "images", False

    @staticmethod
    def rank_of(field: Field) -> int | None:
        if field.kind == "image":
            return NAMED if field.core in names.IMAGES else QUALIFIED
        if field.kind == "text":  # pixels that were printed, or the path of a file
            named = GENERIC if field.words & names.IMAGES else UNKNOWN
            return QUALIFIED if field.core == "pixels" else named
        if field.kind == "array" and field.core in names.IMAGES:
            return NAMED
        return GENERIC if field.kind == "array" and field.core in names.VAGUE else None

    def fits(self, probe: Probe) -> bool:
        if any(probe.file_in(self.field, row) for row in probe.rows):
            return True
        if self.field.kind == "text" and self.rank >= GENERIC:
            return False
        if self.field.kind == "image" and self.rank <= NAMED:
            return any(not is_missing(self.field.value(row.values)) for row in probe.rows)
        if self.rank < GENERIC:
            return super().fits(probe)
        return bool(arrays := probe.arrays(self.field)) and all(map(_looks_like_image, arrays))

    def is_to_blame(self) -> bool:
        return self.rank <= NAMED  # bytes may be anything

    def start(self, probe: Probe) -> Reading:
        assembly = _ImageList(self, probe)
        named = any(probe.file_in(self.field, row) for row in probe.rows)
        cost = (lambda row: getattr(probe.file_in(self.field, row), "size", 0)) if named else None
        return Reading(assembly, {self.role: self.field}, cost=cost)

    def read(self, row: Row, probe: Probe, side: int = 1) -> Contents:
        if is_missing(value := path_or_value(self.field, row)):
            raise BadRowError(f"has nothing in {self.field.name!r}")
        if file := probe.file_in(self.field, row):
            value = file.read()
        elif isinstance(value, str) and not value.lstrip("[ ")[:1].isdigit():
            raise BadRowError(f"names an image that is not in the dataset, {value[:60]!r}")
        contents = (decode_image if isinstance(value, bytes) else self._from_array)(value, side)
        if not contents.is_finite:
            raise BadRowError("has a pixel that is not finite")
        return contents

    def _from_array(self, value: Any, side: int) -> Contents:
        array = as_numbers(value, self.field.name)
        if array.ndim == 1 and (lines := isqrt(array.size)) ** 2 == array.size:
            array = array.reshape(lines, lines)
        if array.ndim == 3 and array.shape[0] < min(array.shape[1:]) and array.shape[2] > 4:
            array = array.transpose(1, 2, 0)
        if array.ndim not in (2, 3) or min(array.shape[:2]) < 2:
            raise BadRowError(f"has shape {array.shape} in {self.field.name!r}, not an image's")
        check_limit(array.shape[0] * array.shape[1], MAX_PIXELS, "pixels", _REMEDY)
        full = 1 if array.dtype.kind in "fb" else 65535 if array.dtype == np.uint16 else 255
        return _scaled(array, full, side)


class _ImageList(Assembly):
    def __init__(self, reader: ImageReader, probe: Probe) -> None:
        reader.refuse_atoms()
        self.reader, self.probe = reader, probe
        self.album = Album(sides_for(reader.options.scorer, reader.options.side))

    def add(self, row: Row) -> None:
        self.album.add(self.reader.read(row, self.probe, self.album.side))

    def finish(self) -> tuple[Images, list[Caveat]]:
        return self.album.finish(), []


def _looks_like_image(array: NDArray[Any]) -> bool:
    sides = sorted(array.shape)[-2:]
    if array.ndim == 3:
        return sides[0] >= 8 and min(array.shape[0], array.shape[2]) in (1, 3, 4)
    return array.ndim == 2 and sides[0] >= 8 and (sides[0] == sides[1] or array.dtype == "uint8")


def decode_image(data: bytes, side: int) -> Contents:
    try:
        with warnings.catch_warnings(action="ignore"):
            image = open_picture(data)
            check_limit(image.width * image.height, MAX_PIXELS, "pixels", _REMEDY)
            ImageOps.exif_transpose(image, in_place=True)
            return _reduce(image, side)
    except Image.DecompressionBombError as error:
        raise LimitError(f"has more than the limit of {MAX_PIXELS:,} pixels; {_REMEDY}.") from error
    except Image.UnidentifiedImageError as error:
        raise BadRowError("is cut off or is not an image") from error
    except Exception as error:
        if not is_verdict_on_data(error):
            raise
        raise BadRowError(f"has an image that is cut off or not valid ({brief(error)})") from error


def _reduce(image: Image.Image, side: int) -> Contents:
    if image.mode.startswith(("I", "F")):
        return _scaled(np.asarray(image), 1 if image.mode == "F" else 65535, side)
    grey = image.mode in ("1", "L", "LA")
    if image.has_transparency_data and not _has_a_fourth_band(image):
        # Premultiplied, so that the colour stored under a transparent pixel does not show.
        image = image.convert("LA").convert("La") if grey else image.convert("RGBA").convert("RGBa")
    elif image.mode not in ("L", "RGB"):
        image = image.convert("L" if grey else "RGB")
    contents = _scaled(np.asarray(image), 255, side)
    if not image.mode.endswith("a"):
        return contents
    return contents.recoloured(lambda p: p[..., :-1] + _BEHIND_TRANSPARENCY * (1 - p[..., -1:]))


def _has_a_fourth_band(image: Image.Image) -> bool:
    """Aerial tiles often declare near-infrared as alpha. Real alpha is mostly clear or opaque."""
    if image.mode != "RGBA":
        return False
    clear, *between, opaque = image.getchannel("A").histogram()
    return clear + opaque < _CLEAR_OR_OPAQUE * sum(between)


def _scaled(pixels: NDArray[Any], full: int, side: int) -> Contents:
    return contents_of(pixels, side).recoloured(lambda values: values / np.float32(full))


READER = ImageReader
