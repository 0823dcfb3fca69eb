"""What a reader must know of how the images were prepared."""

from collections.abc import Iterator

import numpy as np

from ...results import Caveat
from .data import Images

# Less is a few lines of each image.
_NOTABLE_CUT = 0.05
# Smaller images, and grey ones that were not shrunk, are mostly drawings and signs.
_PHOTO_SIDE = 32

SMALL_SCORER = Caveat(
    "small_scorer",
    "The default classifier knows nothing of what photos show. With --scorer pretrained (the "
    "extra `pretrained`), a frozen vision model finds bias that this one misses or underrates, "
    "and the photos that lie askew.",
)


def storage_caveats(images: Images, blocky: bool) -> Iterator[Caveat]:
    stored, side = images.typical_side, images.side
    if stored > side:
        message = (
            f"The central square of each image, typically {stored:,} pixels a side, was shrunk to "
            f"{side}; --side sets that. Only the local test sees finer detail."
        )
        yield Caveat("shrunk", message)
    if stored > side or (stored >= _PHOTO_SIDE and images.pixels.shape[1] >= 3):
        yield SMALL_SCORER
    if images.frames is not None and images.bars is not None:
        whole = images.frames + images.bars.reshape(-1, 2, 2).sum(2)
        cut = 1 - np.mean(images.frames.min(1) ** 2 / whole.prod(1))
        barred = np.count_nonzero(images.bars.any(1))
        if cut > _NOTABLE_CUT:
            bars = f", without the flat bars around {barred:,} of them" if barred else ""
            message = (
                f"The verdict is that of each image's central square{bars}. That leaves out "
                f"{cut:.0%} of the pixels, and any bias in what they show."
            )
            yield Caveat("cropped", message)
    if blocky:
        message = (
            "The images show JPEG blocks that start in one corner. Heavy noise was added, so "
            "that these are not mistaken for alignment; it also hides fine detail."
        )
        yield Caveat("compressed", message)


def offset_caveat(down: float, right: float) -> Caveat:
    message = (
        f"The contents are centred {abs(down):.1f} pixels {'below' if down > 0 else 'above'} the "
        f"middle of the image, and {abs(right):.1f} to its {'right' if right > 0 else 'left'}. "
        "They were turned about their own centre, so that this is not mistaken for alignment."
    )
    return Caveat("offset", message)
