"""An image file. Each is written anew without loss, so that no encoding tells which were turned."""

import io
import re
import warnings
from typing import Any

import numpy as np
from PIL import Image, ImageOps, ImageSequence

from ...loading.errors import BadRowError, brief, is_verdict_on_data
from ...loading.limits import MAX_PIXELS, LimitError, check_limit
from ...loading.records.pictures import open_picture
from . import Turn

_PNG_MODES = ("1", "L", "LA", "P", "RGB", "RGBA", "I;16")
# On photos, the default of 6 takes four times as long and saves a tenth.
_PNG_EFFORT = 1
_BITS_PER_SAMPLE, _ORIENTATION, _SAMPLES_PER_PIXEL = 258, 274, 277


def blank_picture(content: bytes) -> Image.Image | None:
    """One of the same size, if this is an image."""
    try:
        image = open_picture(content)
        is_sideways = image.format != "PNG" and image.getexif().get(_ORIENTATION) in range(5, 9)
    except Image.DecompressionBombError as error:
        raise LimitError(f"has more than the limit of {MAX_PIXELS:,} pixels.") from error
    except Exception as error:
        if not is_verdict_on_data(error):
            raise
        return None
    # Never written to, so it takes no memory.
    return Image.new("L", image.size[::-1] if is_sideways else image.size, None)


def turned_picture(content: bytes, kind: str, turn: Turn) -> tuple[bytes, str]:
    """The new file, and its suffix."""
    try:
        with warnings.catch_warnings(action="ignore"):
            image = open_picture(content)
            # The further frames of a JPEG are previews.
            pages = [image] if image.format == "MPO" else ImageSequence.Iterator(image)
            frames, pixels = [], 0
            for page in pages:
                pixels += page.width * page.height
                check_limit(pixels, MAX_PIXELS, "pixels", "reduce the images first")
                frames.append(_turned_frame(page, kind, turn))
    except Exception as error:
        if isinstance(error, BadRowError) or not is_verdict_on_data(error):
            raise
        raise BadRowError(f"has an image that is cut off or not valid ({brief(error)})") from error
    first, *rest = frames
    kept = {key: image.info[key] for key in ("icc_profile", "transparency") if key in image.info}
    stream = io.BytesIO()
    if first.mode in _PNG_MODES and not rest:
        first.save(stream, "PNG", compress_level=_PNG_EFFORT, **kept)
        return stream.getvalue(), ".png"
    first.save(stream, "TIFF", save_all=True, append_images=rest, compression="raw", **kept)
    return stream.getvalue(), ".tif"


def _turned_frame(page: Any, kind: str, turn: Turn) -> Image.Image:
    mode = _stored_mode(page)
    # Upright first, and without the tag, or a viewer would turn it once more.
    upright = ImageOps.exif_transpose(page)
    if mode != upright.mode:
        upright = Image.frombytes(mode, upright.size, upright.tobytes("raw", mode))
    elif mode.startswith("I;16"):  # PNG takes one byte order
        upright = Image.fromarray(np.asarray(upright).astype(np.uint16))
    return turn(kind, upright)


def _stored_mode(page: Any) -> str:
    """Pillow shows a TIFF with a fourth band, such as near-infrared, as RGB, but keeps the band."""
    tags, bands = getattr(page, "tag_v2", {}), len(page.getbands())
    # Pillow tells the depth only in what it would pass to the decoder: RGB;16B, or PPM's maximum.
    is_deep = any(re.search(r";16[BLN]|^\('RGB', 65535", str(tile[3])) for tile in page.tile)
    if bands > 1 and (is_deep or np.max(tags.get(_BITS_PER_SAMPLE, 8)) > 8):
        raise BadRowError("has colours of 16 bits, of which Pillow would keep 8")
    stored = tags.get(_SAMPLES_PER_PIXEL, bands)
    if (page.mode, stored) == ("RGB", 4) and all("RGBX" in str(tile[3]) for tile in page.tile):
        return "RGBX"
    if stored > bands:
        raise BadRowError(f"has {stored} bands, of which Pillow would keep {bands}")
    return page.mode
