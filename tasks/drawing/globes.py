"""Maps of directions: the sphere as two discs, whose cells are shaded by the rows in them."""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import cache

from ...symmetry.kinds.figures import DISC_CENTRE, DISC_RIGHT, DISC_UP, RING_CELLS
from . import formats
from .svg import HALO, MUTED, Box, Canvas, themed

WIDTH = 340
# The strongest shade, as a multiple of an even spread. It is fixed, so that two reports compare.
_SATURATION = 16
_SHADES = 20
_RAMP = ((250, 252, 255), (190, 215, 242), (96, 150, 220), (52, 72, 170), (24, 16, 72))
_RING = 100 / len(RING_CELLS)
_PLANE_STEPS = 16


def globe(counts: Sequence[float], description: str) -> str:
    canvas = Canvas(WIDTH, WIDTH // 2, description)
    draw_globe(canvas, Box(2, WIDTH - 2, 0, WIDTH // 2), counts)
    return canvas.render()


def key(counts: Sequence[float]) -> str:
    """Which shade stands for how many rows."""
    canvas = Canvas(WIDTH, 36, "Rows per cell, from faint to strong")
    left, step = 88, 11
    canvas.text(0, 8, "Rows per cell", fill=MUTED)
    for shade in range(_SHADES + 1):
        canvas.add(
            "rect", x=left + shade * step, y=2, width=step + 1, height=12, fill=_colour(shade)
        )
    for multiple in (0, 1, 4, _SATURATION):
        rows = round(multiple * _usual(counts))
        x = left + step * (0.5 + _shade(multiple))
        canvas.text(x, 24, f"{rows:,}{'+' * (multiple == _SATURATION)}", "middle", fill=MUTED)
    return canvas.render()


def fullest(counts: Sequence[float]) -> str:
    """The share of the rows in the fullest cell, which the shades cannot show once it is large."""
    return formats.percent(max(counts) / max(sum(counts), 1))


def draw_globe(canvas: Canvas, box: Box, counts: Sequence[float]) -> None:
    radius = (box.right - box.left) / 4 - 1
    middle = (box.top + box.bottom) / 2
    remaining, usual = iter(counts), _usual(counts)
    for side, centre in ((1, box.left + radius), (-1, box.right - radius)):
        # The far side is a mirror image of its antipodes, so that z points up in both discs.
        place = f"translate({centre:g} {middle:g}) scale({radius / 100:g} {side * radius / 100:g})"
        cells = defaultdict(list)
        for arc, count in zip(_cell_arcs(), remaining, strict=False):
            cells[_shade(count / usual)].append(arc)
        for shade, arcs in sorted(cells.items()):
            paint = {"fill": "none", "stroke": _colour(shade), "transform": place}
            canvas.add("path", d="".join(arcs), stroke_width=_RING + 0.5, **paint)
        grid = {"fill": "none", "stroke": MUTED, "stroke_width": "0.7", "opacity": "0.6"}
        canvas.add("path", d="".join(map(_plane, range(3))), transform=place, **grid)
        canvas.add("circle", cx=centre, cy=middle, r=radius, **grid)
        for axis, name in enumerate("xyz"):
            x, y = _projected([float(other == axis) for other in range(3)])
            # Beside the axis and not on it, since its cell is often the one that matters.
            turn, reach = math.atan2(y, x), radius * 0.86
            canvas.text(
                centre + reach * math.cos(turn),
                middle + side * reach * math.sin(turn),
                f"{'+' if side > 0 else '-'}{name}",
                "middle",
                font_size=min(12, radius / 5),
                **HALO,
            )


def _usual(counts: Sequence[float]) -> float:
    """An even spread, but at least one row: a lone row must not look like a crowd."""
    return max(1, sum(counts) / len(counts))


def _shade(multiple: float) -> int:
    return round(_SHADES * min(1, math.log1p(max(multiple, 0)) / math.log1p(_SATURATION)))


@cache
def _colour(shade: int) -> str:
    stop, rest = divmod(shade * (len(_RAMP) - 1), _SHADES)
    pairs = zip(_RAMP[stop], _RAMP[min(stop + 1, len(_RAMP) - 1)], strict=True)
    digits = "".join(f"{round(a + (b - a) * rest / _SHADES):02x}" for a, b in pairs)
    return themed(f"density-{shade}", f"#{digits}")


@cache
def _cell_arcs() -> list[str]:
    """The middle line of each cell, in the order of the counts, on a disc of radius 100."""
    arcs = []
    for ring, cells in enumerate(RING_CELLS):
        radius = _RING * (ring + 0.5)
        for cell in range(cells):
            # A slight overlap leaves no seam between neighbours.
            start, end = (math.tau * (cell + half) / cells for half in (-0.52, 0.52))
            arcs += [f"M{_at(radius, start)}A{radius:.1f} {radius:.1f} 0 0 1 {_at(radius, end)}"]
    return arcs


def _at(radius: float, angle: float) -> str:
    return f"{radius * math.sin(angle):.1f} {-radius * math.cos(angle):.1f}"


def _projected(vector: Sequence[float]) -> tuple[float, float]:
    right, up, height = (
        sum(a * b for a, b in zip(vector, view, strict=True))
        for view in (DISC_RIGHT, DISC_UP, DISC_CENTRE)
    )
    stretch = 100 / math.sqrt(1 + height)
    return right * stretch, -up * stretch


@cache
def _plane(normal: int) -> str:
    """The near half of the circle on which one coordinate is zero."""
    spots = []
    for step in range(_PLANE_STEPS + 1):
        angle = math.pi * (step / _PLANE_STEPS - 0.25)
        vector = [math.cos(angle), math.sin(angle)]
        vector.insert(normal, 0)
        spots.append("{:.1f} {:.1f}".format(*_projected(vector)))
    return f"M{'L'.join(spots)}"
