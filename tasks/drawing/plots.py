"""Estimates with their intervals, drawn in a box of a canvas."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from . import formats, lettering
from .svg import GRID, MUTED, PAPER, Box, Canvas

_DASHED = {"stroke_dasharray": "4 3"}
_SMALL = 11  # the size of the lesser texts
_GAP = 8  # keeps a text apart from a dot or another text
_LEAST_TICK_GAP = 30
# Names that need more of a chart's width would squeeze its axis, and go above their intervals.
_NAMES_SHARE = 0.33
# More characters than the widest chart has room for.
_LONGEST_NAME = 200


@dataclass(frozen=True)
class Estimate:
    name: str
    value: float
    low: float
    high: float
    colour: str


@dataclass(frozen=True)
class Axis:
    """`share` maps a value to 0..1. `marks` names the values that get a dashed line.

    Of `ticks` that would crowd each other, the earlier one is drawn.
    """

    share: Callable[[float], float]
    ticks: list[float]
    marks: dict[float, str]
    write: Callable[[float], str]

    def spaced_ticks(self, length: float, gap: float) -> list[float]:
        kept: list[float] = []
        for tick in self.ticks:
            if all(abs(self.share(tick) - self.share(other)) * length >= gap for other in kept):
                kept.append(tick)
        return kept


def accuracy_axis(rows: Sequence[Estimate], ceiling: float | None) -> Axis:
    if ceiling and any(row.value > ceiling for row in rows):
        ceiling = None  # Chance can carry a figure past it, which must not look impossible.
    start = max(0.0, min(0.44, *(row.low - 0.01 for row in rows)))
    return Axis(
        share=lambda value: (min(max(value, start), 1) - start) / (1 - start),
        ticks=[tenth / 10 for tenth in (5, 6, 7, 8, 9, 10, 4, 3, 2, 1, 0) if tenth / 10 >= start],
        marks={0.5: "guessing"} | ({ceiling: "best possible"} if ceiling else {}),
        write=lambda value: f"{value:.3f}",
    )


def ratio_axis(rows: Sequence[Estimate]) -> Axis:
    """Logarithmic, and never so short that a ratio near 1 looks large."""
    start = max(0.1, min(0.8, *(row.low / 1.05 for row in rows)))
    stop = max(2.1, *(row.high * 1.05 for row in rows))
    powers = [10.0**power for power in (*range(math.floor(math.log10(stop)) + 1), -1)]
    ticks = [power * step for step in (1, 2, 5, 3, 1.5) for power in powers]
    return Axis(
        share=lambda value: math.log(max(value, start) / start) / math.log(stop / start),
        ticks=[tick for tick in ticks if start <= tick <= stop],
        marks={1.0: "no signal"},
        write=formats.ratio,
    )


def linear_axis(values: Sequence[float], marks: dict[float, str] | None = None) -> Axis:
    margin = 0.06 * (max(values) - min(values) or abs(values[0]) or 1)
    start, stop = min(values) - margin, max(values) + margin
    power = 10.0 ** math.floor(math.log10((stop - start) / 5))
    step = next(n * power for n in (1, 2, 5, 10) if (stop - start) / (n * power) <= 5.5)
    return Axis(
        share=lambda value: (value - start) / (stop - start),
        ticks=[n * step for n in range(math.ceil(start / step), math.floor(stop / step) + 1)],
        marks=marks or {},
        write=formats.quantity,
    )


def draw_intervals(
    canvas: Canvas, box: Box, rows: Sequence[Estimate], axis: Axis, *, stacked: bool
) -> None:
    """Per estimate, its name, a dot on its interval, and its value; `stacked` in two lines."""
    left, right, top, bottom = box
    values = [axis.write(row.value) for row in rows]
    values_width = max(map(lettering.width, values)) + _GAP
    tick_width = _tick_width(axis)
    # A tick's text or a dot may lie on either end of the axis.
    overhang = max(tick_width / 2, _GAP)
    first, last, floor = left + overhang, right - overhang, bottom - 26
    if not stacked:
        first, last = first + _names_width(rows) + _GAP, last - values_width

    def x(value: float) -> float:
        return first + axis.share(value) * (last - first)

    for tick in axis.spaced_ticks(last - first, max(_LEAST_TICK_GAP, tick_width + _GAP)):
        canvas.line((x(tick), top), (x(tick), floor), GRID)
        canvas.text(x(tick), floor + 12, f"{tick:g}", "middle", fill=MUTED)
    _draw_upright_marks(
        canvas, box._replace(bottom=floor), {x(value): name for value, name in axis.marks.items()}
    )
    for number, (row, value) in enumerate(zip(rows, values, strict=True)):
        y = top + (number + 0.5) * (floor - top) / len(rows)
        if stacked:
            # No line of the grid may strike the text through.
            canvas.add("rect", x=left, y=y - 16, width=right - left, height=16, fill=PAPER)
            canvas.text(left, y - 8, lettering.fitted(row.name, right - left - values_width))
            canvas.text(right, y - 8, value, "end")
            y += 7
            canvas.line((left, y), (right, y), GRID)
        else:
            canvas.text(first - overhang - _GAP / 2, y, row.name, "end")
            canvas.text(right, y, value, "end")
        ends = ((x(end), y) for end in (row.low, row.value, row.high))
        _draw_estimate(canvas, *ends, colour=row.colour)


def _draw_upright_marks(canvas: Canvas, box: Box, names: Mapping[float, str]) -> None:
    """Each name is above its line, or as near to that as the box and its neighbour allow."""
    free_until = box.right
    for x, name in sorted(names.items(), reverse=True):
        half = lettering.width(name, _SMALL) / 2
        middle = min(max(x, box.left + half), free_until - half)
        canvas.line((x, box.top), (x, box.bottom), MUTED, **_DASHED)
        canvas.text(middle, box.top - 10, name, "middle", fill=MUTED, font_size=_SMALL)
        free_until = middle - half - _GAP


def _names_width(rows: Sequence[Estimate]) -> float:
    return max(lettering.width(row.name) for row in rows)


def _tick_width(axis: Axis) -> float:
    return max(lettering.width(f"{tick:g}") for tick in axis.ticks)


def draw_curve(canvas: Canvas, box: Box, points: Sequence[Estimate], axis: Axis) -> None:
    """The estimates from left to right, joined by a line. Each name takes a line per word."""
    xs, y = _draw_frame(canvas, box, [point.name for point in points], axis)
    for start, end in pairwise(zip(xs, (y(point.value) for point in points), strict=True)):
        canvas.line(start, end, MUTED)
    for x, point in zip(xs, points, strict=True):
        ends = ((x, y(value)) for value in (point.low, point.value, point.high))
        _draw_estimate(canvas, *ends, colour=point.colour)


def draw_lines(
    canvas: Canvas, box: Box, steps: Sequence[str], lines: Mapping[str, Sequence[float]], axis: Axis
) -> None:
    """`lines` holds one value per step, by colour."""
    xs, y = _draw_frame(canvas, box, steps, axis)
    for colour, values in lines.items():
        spots = list(zip(xs, map(y, values), strict=False))
        for start, end in pairwise(spots):
            canvas.line(start, end, colour, stroke_width=2)
        for spot in spots:
            canvas.add("circle", cx=spot[0], cy=spot[1], r=3, fill=colour)


def _draw_frame(
    canvas: Canvas, box: Box, steps: Sequence[str], axis: Axis
) -> tuple[list[float], Callable[[float], float]]:
    """Draw the grid. Returns where each step lies, and the height of a value."""
    left, right, top, bottom = box
    # The marks are named beside the grid, since a point can lie anywhere within it.
    words = (word for name in axis.marks.values() for word in name.split())
    margin = max((lettering.width(word, _SMALL) for word in words), default=0)
    first, last, floor = left + 14 + _tick_width(axis), right - _GAP - margin, bottom - 36

    def y(value: float) -> float:
        return floor - axis.share(value) * (floor - top)

    for tick in axis.spaced_ticks(floor - top, 16):
        canvas.line((first, y(tick)), (last, y(tick)), GRID)
        canvas.text(first - 6, y(tick), f"{tick:g}", "end", fill=MUTED)
    for value, name in axis.marks.items():
        canvas.line((first, y(value)), (last, y(value)), MUTED, **_DASHED)
        for line, word in enumerate(name.split()):
            height = y(value) + 13 * (line - name.count(" ") / 2)
            canvas.text(last + 5, height, word, fill=MUTED, font_size=_SMALL)
    stride = (last - first) / len(steps)
    xs = [first + (number + 0.5) * stride for number in range(len(steps))]
    for x, step in zip(xs, steps, strict=True):
        for line, word in enumerate(step.split(maxsplit=1)):
            short = lettering.fitted(word, stride, _SMALL)
            canvas.text(x, floor + 13 + 13 * line, short, "middle", font_size=_SMALL)
    return xs, y


def _draw_estimate(canvas: Canvas, *spots: tuple[float, float], colour: str) -> None:
    low, value, high = spots
    canvas.line(low, high, colour, stroke_width=2, stroke_linecap="round")
    canvas.add("circle", cx=value[0], cy=value[1], r=4, fill=colour)


def estimate(name: str, at: float, low: float | None, high: float | None, colour: str) -> Estimate:
    low, high = at if low is None else low, at if high is None else high
    return Estimate(formats.short_name(name, _LONGEST_NAME), at, low, high, str(colour))


def interval_chart(description: str, rows: Sequence[Estimate], axis: Axis, width: int) -> str:
    stacked = _names_width(rows) > _NAMES_SHARE * width
    height = 52 + (42 if stacked else 22) * len(rows)
    canvas = Canvas(width, height, description)
    draw_intervals(canvas, Box(0, width, 22, height), rows, axis, stacked=stacked)
    return canvas.render()


def draw_panel(canvas: Canvas, box: Box, rows: Sequence[Estimate], axis: Axis) -> None:
    """The intervals in a narrow part of the card's figure."""
    inside = Box(box.left + 12, box.right - 12, box.top + 18, box.bottom - 10)
    draw_intervals(canvas, inside, rows, axis, stacked=True)
