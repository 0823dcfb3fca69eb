"""The local test, of small patches at several scales."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from ...symmetry.learning.progress import Progress
from ...symmetry.options import Options
from ...symmetry.results import BiasVerdict, LocalResult
from ..drawing import plots
from ..drawing.svg import Box, Canvas
from . import vocabulary
from .base import Finding, Panel, Point
from .bias import PANEL_WIDTH, BiasTest, m_line, m_metrics

if TYPE_CHECKING:
    from ...symmetry.sample import Sample
    from ..measuring.audit import Audit
    from ..report import Report

_CHART_HEIGHT = 250


class LocalTest(BiasTest[LocalResult]):
    name = key = "local"
    result, many = LocalResult, True
    despite = "small patches of them are biased"

    def run(self, audit: Audit) -> list[LocalResult]:
        return audit.run(self, local_test, doing="local test")

    def findings(self, report: Report, *, brief: bool) -> list[Finding]:
        scales = report.local[:1] + report.local[1:][-1:] if brief else report.local
        return [self.finding(f"Patches of {_patch_size(scale)}", scale) for scale in scales]

    def lines(self, report: Report) -> list[tuple[str, str]]:
        return [("local", f"{m_line(at)}  ({at.scale_unit}: {at.scale})") for at in report.local]

    def clause(self, report: Report) -> str:
        if any(map(self.finds, report.local)):
            return f"small patches show a bias in {vocabulary.phrases(report).aspect}"
        none = all(scale.verdict == BiasVerdict.NONE for scale in report.local)
        opening = "no bias detected in" if none else "inconclusive on"
        return f"{opening} small patches of the {vocabulary.nouns(report).rows}"

    def panel(self, report: Report) -> Panel:
        def draw(canvas: Canvas, box: Box) -> str:
            self._draw(canvas, box._replace(top=box.top + 18), report)
            return "Bias by patch size (m)"

        return Panel("bias by patch size", PANEL_WIDTH, draw)

    def chart(self, report: Report, width: int) -> str:
        canvas = Canvas(width, _CHART_HEIGHT, "Accuracy m against patch size")
        self._draw(canvas, Box(0, width, 22, _CHART_HEIGHT), report)
        return canvas.render()

    def _draw(self, canvas: Canvas, box: Box, report: Report) -> None:
        points = [self.estimate(_patch_size(scale), scale) for scale in report.local]
        if whole := report.global_:
            points.append(self.estimate("whole", whole))
        ceiling = whole.ceiling if whole and not vocabulary.kind(report).in_order else None
        plots.draw_curve(canvas, box, points, plots.accuracy_axis(points, ceiling))

    def metrics(self, report: Report) -> Iterator[Point]:
        for scale in report.local:
            yield from m_metrics("local_", scale, scale.scale)

    def claims(self, report: Report) -> dict[object, Any]:
        return {scale.scale: scale for scale in report.local}


def local_test(sample: Sample, options: Options, progress: Progress) -> list[LocalResult]:
    from ...symmetry.audits.local import run_local

    return run_local(sample, options, progress)


def _patch_size(result: LocalResult) -> str:
    if result.scale_unit == "pixels":
        return f"{result.scale}x{result.scale} pixels"
    unit = result.scale_unit.removesuffix("s") if result.scale == 1 else result.scale_unit
    return f"{result.scale:,} {unit}" if unit else f"size {result.scale:,}"
