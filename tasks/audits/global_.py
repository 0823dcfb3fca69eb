"""The global test, of whole rows. Its verdict is the headline."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ...symmetry.kinds.figures import FigureData
from ...symmetry.learning.progress import Progress
from ...symmetry.options import Options
from ...symmetry.results import ClassResult, GlobalResult
from ..drawing import plots
from ..drawing.plots import Axis, Estimate
from ..drawing.svg import Box, Canvas
from . import vocabulary
from .base import Answer, Finding, Panel, Point, Tone, changed
from .bias import PANEL_WIDTH, BiasTest, m_line, m_metrics, m_score

if TYPE_CHECKING:
    from ...symmetry.sample import Label, Sample
    from ..measuring.audit import Audit
    from ..report import Report


class GlobalTest(BiasTest[GlobalResult]):
    name = key = "global"
    result, has_figures = GlobalResult, True
    most_classes = 40

    def run(self, audit: Audit) -> list[GlobalResult]:
        found = audit.run(self, global_test, doing="global test")
        audit.warnings += found.warnings
        audit.units = found.units
        audit.figures = audit.run(self, figures, found, audit.described.row_numbers)
        for label in [label for label in audit.described.labels if label.kind == "class"][:1]:
            found = replace(found, per_class=audit.run(self, split_by_class, found, label))
        return [found]

    def findings(self, report: Report, *, brief: bool) -> list[Finding]:
        [whole] = self.results(report)
        found = [self.finding(f"Whole {vocabulary.nouns(report).rows}", whole)]
        if brief and len(ends := self.abridged(whole).per_class) > 1:
            found += [
                Finding(f"{which} class,", Answer(""), m_score(result), "", result.name)
                for which, result in zip(("Lowest", "Highest"), ends, strict=True)
            ]
        return found + [
            self.finding(vocabulary.caption(p.part, report).title, p) for p in whole.parts
        ]

    def lines(self, report: Report) -> list[tuple[str, str]]:
        [whole] = self.results(report)
        return [("global", m_line(whole)), *((part.part, m_line(part)) for part in whole.parts)]

    def panel(self, report: Report) -> Panel | None:
        def draw(canvas: Canvas, box: Box) -> str:
            plots.draw_panel(canvas, box, *self._whole_and_parts(*self.results(report)))
            return "Bias (m)"

        # The local test's panel ends at whole rows.
        return None if report.local else Panel("bias", PANEL_WIDTH, draw)

    def parts_chart(self, whole: GlobalResult, width: int) -> str:
        description = "Accuracy m of whole rows and of their parts"
        return plots.interval_chart(description, *self._whole_and_parts(whole), width)

    def class_chart(self, whole: GlobalResult, width: int) -> str:
        """m per class, highest first. Of many classes, both ends."""
        classes = sorted(whole.per_class, key=lambda result: -result.m)
        if len(classes) > (most := self.most_classes):
            classes = classes[: most // 2] + classes[-most // 2 :]
        rows = [plots.estimate(c.name, c.m, c.low, c.high, Tone.PLAIN) for c in classes]
        axis = plots.accuracy_axis(rows, whole.ceiling)
        return plots.interval_chart("Accuracy m per class", rows, axis, width)

    def _whole_and_parts(self, whole: GlobalResult) -> tuple[list[Estimate], Axis]:
        rows = [self.estimate("whole", whole), *(self.estimate(p.part, p) for p in whole.parts)]
        return rows, plots.accuracy_axis(rows, whole.ceiling)

    def metrics(self, report: Report) -> Iterator[Point]:
        [whole] = self.results(report)
        yield from m_metrics("", whole, 0)
        yield from (("ceiling", whole.ceiling, 0), ("detectable", whole.detectable, 0))
        yield from ((f"{part.part}_m", part.m, 0) for part in whole.parts)

    def tags(self, report: Report) -> dict[str, str]:
        return {"verdict": self.results(report)[0].verdict}

    def claims(self, report: Report) -> dict[object, Any]:
        [whole] = self.results(report)
        return {None: whole, **{part.part: part for part in whole.parts}}

    def screened(
        self, report: Report, doubtful: list[Any], fresh: Report | None
    ) -> list[GlobalResult]:
        [whole] = super().screened(report, doubtful, fresh)
        return [
            changed(whole, parts=[self.withdrawn(p) if p in doubtful else p for p in whole.parts])
        ]

    def abridged(self, result: GlobalResult) -> GlobalResult:
        ranked = sorted(result.per_class, key=lambda entry: entry.m)
        return changed(result, per_class=ranked[:1] + ranked[1:][-1:])

    def is_excerpt(self, result: GlobalResult, of: GlobalResult) -> bool:
        """A run that had no class label must not erase the classes."""
        return result != of and result == changed(of, per_class=[])


def global_test(sample: Sample, options: Options, progress: Progress) -> GlobalResult:
    from ...symmetry.audits.global_ import run_global
    from ..measuring.distilbert import distilbert_scorer

    scorer = distilbert_scorer if options.scorer == "distilbert" else None
    return run_global(sample, options, progress, scorer)


def figures(
    sample: Sample, options: Options, _: Progress, found: GlobalResult, row_numbers: list[int]
) -> FigureData:
    from ...symmetry.audits.figures import figure_data

    return figure_data(sample, options, found, row_numbers)


def split_by_class(
    sample: Sample, options: Options, _: Progress, found: GlobalResult, label: Label
) -> list[ClassResult]:
    from ...symmetry.audits.global_ import per_class

    return per_class(found.rows, label)
