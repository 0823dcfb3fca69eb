"""Charts of atom order: one quantity along the list of atoms, as stored and shuffled."""

from ...symmetry.kinds.base import Caption
from ...symmetry.kinds.figures import Comparison
from . import plots
from .svg import FAINT, MUTED, PLAIN, Box, Canvas

WIDTH, _HEIGHT = 340, 200
_STORED, _SHUFFLED = PLAIN, FAINT


def chart(profile: Comparison, caption: Caption) -> str:
    canvas = Canvas(WIDTH, _HEIGHT, caption.title)
    draw_profile(canvas, Box(0, WIDTH, 0, _HEIGHT), profile, caption)
    return canvas.render()


def draw_profile(canvas: Canvas, box: Box, profile: Comparison, caption: Caption) -> None:
    for offset, name, colour in ((120, "stored", _STORED), (60, "shuffled", _SHUFFLED)):
        canvas.add("circle", cx=box.right - offset - 8, cy=box.top + 8, r=3, fill=colour)
        canvas.text(box.right - offset, box.top + 8, name, font_size=11)
    steps = [str(step + 1) for step in range(len(profile.stored))]
    lines = {_SHUFFLED: profile.turned, _STORED: profile.stored}
    # An axis fitted to the lines alone would make chance look like a gap.
    axis = plots.linear_axis([*caption.span, *profile.stored, *profile.turned])
    plots.draw_lines(canvas, box._replace(top=box.top + 20), steps, lines, axis)
    middle = (box.left + box.right) / 2 + 14
    canvas.text(middle, box.bottom - 10, caption.detail, "middle", fill=MUTED, font_size=11)
