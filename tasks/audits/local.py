"""The local test, of small patches at several scales."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ...symmetry.learning.progress import Progress
from ...symmetry.options import Options
from ...symmetry.results import BiasVerdict, LocalResult
from ..drawing import plots
from ..drawing.svg import Box, Canvas
from . import vocabulary
from .base import Finding, Panel, Point
from .bias import PANEL_WIDTH, BiasTest, m_metrics

if TYPE_CHECKING:
    from ...symmetry.sample import Sample
    from ..measuring.audit import Audit
    from ..report import Report

_CHART_HEIGHT = 250


class LocalTest(BiasTest[LocalResult]):
    name = key = "local"
    result, many = LocalResult, True

    def run(self, audit: Audit) -> list[LocalResult]:
        return audit.run(self, local_test, doing="local test")

    def findings(self, report: Report, *, brief: bool) -> list[Finding]:
        scales = report.local[:1] + report.local[1:][-1:] if brief else report.local
        return [self.finding(f"Patches of {_patches(scale, report)}", scale) for scale in scales]

    def lines(self, report: Report) -> list[tuple[str, str]]:
        return [("local", f"{self.line(at)}  ({_patches(at, report)})") for at in report.local]

    def despite(self, report: Report) -> list[str]:
        return ["small patches of them are biased"] if any(map(self.finds, report.local)) else []

    def legends(self, report: Report) -> list[str]:
        remark = vocabulary.kind(report).captions.get("patches")
        return [self.legend, remark.title if remark else ""]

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


def local_test(sample: Sample, options: Options, progress: Progress) -> list[LocalResult]:
    from ...symmetry.audits.local import run_local

    return run_local(sample, options, progress)


def _patches(result: LocalResult, report: Report) -> str:
    """Their size, and what the kind says of it after a warning, such as that rows were shrunk."""
    if result.scale_unit.startswith("stored"):
        return _patch_size(result)
    captions = vocabulary.kind(report).captions
    codes = dict.fromkeys(warning.code for warning in report.warnings)
    return " ".join([_patch_size(result), *(captions[c].title for c in codes if c in captions)])


def _patch_size(result: LocalResult) -> str:
    if result.scale_unit.endswith("pixels"):
        return f"{result.scale}x{result.scale} pixels"
    unit = result.scale_unit.removesuffix("s") if result.scale == 1 else result.scale_unit
    return f"{result.scale:,} {unit}" if unit else f"size {result.scale:,}"
