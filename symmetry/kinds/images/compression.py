"""JPEG cuts an image into 8 x 8 blocks from its top left corner, which marks that corner."""

import numpy as np
from numpy.typing import NDArray
from scipy.fft import dctn

_BLOCK = 8
# The medians of fewer blocks could differ by `_CLEAR_DROP` by chance.
_INSPECTED_IMAGES, _MIN_BLOCKS = 1000, 200
# Without blocks the four corners agree, so one with 12% less fine detail marks their grid.
_CLEAR_DROP = 0.88
_FINE = np.add.outer(np.arange(_BLOCK), np.arange(_BLOCK)) >= _BLOCK


def has_corner_blocks(pixels: NDArray[np.float32]) -> bool:
    """Whether (rows, channels, side, side) images lack fine detail on that grid alone."""
    side = pixels.shape[3]
    if side < _BLOCK or side % _BLOCK == 0:
        return False
    grey = pixels[:: 1 + len(pixels) // _INSPECTED_IMAGES].mean(1)
    details = np.array([_fine_detail(np.rot90(grey, turns, (1, 2))) for turns in range(4)])
    return bool((details.min(0) < _CLEAR_DROP * details.max(0)).any())


def _fine_detail(grey: NDArray[np.float32]) -> tuple[float, float]:
    """The median fine cosine coefficient of the blocks that are not flat: plain, and relative.

    Strong compression removes fine detail. Mild compression only makes it sparse.
    """
    count = grey.shape[1] // _BLOCK
    whole = grey[:, : count * _BLOCK, : count * _BLOCK]
    blocks = whole.reshape(-1, count, _BLOCK, count, _BLOCK).swapaxes(2, 3)
    # A nearly flat block has no fine detail on any grid, and would only dilute the median.
    blocks = blocks[blocks.std((3, 4)) > 0.3 * grey.std()]
    if len(blocks) < _MIN_BLOCKS:
        return np.nan, np.nan
    fine = np.abs(dctn(blocks, axes=(1, 2), norm="ortho")[:, _FINE])
    return float(np.median(fine)), float(np.median(fine / (fine.mean(1, keepdims=True) + 1e-30)))
