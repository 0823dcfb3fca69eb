"""Opening a stored picture."""

import io
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from PIL import Image

# Named one by one: Pillow hands some others, such as EPS, to outside programs.
_DECODERS = ("PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP", "PPM", "AVIF")


def open_picture(content: bytes) -> "Image.Image":
    """Only the header is read, until its pixels are asked for."""
    from PIL import Image

    Image.init()
    return Image.open(io.BytesIO(content), formats=[f for f in _DECODERS if f in Image.OPEN])
