"""The card's one figure: the poses and a panel per test, side by side. It shows no single row.

It is always on white, since an image cannot tell which theme the page around it has.
"""

from functools import partial

from ...symmetry.kinds.figures import Comparison, FigureData
from ..audits import tests_in, vocabulary
from ..audits.base import Panel
from ..drawing import gallery, globes, lettering, profiles
from ..drawing.svg import MUTED, Box, Canvas
from ..report import Report

_HEIGHT, _TOP = 250, 32
_POSES_WIDTH = 250
_BOLD_AS_SIZE = 13  # bold letters of size 12 are about as wide


def caption(report: Report) -> str:
    """What the figure shows; empty if there is none. A card's entry is enough to tell."""
    return " and ".join(panel.caption for panel in _panels(report)).capitalize()


def _panels(report: Report) -> list[Panel]:
    return [panel for test in tests_in(report) if (panel := test.panel(report))]


def render_figure(report: Report) -> bytes | None:
    if not (description := caption(report)):
        return None
    panels, poses = _panels(report), report.portrait
    if poses and (poses.directions or poses.means or poses.profiles):
        panels.insert(0, Panel("", _POSES_WIDTH, partial(_draw_poses, report, poses)))
    canvas, left = Canvas(sum(panel.width for panel in panels), _HEIGHT, description), 0
    for _, width, draw in panels:
        title = draw(canvas, Box(left, left + width, _TOP, _HEIGHT))
        title = lettering.fitted(title, width - 4, _BOLD_AS_SIZE)
        canvas.text(left + 12, 16, title, font_weight="600")
        left += width
    return f"{canvas.render_on_white()}\n".encode()


def _draw_poses(report: Report, poses: FigureData, canvas: Canvas, box: Box) -> str:
    other = f"{vocabulary.phrases(report).verb} at random"
    if poses.directions:
        found = most_uneven(poses)
        half = (box.bottom - box.top) / 2
        for top, name, counts in ((0, "stored", found.stored), (half, other, found.turned)):
            middle = box.top + top + half / 2 - 2
            canvas.add(
                "text",
                transform=f"translate({box.left + 22} {middle:g}) rotate(-90)",
                text_anchor="middle",
                fill=MUTED,
                font_size=11,
            ).text = name
            globes.draw_globe(canvas, Box(box.left + 30, box.right - 16, middle, middle), counts)
        return vocabulary.caption(found.name, report).title
    if poses.profiles:
        words = vocabulary.caption(poses.profiles[0].name, report)
        profiles.draw_profile(canvas, box._replace(right=box.right - 8), poses.profiles[0], words)
        return words.title
    for left, name, picture in zip((12, 126), ("stored", other), poses.means, strict=False):
        place = {"x": box.left + left, "y": box.top + 30, "width": 108, "height": 108}
        canvas.add("image", href=gallery.picture_url(picture), **place)
        canvas.text(box.left + left + 54, box.top + 152, name, "middle", fill=MUTED, font_size=11)
    return "The mean picture"


def most_uneven(poses: FigureData) -> Comparison:
    """The map of directions that differs most from that of the turned rows."""

    def difference(found: Comparison) -> float:
        return sum(abs(a - b) for a, b in zip(found.stored, found.turned, strict=False))

    return max(poses.directions, key=difference)
