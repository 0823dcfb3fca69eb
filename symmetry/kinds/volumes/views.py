"""A volume as one picture of three views."""

from base64 import b64encode

import numpy as np
from numpy.typing import NDArray

from ..figures import Picture

# The grey between the views, and in the fourth corner.
_BLANK = 128


def pictures(volumes: NDArray[np.floating], *, masks: bool) -> list[Picture]:
    """(pictures, channels, side, side, side), all on one scale from the darkest to the lightest.

    As in a technical drawing: x and z at the top left, y and z beside it, x and y below it.
    """
    coloured = masks and volumes.shape[1] > 1
    shown = np.zeros((len(volumes), 3 if coloured else 1, *volumes.shape[2:]))
    colours = volumes[:, 1:] if coloured else volumes[:, :1]
    shown[:, : colours.shape[1]] = colours
    side = volumes.shape[2]
    # The middle slice can miss all that a mask holds.
    depth = range(side) if masks else [(side - 1) // 2, side // 2]
    views = np.stack([shown.take(depth, axis).mean(axis) for axis in (3, 2, 4)], 1)
    levels = np.rint(255 * (views - views.min()) / (np.ptp(views) or 1))
    # The first axis of a view runs to the right, and the second up.
    front, beside, below = levels.transpose(1, 0, 4, 3, 2)[:, :, ::-1]
    sheets = np.full((len(volumes), 2 * side + 1, 2 * side + 1, shown.shape[1]), _BLANK, np.uint8)
    sheets[:, :side, :side], sheets[:, :side, -side:], sheets[:, -side:, :side] = (
        front,
        beside,
        below,
    )
    return [Picture(len(sheet), b64encode(sheet.tobytes()).decode()) for sheet in sheets]
