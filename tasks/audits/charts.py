"""The charts of m, t and the trials, as SVG text. The same report always gives the same bytes."""

from collections.abc import Sequence

from ..drawing import plots
from ..drawing.plots import Axis, Estimate
from ..drawing.svg import Box, Canvas
from ..rendering import glossary, wording
from ..report.model import Accuracy, Report, Trial

MOST_CLASSES = 40
ROW = 22
_CURVE_HEIGHT = 250
_FOUND, _NOT_FOUND, _UNSURE, _PLAIN = "#c2410c", "#0f766e", "#616e7c", "#1d4ed8"


def tone(verdict: str) -> str:
    """The colour of a verdict: a reason for care was found, none was, or the test cannot say."""
    if verdict in (*wording.BIAS_VERDICTS, "informative", "broken", "hurts"):
        return _FOUND
    return _NOT_FOUND if verdict in ("none", "uninformative", "preserved", "helps") else _UNSURE


def scale_chart(report: Report, width: int) -> str | None:
    if not report.local:
        return None
    canvas = Canvas(width, _CURVE_HEIGHT, "Accuracy m against patch size")
    draw_scales(canvas, Box(0, width, 22, _CURVE_HEIGHT), report)
    return canvas.render()


def draw_scales(canvas: Canvas, box: Box, report: Report) -> None:
    """m against patch size, ending at whole rows."""
    points = [_accuracy(wording.patch_size(s), s, tone(s.verdict)) for s in report.local]
    if whole := report.global_:
        points.append(_accuracy("whole", whole, tone(whole.verdict)))
    # A few atoms have few orders, so each patch size has a best possible m of its own.
    ceiling = whole.ceiling if whole and report.group != "permutation" else None
    plots.draw_curve(canvas, box, points, plots.accuracy_axis(points, ceiling))


def class_chart(report: Report, width: int) -> str | None:
    """m per class, highest first. Of many classes, both ends."""
    if report.global_ is None or not report.global_.per_class:
        return None
    classes = sorted(report.global_.per_class, key=lambda result: -result.m)
    if len(classes) > MOST_CLASSES:
        classes = classes[: MOST_CLASSES // 2] + classes[-MOST_CLASSES // 2 :]
    rows = [_accuracy(result.name, result, _PLAIN) for result in classes]
    return _interval_chart("Accuracy m per class", rows, m_axis(rows, report), width)


def parts_chart(report: Report, width: int) -> str | None:
    """m of whole periodic structures, of their cell and of their contents."""
    if report.global_ is None or not report.global_.parts:
        return None
    rows, description = whole_and_parts(report), "Accuracy m of the cell and the contents"
    return _interval_chart(description, rows, m_axis(rows, report), width)


def label_chart(report: Report, width: int) -> str | None:
    if not (rows := labels(report)):
        return None
    return _interval_chart("Ratio t per label", rows, plots.ratio_axis(rows), width)


def trial_chart(trial: Trial, width: int) -> str | None:
    """The settings that were tested on random poses are set apart in grey."""
    rows = [
        _estimate(name, score.mean, score.low, score.high, _PLAIN if on == "stored" else _UNSURE)
        for name, (_, on) in glossary.TRIAL_SETTINGS.items()
        if (score := trial.scores.get(name)) and score.mean is not None
    ]
    if not rows:
        return None
    marks = {row.value: "plain" for row in rows if row.name == "FF"}
    axis = plots.linear_axis([end for row in rows for end in (row.low, row.value, row.high)], marks)
    return _interval_chart("The score of each setting of the trial", rows, axis, width)


def whole_and_parts(report: Report) -> list[Estimate]:
    if (whole := report.global_) is None:
        return []
    return [
        _accuracy("whole", whole, tone(whole.verdict)),
        *(_accuracy(part.part, part, tone(part.verdict)) for part in whole.parts),
    ]


def labels(report: Report) -> list[Estimate]:
    return [
        _estimate(task.label, task.t, task.low, task.high, tone(task.verdict))
        for task in report.task
        if task.t is not None
    ]


def m_axis(rows: Sequence[Estimate], report: Report) -> Axis:
    return plots.accuracy_axis(rows, report.global_.ceiling if report.global_ else None)


def _accuracy(name: str, result: Accuracy, colour: str) -> Estimate:
    return Estimate(name, result.m, result.low, result.high, colour)


def _estimate(name: str, at: float, low: float | None, high: float | None, colour: str) -> Estimate:
    return Estimate(name, at, at if low is None else low, at if high is None else high, colour)


def _interval_chart(description: str, rows: Sequence[Estimate], axis: Axis, width: int) -> str:
    height = 52 + ROW * len(rows)
    canvas = Canvas(width, height, description)
    plots.draw_intervals(canvas, Box(0, width, 22, height), rows, axis)
    return canvas.render()
