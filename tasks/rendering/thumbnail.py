"""A dataset's stored poses at a glance, for a line of a table. It shows no single row."""

from itertools import pairwise

from ..drawing import gallery, globes
from ..drawing.svg import FAINT, PLAIN, Box, Canvas
from ..report import Report
from .figure import most_uneven

_WIDTH, _HEIGHT = 224, 112


def render_thumbnail(report: Report) -> str:
    if not (poses := report.portrait):
        return ""
    canvas = Canvas(_WIDTH, _HEIGHT, "The stored poses")
    if poses.directions:
        globes.draw_globe(canvas, Box(2, _WIDTH - 2, 0, _HEIGHT), most_uneven(poses).stored)
    elif poses.means:
        place = {"x": (_WIDTH - _HEIGHT) / 2, "width": _HEIGHT, "height": _HEIGHT}
        canvas.add("image", href=gallery.picture_url(poses.means[0]), **place)
    elif poses.profiles:
        _draw_lines(canvas, {FAINT: poses.profiles[0].turned, PLAIN: poses.profiles[0].stored})
    else:
        return ""
    return canvas.render_on_white()


def _draw_lines(canvas: Canvas, lines: dict[str, list[float]]) -> None:
    """From zero, or chance would look like a gap."""
    values = [0, *(value for line in lines.values() for value in line)]
    low, span = min(values), max(values) - min(values) or 1
    for colour, line in lines.items():
        spots = (
            (_WIDTH * (n + 0.5) / len(line), _HEIGHT * (0.9 - 0.8 * (value - low) / span))
            for n, value in enumerate(line)
        )
        for start, end in pairwise(spots):
            canvas.line(start, end, colour, stroke_width=5, stroke_linecap="round")
