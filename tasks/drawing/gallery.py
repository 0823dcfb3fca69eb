"""Rows drawn small: images as PNG, atoms and points as SVG from one fixed viewpoint."""

import math
from base64 import b64decode, b64encode
from collections.abc import Sequence
from io import BytesIO
from itertools import cycle, product
from typing import NamedTuple

from ...symmetry.kinds.figures import Picture, Sketch
from .svg import FAINT, MUTED, Canvas, themed

SIDE = 160
MOST_LISTED = 36
_AZIMUTH, _ELEVATION = math.radians(32), math.radians(20)
_ELEMENT_COLOURS = {
    "H": "#f1f3f5",
    "C": "#8b939c",
    "N": "#6c95f5",
    "O": "#f2685f",
    "F": "#8fdc72",
    "P": "#f7a24b",
    "S": "#f0d848",
    "Cl": "#4cc38a",
}
_SPARE_COLOURS = ("#7fd1d8", "#dba874", "#c7a2ea", "#f5b5cf", "#b7c26e", "#c3d4f0")
_DEPTH_COLOURS = tuple(
    themed(f"depth-{number}", colour)
    for number, colour in enumerate(("#b4cdee", "#6f9be0", "#3655b8", "#1c1a5e"))
)


Matrix = Sequence[Sequence[float]]


class _Spot(NamedTuple):
    """A point on the canvas. The greater `depth` is the nearer."""

    x: float
    y: float
    depth: float


def picture_url(picture: Picture, turn: Matrix | None = None) -> str:
    """A `turn` acts on (right, up). The corners that it leaves are grey."""
    from PIL import Image

    pixels = b64decode(picture.pixels)
    mode = "L" if len(pixels) == picture.side**2 else "RGB"
    file, image = BytesIO(), Image.frombytes(mode, (picture.side, picture.side), pixels)
    if turn is not None:
        # Pillow wants the source of each pixel, with y down: the transpose, mirrored twice.
        (a, b), (c, d), half = *turn, picture.side / 2
        source = (a, -c, half * (1 - a + c), -b, d, half * (1 + b - d))
        image = image.transform(image.size, Image.Transform.AFFINE, source, fillcolor="grey")
    image.save(file, "PNG")
    return f"data:image/png;base64,{b64encode(file.getvalue()).decode()}"


def colours(sketch: Sketch) -> dict[str, str]:
    """Per element of one row. The common ones have their usual colours in every row."""
    spare = cycle(_SPARE_COLOURS)
    return {e: _ELEMENT_COLOURS.get(e) or next(spare) for e in dict.fromkeys(sketch.elements)}


def drawing(sketch: Sketch, *, in_order: bool, turn: Matrix | None = None) -> str:
    """With `in_order`, plain points are shaded by their place in the list, not by their depth."""
    points, frame = _viewed(b64decode(sketch.points), turn), _viewed(sketch.cell, turn)
    edges = _cell_edges(frame) if frame else []
    everything = [*points, *(end for edge in edges for end in edge)]
    xs, ys = [spot.x for spot in everything], [spot.y for spot in everything]
    # The lower left corner stays free for the axes.
    scale = 0.74 * SIDE / (max(max(xs) - min(xs), max(ys) - min(ys)) or 1)
    centre_x, centre_y = (max(xs) + min(xs)) / 2, (max(ys) + min(ys)) / 2

    def placed(spot: _Spot) -> _Spot:
        x, y = (spot.x - centre_x) * scale, (spot.y - centre_y) * scale
        return _Spot(0.56 * SIDE + x, 0.44 * SIDE + y, spot.depth)

    canvas = Canvas(SIDE, SIDE, "The row once turned" if turn else "The row as it is stored")
    _draw_axes(canvas)
    for start, end in edges:
        canvas.line(placed(start)[:2], placed(end)[:2], FAINT, stroke_width=0.7)
    spots = list(map(placed, points))
    if sketch.elements:
        _draw_atoms(canvas, spots, sketch)
    else:
        _draw_points(canvas, spots if in_order else sorted(spots, key=lambda spot: spot.depth))
    return canvas.render()


def _viewed(coordinates: Sequence[float], turn: Matrix | None = None) -> list[_Spot]:
    spots = []
    for x, y, z in zip(*[iter(coordinates)] * 3, strict=False):
        if turn is not None:
            x, y, z = [a * x + b * y + c * z for a, b, c in turn]
        right = y * math.cos(_AZIMUTH) - x * math.sin(_AZIMUTH)
        ahead = x * math.cos(_AZIMUTH) + y * math.sin(_AZIMUTH)
        up = z * math.cos(_ELEVATION) - ahead * math.sin(_ELEVATION)
        spots.append(_Spot(right, -up, ahead * math.cos(_ELEVATION) + z * math.sin(_ELEVATION)))
    return spots


def _cell_edges(frame: Sequence[_Spot]) -> list[tuple[_Spot, _Spot]]:
    origin, *tips = frame

    def corner(steps: Sequence[int]) -> _Spot:
        taken = [tip for tip, step in zip(tips, steps, strict=True) if step]
        return _Spot(*(origin[n] + sum(tip[n] - origin[n] for tip in taken) for n in range(3)))

    return [
        (corner(steps), corner((*steps[:axis], 1, *steps[axis + 1 :])))
        for steps in product((0, 1), repeat=3)
        for axis in range(3)
        if not steps[axis]
    ]


def _draw_axes(canvas: Canvas) -> None:
    x, y = 18, SIDE - 14
    for name, tip in zip("xyz", _viewed([1, 0, 0, 0, 1, 0, 0, 0, 1]), strict=True):
        canvas.line((x, y), (x + 13 * tip.x, y + 13 * tip.y), MUTED)
        canvas.text(x + 20 * tip.x, y + 20 * tip.y - 1, name, "middle", fill=MUTED, font_size=10)


def _draw_atoms(canvas: Canvas, spots: Sequence[_Spot], sketch: Sketch) -> None:
    for first, second in zip(sketch.bonds[::2], sketch.bonds[1::2], strict=True):
        canvas.line(spots[first][:2], spots[second][:2], MUTED, stroke_width=2)
    radius, fills = min(7, 30 / math.sqrt(len(spots))), colours(sketch)
    for spot, symbol in sorted(zip(spots, sketch.elements, strict=True), key=lambda a: a[0].depth):
        canvas.add(
            "circle",
            cx=spot.x,
            cy=spot.y,
            r=radius * (0.65 if symbol == "H" else 1),
            fill=fills[symbol],
            stroke="#3e4c59",
            stroke_width=0.6,
        )


def _draw_points(canvas: Canvas, spots: Sequence[_Spot]) -> None:
    """From faint to strong, in the order given."""
    size, shades = math.ceil(len(spots) / len(_DEPTH_COLOURS)), enumerate(_DEPTH_COLOURS)
    width = min(8, max(2.6, 40 / math.sqrt(len(spots))))
    for number, colour in shades:
        dots = "".join(f"M{x:.1f} {y:.1f}h0" for x, y, _ in spots[number * size :][:size])
        canvas.add("path", d=dots, stroke=colour, stroke_width=width, stroke_linecap="round")
