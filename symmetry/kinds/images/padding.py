"""Telling the bars that brought a picture to a size, or that a shift left, from its background."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

# Shares of the picture's range. A bar varies by no more than noise and JPEG's ringing make it.
_FLAT, _CLEAR, _FAINT = 0.04, 0.04, 0.015
# Bars are black, white or a dataset's mean colour, which is this near to grey. A sky is not.
_GREY = 0.12
# A picture fills this much of its edge to a bar. An object before a background touches it less.
_FILLED = 0.85
# It stands out this many times more than the bar does three lines before. A glow rises slower.
_SHARP = 3
# A picture is not smaller, in pixels and as a share of its canvas.
_LEAST_SIDE, _LEAST_SHARE = 12, 0.25
# A shift, a border and a letterbox can lie around each other.
_MOST_BARS = 3
_INSPECTED_COLUMNS, _SMALL = 48, 2**14


def unpadded(pixels: NDArray[Any]) -> tuple[NDArray[Any], NDArray[np.int64]]:
    """(height, width, channels) without flat bars that end in a straight edge of the picture.

    Also the lines that were cut off at the top, bottom, left and right.
    """
    cut = np.zeros(4, np.int64)
    for _ in range(0 if _is_drawing(pixels) else _MOST_BARS):
        if min(pixels.shape[:2]) <= _LEAST_SIDE or not (bars := _bars(pixels)).any():
            break
        # Resizing smears a bar's edge. All sides lose as much, so that the centre stays.
        top, bottom, left, right = bars + 1
        inside = pixels[top:-bottom, left:-right]
        if min(inside.shape[:2]) < max(_LEAST_SIDE, _LEAST_SHARE * min(pixels.shape[:2])):
            break
        pixels, cut = inside, cut + bars + 1
    return pixels, cut


def _is_drawing(pixels: NDArray[Any]) -> bool:
    """Strokes on one background, as digits are: far quicker to see than that they have no bars."""
    corners = pixels[:: max(len(pixels) - 1, 1), :: max(pixels.shape[1] - 1, 1)]
    if pixels.size > _SMALL or (corners != corners[0, 0]).any():
        return False
    ink = (pixels != corners[0, 0]).any(2)
    box = np.count_nonzero(ink.any(0)), np.count_nonzero(ink.any(1))
    return bool(min(box) < _LEAST_SIDE or np.count_nonzero(ink) < _FILLED * box[0] * box[1])


def _bars(pixels: NDArray[Any]) -> NDArray[np.int64]:
    """The widths of the bars at the top, bottom, left and right."""
    upright, turned = (_thinned(view) for view in (pixels, pixels.swapaxes(0, 1)))
    scale = max(np.ptp(view, axis=(1, 2)).max() for view in (upright, turned)) or 1
    apart = [_from_bar(view[:, ::way], scale) for view in (upright, turned) for way in (1, -1)]
    widths = np.array([0 if each is None else _width(each) for each in apart])
    shares = widths / np.repeat(pixels.shape[:2], 2)
    across = shares[2:], shares[2:], shares[:2], shares[:2]
    bars = widths * [
        each is not None and width > 0 and _ends_in_an_edge(each, width, *ends)
        for each, width, ends in zip(apart, widths, across, strict=True)
    ]
    # A background reaches in from all sides. Beside bars, only a clear sky or a wall does.
    return bars * (not widths.all() or bars.all())


def _ends_in_an_edge(apart: NDArray[np.float64], width: int, before: float, after: float) -> bool:
    """Whether a picture begins at once, all along the line between the bars at its two ends."""
    columns = apart.shape[1]
    inside = apart[:, round(before * columns) : columns - round(after * columns)]
    if inside.shape[1] < _LEAST_SIDE:
        return False  # the end of a stroke
    bar, edge = inside[max(width - 2, 0)], inside[min(width + 1, len(inside) - 1)]
    stands_out = edge > max(_FAINT, _SHARP * bar.mean())
    # A drawn box is as flat as its background.
    return bool(stands_out.mean() >= _FILLED and np.ptp(inside[(width + len(inside)) // 2 - 1]) > 0)


def _thinned(pixels: NDArray[Any]) -> NDArray[np.float64]:
    """(channels, lines, columns), with evenly spread columns that are the same from either side."""
    if (width := pixels.shape[1]) > _INSPECTED_COLUMNS:
        half = np.arange(_INSPECTED_COLUMNS // 2) * width // _INSPECTED_COLUMNS
        pixels = pixels[:, np.concatenate([half, width - 1 - half[::-1]])]
    return np.ascontiguousarray(pixels.transpose(2, 0, 1), float)


def _from_bar(side: NDArray[np.float64], scale: float) -> NDArray[np.float64] | None:
    """How far each pixel is from the colour of the first line, if that is flat and grey."""
    colour = side[:, :1].mean(2, keepdims=True)
    if np.abs(side[:, :1] - colour).mean() > _FLAT * scale or np.ptp(colour[:3]) > _GREY * scale:
        return None
    return np.abs(side - colour).max(0) / scale


def _width(apart: NDArray[np.float64]) -> int:
    """The lines before the first that is half as far from the bar as those just behind it."""
    lines = apart.mean(1)
    start = int((lines > max(_CLEAR, 2 * lines[0])).argmax())
    return start + int((lines[start : start + 3] > lines[start : start + 3].max() / 2).argmax())
