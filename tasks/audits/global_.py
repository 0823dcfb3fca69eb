"""The global test, of whole rows. Its verdict is the headline."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ...symmetry.kinds.base import Caption
from ...symmetry.kinds.figures import FigureData
from ...symmetry.learning.progress import Progress
from ...symmetry.options import Options
from ...symmetry.results import BIAS_GRADES, ClassResult, GlobalResult, SourceResult
from ..drawing import formats, plots
from ..drawing.plots import Axis, Estimate
from ..drawing.svg import Box, Canvas
from . import odd_rows, vocabulary
from .base import Answer, Finding, Panel, Point, Tone, changed
from .bias import PANEL_WIDTH, BiasTest, m_metrics, m_score

if TYPE_CHECKING:
    from ...symmetry.sample import Label, Sample
    from ..measuring.audit import Audit
    from ..report import Report

# Random poses give up to this much.
_LEAST_BITS = 0.05


class GlobalTest(BiasTest[GlobalResult]):
    name = key = "global"
    result, has_figures = GlobalResult, True
    most_classes = 40
    # Of the values of --by: the lines of a table, and those that a card keeps.
    most_values, most_values_kept = 12, 6

    def run(self, audit: Audit) -> list[GlobalResult]:
        found = audit.run(self, global_test, doing="global test")
        audit.warnings += found.warnings
        audit.units = found.units
        audit.figures = audit.run(self, figures, found, audit.described.row_numbers)
        odd_rows.add_to(audit, self, found)
        for label in [label for label in audit.described.labels if label.kind == "class"][:1]:
            found = replace(found, per_class=audit.run(self, split_by_class, found, label))
        return [found]

    def findings(self, report: Report, *, brief: bool) -> list[Finding]:
        [whole] = self.results(report)
        rest = self._rest(report)
        subject = rest.title if rest else f"Whole {vocabulary.nouns(report).rows}"
        found = [self.finding(subject, whole)]
        if brief and len(ends := self.abridged(whole).per_class) > 1:
            found += [
                Finding(f"{which} class,", Answer(""), m_score(result), "", result.name)
                for which, result in zip(("Lowest", "Highest"), ends, strict=True)
            ]
        found += [self.finding(vocabulary.caption(p.part, report).title, p) for p in whole.parts]
        values = self._ends(whole.by, self.most_values_kept if brief else self.most_values)
        subject = f"With {self.by_column(report)}"
        return found + [self.finding(subject, each, each.value) for each in values]

    def _rest(self, report: Report) -> Caption | None:
        """Where a kind sets a part aside, the verdict is not that of whole rows, but of this."""
        has_parts = self.results(report)[0].parts
        return vocabulary.kind(report).captions.get("whole") if has_parts else None

    def by_column(self, report: Report) -> str:
        return formats.short_name(report.settings.chosen().get("by") or "source")

    def _ends(self, values: list[SourceResult], most: int) -> list[SourceResult]:
        """The biased first, by m. Of too many, both ends of those that have figures."""
        ranked = sorted(values, key=lambda v: (v.m is None, not self.finds(v), -(v.m or 0)))
        measured = [each for each in ranked if each.m is not None]
        if len(measured) > most:
            return measured[: most // 2] + measured[-most // 2 :]
        return ranked[:most]

    def lines(self, report: Report) -> list[tuple[str, str]]:
        [whole] = self.results(report)
        lines = [("global", self.line(whole)), *((p.part, self.line(p)) for p in whole.parts)]
        if bits := bits_sentence(whole):
            lines.append(("bits", formats.wrapped(bits)))
        for each in (shown := self._ends(whole.by, self.most_values)):
            where = f"{self.by_column(report)}: {formats.short_name(each.value)}"
            lines.append(("by", f"{self.line(each)}  ({where})"))
        if hidden := len(whole.by) - len(shown):
            lines.append(("by", f"{hidden:,} more in report.json"))
        return lines

    def despite(self, report: Report) -> list[str]:
        [whole] = self.results(report)
        parts = (vocabulary.caption(p.part, report) for p in whole.parts if self.finds(p))
        found = [part.detail or f"there is one in {part.title.lower()}" for part in parts]
        if any(map(self.finds, whole.by)):
            found.append(f"the rows of at least one {self.by_column(report)} are biased")
        return found

    def legends(self, report: Report) -> list[str]:
        count = len(self.results(report)[0].by)
        alone = (
            "The rows of each value of a column are tested alone. Their classifier learns from "
            "fewer rows, so it can score below that of all rows."
        )
        ends = "Of many values, only the most and the least biased are listed."
        return [self.legend, alone if count else "", ends if count >= self.most_values_kept else ""]

    def panel(self, report: Report) -> Panel | None:
        def draw(canvas: Canvas, box: Box) -> str:
            plots.draw_panel(canvas, box, *self._whole_and_parts(report))
            return "Bias (m)"

        # The local test's panel ends at whole rows.
        return None if report.local else Panel("bias", PANEL_WIDTH, draw)

    def parts_chart(self, report: Report, width: int) -> str:
        description = "Accuracy m of whole rows and of their parts"
        return plots.interval_chart(description, *self._whole_and_parts(report), width)

    def class_chart(self, whole: GlobalResult, width: int) -> str:
        """m per class, highest first. Of many classes, both ends."""
        classes = sorted(whole.per_class, key=lambda result: -result.m)
        if len(classes) > (most := self.most_classes):
            classes = classes[: most // 2] + classes[-most // 2 :]
        rows = [plots.estimate(c.name, c.m, c.low, c.high, Tone.PLAIN) for c in classes]
        axis = plots.accuracy_axis(rows, whole.ceiling)
        return plots.interval_chart("Accuracy m per class", rows, axis, width)

    def by_chart(self, whole: GlobalResult, width: int) -> str | None:
        values = self._ends(whole.by, len(whole.by))
        if not (rows := [self.estimate(v.value, v) for v in values if v.m is not None]):
            return None
        axis = plots.accuracy_axis(rows, whole.ceiling)
        return plots.interval_chart("Accuracy m per value", rows, axis, width)

    def _whole_and_parts(self, report: Report) -> tuple[list[Estimate], Axis]:
        [whole], rest = self.results(report), self._rest(report)
        name = rest.detail if rest else "whole"
        rows = [self.estimate(name, whole), *(self.estimate(p.part, p) for p in whole.parts)]
        return rows, plots.accuracy_axis(rows, whole.ceiling)

    def metrics(self, report: Report) -> Iterator[Point]:
        [whole] = self.results(report)
        yield from m_metrics("", whole, 0)
        yield from (("ceiling", whole.ceiling, 0), ("detectable", whole.detectable, 0))
        yield from ((f"{part.part}_m", part.m, 0) for part in whole.parts)
        yield "bits", whole.bits, 0
        yield from (("m_by_value", each.m, step) for step, each in enumerate(whole.by))

    def tags(self, report: Report) -> dict[str, str]:
        [whole] = self.results(report)
        biased = ", ".join(formats.short_name(each.value) for each in whole.by if self.finds(each))
        parts = {f"{part.part}_verdict": part.verdict for part in whole.parts}
        return {"verdict": whole.verdict, "biased_values": biased, **parts}

    def claims(self, report: Report) -> dict[object, Any]:
        [whole] = self.results(report)
        return {
            None: whole,
            **{part.part: part for part in whole.parts},
            **{("by", each.value): each for each in whole.by},
        }

    def screened(
        self, report: Report, doubtful: list[Any], fresh: Report | None
    ) -> list[GlobalResult]:
        [whole] = super().screened(report, doubtful, fresh)

        def kept(claims: list[Any]) -> list[Any]:
            return [self.withdrawn(claim) if claim in doubtful else claim for claim in claims]

        return [changed(whole, parts=kept(whole.parts), by=kept(whole.by))]

    def abridged(self, result: GlobalResult) -> GlobalResult:
        ranked = sorted(result.per_class, key=lambda entry: entry.m)
        values = self._ends(result.by, self.most_values_kept)
        return changed(result, per_class=ranked[:1] + ranked[1:][-1:], by=values)

    def is_excerpt(self, result: GlobalResult, of: GlobalResult) -> bool:
        """A run that had no class label, or no --by, must not erase those figures."""
        lacking: dict[str, Any] = {n: [] for n in ("per_class", "by") if not getattr(result, n)}
        return result != of and result == changed(of, **lacking)


def bits_sentence(result: GlobalResult) -> str:
    """Empty for a report from before there were bits."""
    if (bits := result.bits) is None:
        return ""
    figure = f"{bits:z.2f} bits" if bits < 1 else f"{bits:.1f} bits"
    if result.verdict not in BIAS_GRADES:
        return f"The estimate of {figure} is no finding; 0 means that all poses are equally common."
    if bits < _LEAST_BITS:
        return f"A lower bound of {figure} is too loose to say how confined the poses are."
    share = f"{2**-bits:.0%}" if bits < 1 else f"1 in {2**bits:,.{int(bits < 3)}f}"
    return f"The bias is at least {figure}: as if only {share} of all possible poses occurred."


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
