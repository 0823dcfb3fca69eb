"""The card's one figure: the poses, m and t, side by side. It shows no single row."""

from collections.abc import Callable

from ..audits import charts
from ..drawing import gallery, globes, plots, profiles
from ..drawing.svg import MUTED, Box, Canvas
from ..report.model import Comparison, Portrait, Report
from . import glossary

_HEIGHT, _TOP = 250, 32
_POSES_WIDTH, _M_WIDTH, _T_WIDTH = 250, 280, 220
_MOST_LABELS = 5


def caption(report: Report) -> str:
    """What the figure shows; empty if there is none. A card's entry is enough to tell."""
    bias = "bias by patch size" if report.local else "bias" if report.global_ else ""
    signal = "pose signal by label" if charts.labels(report) else ""
    return " and ".join(filter(None, [bias, signal])).capitalize()


def render_figure(report: Report) -> bytes | None:
    if not (description := caption(report)):
        return None
    panels: list[tuple[int, Callable[[Canvas, Box, Report], str]]] = []
    if (portrait := report.portrait) and (
        portrait.directions or portrait.means or portrait.profiles
    ):
        panels.append((_POSES_WIDTH, _draw_poses))
    if report.global_ or report.local:
        panels.append((_M_WIDTH, _draw_m))
    if charts.labels(report):
        panels.append((_T_WIDTH, _draw_t))
    canvas, left = Canvas(sum(width for width, _ in panels), _HEIGHT, description), 0
    for width, draw in panels:
        title = draw(canvas, Box(left, left + width, _TOP, _HEIGHT), report)
        canvas.text(left + 12, 16, title, font_weight="600")
        left += width
    return f"{canvas.render()}\n".encode()


def _draw_poses(canvas: Canvas, box: Box, report: Report) -> str:
    portrait = report.portrait or Portrait()
    other = glossary.turned(report.group)
    if portrait.directions:
        found = max(portrait.directions, key=_difference)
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
        return glossary.direction(found.name, report)
    if portrait.profiles:
        profiles.draw_profile(canvas, box._replace(right=box.right - 8), portrait.profiles[0])
        return profiles.title(portrait.profiles[0])
    for left, name, picture in zip((12, 126), ("stored", other), portrait.means, strict=False):
        place = {"x": box.left + left, "y": box.top + 30, "width": 108, "height": 108}
        canvas.add("image", href=gallery.picture_url(picture), **place)
        canvas.text(box.left + left + 54, box.top + 152, name, "middle", fill=MUTED, font_size=11)
    return "The mean picture"


def _difference(found: Comparison) -> float:
    return sum(abs(a - b) for a, b in zip(found.stored, found.turned, strict=False))


def _draw_m(canvas: Canvas, box: Box, report: Report) -> str:
    if report.local:
        charts.draw_scales(canvas, box._replace(top=box.top + 18), report)
        return "Bias by patch size (m)"
    rows = charts.whole_and_parts(report)
    plots.draw_intervals(canvas, _plot(box), rows, charts.m_axis(rows, report), stacked=True)
    return "Bias (m)"


def _draw_t(canvas: Canvas, box: Box, report: Report) -> str:
    labels = charts.labels(report)
    rows = sorted(labels, key=lambda row: -row.value)[:_MOST_LABELS]
    plots.draw_intervals(canvas, _plot(box), rows, plots.ratio_axis(rows), stacked=True)
    return "Pose signal by label (t)" if len(rows) == len(labels) else "Highest pose signals (t)"


def _plot(box: Box) -> Box:
    return box._replace(top=box.top + 18, right=box.right - 16, bottom=box.bottom - 10)
