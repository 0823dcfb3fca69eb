"""Charts of atom order: one quantity along the list of atoms, as stored and shuffled."""

from ..report.model import Comparison
from . import formats, plots
from .svg import MUTED, Box, Canvas

WIDTH, _HEIGHT = 340, 200
_STORED, _SHUFFLED = "#1d4ed8", "#8792a0"
_APART = "places apart in the list"
_NAMES = {
    "same-element": ("Share of same-element pairs", _APART),
    "atomic-number": ("Atomic number, less the row's mean", "fifth of the list"),
    "distance": ("Mean distance within a pair", _APART),
}


def title(profile: Comparison) -> str:
    return _names(profile)[0]


def chart(profile: Comparison) -> str:
    canvas = Canvas(WIDTH, _HEIGHT, title(profile))
    draw_profile(canvas, Box(0, WIDTH, 0, _HEIGHT), profile)
    return canvas.render()


def draw_profile(canvas: Canvas, box: Box, profile: Comparison) -> None:
    for offset, name, colour in ((120, "stored", _STORED), (60, "shuffled", _SHUFFLED)):
        canvas.add("circle", cx=box.right - offset - 8, cy=box.top + 8, r=3, fill=colour)
        canvas.text(box.right - offset, box.top + 8, name, font_size=11)
    steps = [str(step + 1) for step in range(len(profile.stored))]
    lines = {_SHUFFLED: profile.turned, _STORED: profile.stored}
    # An axis fitted to the lines alone would make chance look like a gap.
    always = (-1, 1) if profile.name == "atomic-number" else (0,)
    axis = plots.linear_axis([*always, *profile.stored, *profile.turned])
    plots.draw_lines(canvas, box._replace(top=box.top + 20), steps, lines, axis)
    middle = (box.left + box.right) / 2 + 14
    canvas.text(middle, box.bottom - 10, _names(profile)[1], "middle", fill=MUTED, font_size=11)


def _names(profile: Comparison) -> tuple[str, str]:
    return _NAMES.get(profile.name, (formats.short_name(profile.name), ""))
