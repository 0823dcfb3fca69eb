"""What people do to images. Up to the last habits, pixels are bytes."""

import io
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from PIL import Image

from ..rows import Rows
from .common import Habit, copies, one_of, repeated, spoiled_rows

Pixels = NDArray[Any]


def _side(rows: Rows) -> int:
    return int(np.median([min(row.shape[:2]) for row in rows.data]))


def _padded(image: Pixels, lines: tuple[int, int], columns: tuple[int, int], value: int) -> Pixels:
    return np.pad(image, [lines, columns, (0, 0)][: image.ndim], constant_values=value)


def shift(rows: Rows, rng: Generator) -> Rows:
    """All by the same few pixels, down and to the right. Black comes in."""
    down, right = rng.integers(0, 1 + _side(rows) // 12, 2)
    return rows.changed(lambda x: _padded(x, (down, 0), (right, 0), 0)[: len(x), : x.shape[1]])


def round_levels(rows: Rows, rng: Generator) -> Rows:
    step = one_of(rng, [4, 16, 64])
    return rows.changed(lambda x: x // step * step)


def sort(rows: Rows, rng: Generator) -> Rows:
    return rows[np.argsort(rows.label, kind="stable")]


def pad(rows: Rows, rng: Generator) -> Rows:
    """To one square canvas, in its middle or in its top left corner."""
    side = max(max(row.shape[:2]) for row in rows.data) + int(rng.integers(0, 1 + _side(rows) // 4))
    share = one_of(rng, [0, 0.5])
    value = 0 if rows.data[0].ndim == 2 else one_of(rng, [0, 114, 255])

    def around(length: int) -> tuple[int, int]:
        before = int(share * (side - length))
        return before, side - length - before

    return rows.changed(lambda x: _padded(x, around(len(x)), around(x.shape[1]), value))


def crop(rows: Rows, rng: Generator) -> Rows:
    """To a square or to 4:3, from the middle or from a random place."""
    share, aspect = rng.uniform(0.8, 1), one_of(rng, [1, 0.75])
    at_random = rng.random() < 0.5

    def cut(image: Pixels) -> Pixels:
        width = round(share * min(image.shape[:2]))
        spare = np.array(image.shape[:2]) - (round(aspect * width), width)
        top, left = rng.integers(spare + 1) if at_random else spare // 2
        return image[top : top + round(aspect * width), left : left + width]

    return rows.changed(cut)


def resize(rows: Rows, rng: Generator) -> Rows:
    """Keeping each image's proportions. To stretch all of them one way would be a real bias."""
    side = one_of(rng, [20, 28, 32, int(rng.integers(36, 45)), 64])
    method = one_of(rng, list(Image.Resampling))

    def resized(image: Pixels) -> Pixels:
        size = [round(side * length / min(image.shape[:2])) for length in image.shape[1::-1]]
        return np.asarray(Image.fromarray(image).resize((size[0], size[1]), method))

    return rows.changed(resized)


def jpeg(image: Pixels, quality: int) -> Pixels:
    file = io.BytesIO()
    Image.fromarray(image).save(file, "JPEG", quality=quality)
    return np.asarray(Image.open(file))


def compress(rows: Rows, rng: Generator) -> Rows:
    quality = one_of(rng, [20, 30, 50, 75, 90])
    return rows.changed(lambda image: jpeg(image, quality))


def _noisy(rows: Rows, rng: Generator) -> Rows:
    if not (noise := one_of(rng, [0, 0, 2, 5])):
        return rows

    def noisy(image: Pixels) -> Pixels:
        drawn = image + noise * rng.standard_normal(image.shape, np.float32)
        return drawn.round().clip(0, 255).astype(np.uint8)

    return rows.changed(noisy)


def repeat(rows: Rows, rng: Generator) -> Rows:
    return _noisy(repeated(rows, rng), rng)


def augment(rows: Rows, rng: Generator) -> Rows:
    """Each image is followed by its mirror image, its half turn, or two random poses."""
    moves = one_of(rng, [[(0, 1)], [(2, 0)], [None, None]])
    return _with_copies(rows, moves, rng)


def augment_fully(rows: Rows, rng: Generator) -> Rows:
    """All four quarter turns, which leaves no bias even in upright images."""
    return _with_copies(rows, [(1, 0), (2, 0), (3, 0)], rng)


def _with_copies(rows: Rows, moves: list[Any], rng: Generator) -> Rows:
    rows, data = copies(rows, 1 + len(moves)), []
    for number, image in enumerate(rows.data):
        turns, flip = [(0, 0), *moves][number % (1 + len(moves))] or rng.integers((4, 2))
        data.append(np.rot90(image[:, ::-1] if flip else image, turns))
    return _noisy(replace(rows, data=data), rng)


def rescale(rows: Rows, rng: Generator) -> Rows:
    factor, offset = one_of(rng, [(1 / 255, 0), (2 / 255, -1), (257, 0), (1e-25, 0)])
    return rows.changed(lambda x: (factor * x.astype(float) + offset).astype(np.float32))


def cast(rows: Rows, rng: Generator) -> Rows:
    brightest = max(float(row.max()) for row in rows.data)
    dtype = one_of(rng, [np.float16, np.float64]) if 0.1 < brightest < 6e4 else np.float64
    return rows.changed(lambda x: x.astype(dtype))


def fill(rows: Rows, rng: Generator) -> Rows:
    """A few images get a fill value in their first pixel or line, as at the edge of a swath."""
    value, width = one_of(rng, [9.97e36, 1e20, -9999]), one_of(rng, [1, None])
    data = list(rows.data)
    for number in spoiled_rows(rows, rng):
        data[number] = data[number].astype(np.float32)
        data[number][0, :width] = value
    return replace(rows, data=data)


HABITS: dict[str, Habit] = {
    "shift": shift,
    "round": round_levels,
    "sort": sort,
    "pad": pad,
    "crop": crop,
    "resize": resize,
    "compress": compress,
    "repeat": repeat,
    "augment": augment,
    "augment fully": augment_fully,
}
LAST_HABITS: dict[str, Habit] = {"rescale": rescale, "cast": cast, "fill": fill}
