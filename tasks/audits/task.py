"""The task test: does the pose alone help to predict a label?"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from ...symmetry.audits.advice import NO_CLAIM, correct_for_labels, deciding_p_value
from ...symmetry.learning.progress import Progress
from ...symmetry.options import Options
from ...symmetry.results import TaskResult, TaskVerdict
from ...symmetry.stats.levels import INFORMATIVE_T
from ..drawing import formats, plots
from ..drawing.plots import Estimate
from ..drawing.svg import Box, Canvas
from .base import Answer, Finding, Panel, Point, SymmetryTest, Tone, changed

if TYPE_CHECKING:
    from ...symmetry.sample import Label, Sample
    from ..measuring.audit import Audit
    from ..report import Report

_PANEL_WIDTH, _MOST_IN_PANEL = 220, 5
_GRADES: dict[str, int] = {TaskVerdict.INFORMATIVE: 1}
_ANSWERS: dict[str, Answer] = {
    TaskVerdict.INFORMATIVE: Answer("Pose helps to predict it", Tone.FOUND),
    # A tiny signal can be significant, and its p-value would seem to contradict the verdict.
    TaskVerdict.UNINFORMATIVE: Answer(
        f"No pose signal detected (t under {INFORMATIVE_T})", Tone.NOT_FOUND
    ),
}


class TaskTest(SymmetryTest[TaskResult]):
    name = key = "task"
    result, many = TaskResult, True
    answers, grades = _ANSWERS, _GRADES
    needs = "a label for {name}; give --label COL[:KIND]"
    despite = "pose alone helps to predict a label"
    legend = (
        "t is how many times better a label is predicted from the stored pose alone than from a "
        f"random pose; 1 means no better, and under {INFORMATIVE_T} is too little to count."
    )

    def obstacle(self, audit: Audit) -> str | None:
        return None if audit.described.labels else "no evident label; --label COL[:KIND] names one"

    def run(self, audit: Audit) -> list[TaskResult]:
        labels = audit.described.labels
        found = [audit.run(self, task_test, it, doing=f"task test for {it.name}") for it in labels]
        found = correct_for_labels(found)
        audit.warnings += [warning for result in found for warning in result.warnings]
        return found

    def findings(self, report: Report, *, brief: bool) -> list[Finding]:
        return [
            Finding(
                "Label", self.answer(r.verdict), t_score(r), formats.p_value(r.p_value), r.label
            )
            for r in report.task
        ]

    def lines(self, report: Report) -> list[tuple[str, str]]:
        return [("task", _line(result)) for result in report.task]

    def clause(self, report: Report) -> str:
        if any(map(self.finds, report.task)):
            return self.despite
        if all(result.verdict == TaskVerdict.UNINFORMATIVE for result in report.task):
            return "no pose signal detected in the labels tested"
        return "inconclusive on whether pose helps to predict the labels"

    def notes(self, report: Report) -> list[str]:
        return [
            f"No verdict on the label '{formats.short_name(r.label)}': {r.reason.rstrip('.')}."
            for r in report.task
            if r.reason
        ]

    def method(self, report: Report) -> list[str]:
        return [
            "The pose of a row is read by a fixed random network, which can miss a signal that a "
            "trained model would find. A label counts as helped by pose if t is significant and "
            f"at least {INFORMATIVE_T}."
        ]

    def panel(self, report: Report) -> Panel | None:
        labels = self._estimates(report)

        def draw(canvas: Canvas, box: Box) -> str:
            rows = sorted(labels, key=lambda row: -row.value)[:_MOST_IN_PANEL]
            plots.draw_panel(canvas, box, rows, plots.ratio_axis(rows))
            return (
                "Pose signal by label (t)"
                if len(rows) == len(labels)
                else "Highest pose signals (t)"
            )

        return Panel("pose signal by label", _PANEL_WIDTH, draw) if labels else None

    def chart(self, report: Report, width: int) -> str | None:
        if not (rows := self._estimates(report)):
            return None
        return plots.interval_chart("Ratio t per label", rows, plots.ratio_axis(rows), width)

    def _estimates(self, report: Report) -> list[Estimate]:
        return [
            plots.estimate(r.label, r.t, r.low, r.high, self.answer(r.verdict).tone)
            for r in report.task
            if r.t is not None
        ]

    def metrics(self, report: Report) -> Iterator[Point]:
        top = self._leading(report)
        yield from (("t", top.t, 0), ("t_low", top.low, 0), ("t_high", top.high, 0))
        yield "t_p_value", top.p_value, 0
        yield from (("t_by_label", result.t, step) for step, result in enumerate(report.task))

    def tags(self, report: Report) -> dict[str, str]:
        top = self._leading(report)
        return {"task_verdict": top.verdict, "label": top.label}

    def _leading(self, report: Report) -> TaskResult:
        """The label that the pose says most about, so a filter on `informative` misses none."""
        return max(report.task, key=lambda result: (self.finds(result), result.t or 0))

    def claims(self, report: Report) -> dict[object, Any]:
        return {result.label: result for result in report.task}

    def p_value(self, claim: Any) -> float | None:
        return deciding_p_value(claim)

    def withdrawn(self, claim: Any) -> Any:
        return changed(claim, **NO_CLAIM)

    def subject(self, result: TaskResult) -> str:
        return result.label


def task_test(sample: Sample, options: Options, progress: Progress, label: Label) -> TaskResult:
    from ...symmetry.audits.task import run_task

    return run_task(sample, label, options, progress)


def t_score(result: TaskResult) -> str:
    if result.t is None:
        return "t is undefined"
    if result.low is None or result.high is None:
        return f"t = {formats.ratio(result.t)}"
    return "t = {} ({} to {})".format(*map(formats.ratio, (result.t, result.low, result.high)))


def _line(task: TaskResult) -> str:
    figures = "t is undefined"
    if task.t is not None and task.low is not None and task.high is not None:
        figures = f"t = {task.t:.3f} [{task.low:.3f}, {task.high:.3f}]"
    if task.p_value is not None:
        figures += f"  p = {task.p_value:<7.2g}"
    verdict = (
        "no pose signal detected" if task.verdict == TaskVerdict.UNINFORMATIVE else task.verdict
    )
    line = f"{figures} {verdict}  (label: {task.label})"
    return f"{line}\n{formats.wrapped(task.reason)}" if task.reason else line
