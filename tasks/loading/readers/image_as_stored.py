"""Images for a model: upright, at their own size and type, and decoded only when needed."""

from collections.abc import Callable
from functools import partial
from math import isqrt
from typing import Any

import numpy as np
from PIL import ImageOps

from ....symmetry.kinds.images.model_inputs import StoredImages
from ....symmetry.results import Caveat
from ..columns.probe import Probe, path_or_value
from ..columns.reader import Assembly, Reading
from ..records import Row
from ..records.pictures import open_picture
from ..records.values import as_numbers
from .image import ImageReader, decode_image


class WholeImageReader(ImageReader):
    def start(self, probe: Probe) -> Reading:
        return super().start(probe)._replace(assembly=_WholeImages(self, probe))


class _WholeImages(Assembly):
    def __init__(self, reader: ImageReader, probe: Probe) -> None:
        self.reader, self.probe = reader, probe
        self.rows: list[Callable[[], dict[str, Any]]] = []

    def add(self, row: Row) -> None:
        field = self.reader.field
        file = self.probe.file_in(field, row)
        # Read once, since the file may be a download.
        value = file.read() if file else path_or_value(field, row)
        if isinstance(value, bytes):
            decode_image(value, 1)  # refuses a file that is broken or too large
            self.rows.append(partial(_from_file, value))
        else:
            self.reader.read(row, self.probe)
            self.rows.append(partial(_from_array, as_numbers(value, field.name)))

    def finish(self) -> tuple[StoredImages, list[Caveat]]:
        return StoredImages(self.rows), []


def _from_file(content: bytes) -> dict[str, Any]:
    image = open_picture(content)
    ImageOps.exif_transpose(image, in_place=True)
    if image.mode == "1":
        return {"image": np.asarray(image.convert("L"))}
    if image.mode not in ("L", "LA", "RGB", "RGBA", "F") and not image.mode.startswith("I"):
        return {
            "image": np.asarray(image.convert("RGBA" if image.has_transparency_data else "RGB"))
        }
    pixels = np.asarray(image)
    return {"image": pixels.astype(pixels.dtype.newbyteorder("="), copy=False)}


def _from_array(array: np.ndarray) -> dict[str, Any]:
    return {"image": array.reshape(isqrt(array.size), -1) if array.ndim == 1 else array}


READER = WholeImageReader
