"""The task test: does the pose alone help to predict a label?"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from ...symmetry.audits.advice import (
    NO_CLAIM,
    Link,
    correct_for_labels,
    deciding_p_value,
    gravest_link,
    is_shortcut,
    link_of,
)
from ...symmetry.learning.progress import Progress
from ...symmetry.options import Options
from ...symmetry.results import TaskResult, TaskVerdict, WholeRowResult
from ...symmetry.stats.levels import INFORMATIVE_T, TASK_ALPHA
from ..drawing import formats, plots
from ..drawing.plots import Estimate
from ..drawing.svg import Box, Canvas
from . import vocabulary
from .base import Answer, Finding, Panel, Point, SymmetryTest, Tone, changed
from .bias import UNCONFIRMED, is_significant

if TYPE_CHECKING:
    from ...symmetry.sample import Label, Sample
    from ..measuring.audit import Audit
    from ..report import Report

_PANEL_WIDTH, _MOST_IN_PANEL = 220, 5
_GRADES: dict[str, int] = {TaskVerdict.INFORMATIVE: 1}
_ANSWERS: dict[str, Answer] = {
    TaskVerdict.INFORMATIVE: Answer("Pose helps to predict it", Tone.FOUND),
    TaskVerdict.UNINFORMATIVE: Answer(
        f"No pose signal detected (t under {INFORMATIVE_T})", Tone.NOT_FOUND
    ),
}
# A small signal can be significant, and its p-value would seem to contradict the usual answer.
_SMALL_SIGNAL: dict[str, Answer] = {
    TaskVerdict.UNINFORMATIVE: Answer(
        f"A pose signal too small to matter (t under {INFORMATIVE_T})", Tone.NOT_FOUND
    ),
    TaskVerdict.INCONCLUSIVE: Answer(
        "Inconclusive: a pose signal, but perhaps too small to matter"
    ),
}
_SEEN = ("the pose alone", "the whole row")
_CLAUSES = {
    Link.FALSIFIED: "{moving} a row changes its label",
    Link.PREDICTED: "a label can be partly guessed from {aspect}",
    Link.SHORTCUT: "a row's source, and so its label, can be partly guessed from {aspect}",
}


class TaskTest(SymmetryTest[TaskResult]):
    name = key = "task"
    result, many = TaskResult, True
    answers, grades = _ANSWERS, _GRADES
    needs = "a label for {name}; give --label COL[:KIND]"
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

    def answer_to(self, result: TaskResult, report: Report) -> Answer:
        if (link := link_of(result)) is Link.FALSIFIED:
            moving = vocabulary.phrases(report).moving
            return Answer(f"{moving.capitalize()} a row changes it", Tone.FOUND)
        if is_shortcut(result):
            # Held-out units can show nothing although a model would know the others by their pose.
            if result.verdict == TaskVerdict.UNINFORMATIVE:
                return Answer("Pose is a shortcut to it, of no use on new units", Tone.NOT_FOUND)
            rest = "" if link is Link.SHORTCUT else "; beyond that, the test could not tell"
            return Answer(f"Pose is a shortcut to it{rest}", self.answer(result.verdict).tone)
        if result.verdict == TaskVerdict.INCONCLUSIVE and is_significant(
            deciding_p_value(result), TASK_ALPHA
        ):
            return UNCONFIRMED
        small = (view for view in _views(result) if (view.t or 0) < INFORMATIVE_T)
        if any(is_significant(view.p_value) for view in small):
            return _SMALL_SIGNAL.get(result.verdict, self.answer(result.verdict))
        return self.answer(result.verdict)

    def findings(self, report: Report, *, brief: bool) -> list[Finding]:
        return [
            Finding(
                "Label",
                self.answer_to(result, report),
                "; whole row: ".join(map(t_score, _views(result))),
                "; ".join(formats.p_value(view.p_value) for view in _views(result)),
                result.label,
            )
            for result in report.task
        ]

    def lines(self, report: Report) -> list[tuple[str, str]]:
        def text(result: TaskResult) -> Iterator[str]:
            answer = self.answer_to(result, report).phrase.lower()
            # The word that --fail-on takes.
            verdict = f"{result.verdict}: " if self.finds(result) else ""
            yield f"{verdict}{answer}  (label: {formats.short_name(result.label)})"
            for view, seen in zip(_views(result), _SEEN, strict=False):
                yield f"{t_score(view)}  {formats.p_column(view.p_value)} from {seen}"
            if result.reason:
                yield formats.wrapped(_reason(result))

        return [("task", "\n".join(text(result))) for result in report.task]

    def clause(self, report: Report) -> str:
        aspect = vocabulary.phrases(report).aspect
        if found := self.despite(report):
            return found[0]
        if gravest_link(report.task) is Link.NEGLIGIBLE:
            return f"the labels tested depend little or not at all on {aspect}"
        return f"inconclusive: the audit could not tell if a label depends on {aspect}"

    def despite(self, report: Report) -> list[str]:
        """The gravest finding alone."""
        links, words = set(map(link_of, report.task)), vocabulary.phrases(report)._asdict()
        return [clause.format(**words) for link, clause in _CLAUSES.items() if link in links][:1]

    def notes(self, report: Report) -> list[str]:
        return [
            f"On the label '{formats.short_name(r.label)}': {_reason(r)}."
            for r in report.task
            if r.reason
        ]

    def legends(self, report: Report) -> list[str]:
        second = (
            '"Whole row" is the same ratio for a predictor that sees all of the row as it lies; '
            "either can make the finding."
        )
        return [self.legend, second if any(result.whole_row for result in report.task) else ""]

    def method(self, report: Report) -> list[str]:
        lines = [
            "The pose of a row is read by a fixed random network, which can miss a signal that a "
            "trained model would find. A label counts as helped by pose if t is significant and "
            f"at least {INFORMATIVE_T}."
        ]
        if any(result.whole_row for result in report.task):
            lines.append(
                "The paper's t assumes that a label is the same in every pose, which a height is "
                "not. So a second predictor, of our own, sees the whole row."
            )
        return lines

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
        """For each label, the ratio that its verdict rests on."""
        return [
            plots.estimate(
                r.label if view is r else f"{r.label} (whole row)",
                view.t,
                view.low,
                view.high,
                self.answer(r.verdict).tone,
            )
            for r in report.task
            if (view := self._deciding(r)).t is not None
        ]

    def _deciding(self, result: TaskResult) -> TaskResult | WholeRowResult:
        by_pose = is_significant(result.p_value, TASK_ALPHA) and (result.t or 0) >= INFORMATIVE_T
        whole = result.whole_row
        return whole if whole and self.finds(result) and not by_pose else result

    def metrics(self, report: Report) -> Iterator[Point]:
        top = self._leading(report)
        for name, view in zip(("t", "whole_row_t"), _views(top), strict=False):
            yield from ((name, view.t, 0), (f"{name}_p_value", view.p_value, 0))
            yield from ((f"{name}_low", view.low, 0), (f"{name}_high", view.high, 0))
        yield from (("t_by_label", result.t, step) for step, result in enumerate(report.task))

    def tags(self, report: Report) -> dict[str, str]:
        top = self._leading(report)
        flags = {
            "changed_by_turning": gravest_link(report.task) is Link.FALSIFIED,
            "pose_identifies_source": any(map(is_shortcut, report.task)),
        }
        raised = {name: "true" for name, is_raised in flags.items() if is_raised}
        return {"task_verdict": top.verdict, "label": top.label, **raised}

    def _leading(self, report: Report) -> TaskResult:
        """The label that the pose says most about, so a filter on `informative` misses none."""
        return max(report.task, key=lambda r: (self.finds(r), self._deciding(r).t or 0))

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


def t_score(result: TaskResult | WholeRowResult) -> str:
    if result.t is None:
        return "t is undefined"
    if result.low is None or result.high is None:
        return f"t = {formats.ratio(result.t)}"
    return "t = {} ({} to {})".format(*map(formats.ratio, (result.t, result.low, result.high)))


def _views(result: TaskResult) -> list[TaskResult | WholeRowResult]:
    """The paper's t, and then the whole row's if there is one."""
    return [result, result.whole_row] if result.whole_row else [result]


def _reason(result: TaskResult) -> str:
    return vocabulary.without_remedy(formats.one_line(result.reason or "")).rstrip(".")
