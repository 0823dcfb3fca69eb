"""The diagnosis: which symmetries are left?"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ...symmetry.audits.advice import Link, gravest_link
from ...symmetry.kinds import kind_of
from ...symmetry.learning.progress import Progress
from ...symmetry.options import Options
from ...symmetry.results import (
    BIAS_GRADES,
    Diagnosis,
    GlobalResult,
    SubgroupResult,
    SubgroupVerdict,
)
from ..drawing import formats
from . import vocabulary
from .base import Answer, Finding, Point, SymmetryTest, Tone, changed

if TYPE_CHECKING:
    from ...symmetry.sample import Sample
    from ..measuring.audit import Audit
    from ..report import Report

_ANSWERS: dict[str, Answer] = {
    SubgroupVerdict.PRESERVED: Answer("No break detected", Tone.NOT_FOUND),
    SubgroupVerdict.BROKEN: Answer("Broken", Tone.FOUND),
}


class DiagnosisTest(SymmetryTest[Diagnosis]):
    name, key = "diagnose", "diagnosis"
    result, answers = Diagnosis, _ANSWERS

    def obstacle(self, audit: Audit) -> str | None:
        kind = kind_of(audit.described.kind, audit.described.group)
        return None if kind.diagnosed else f"no list of subgroups for {kind.name}"

    def run(self, audit: Audit) -> list[Diagnosis]:
        overall = audit.results.get("global_")
        # Without the classes, so that another label does not change the key.
        overall = overall and replace(overall, per_class=[])
        found = audit.run(self, diagnose, overall, doing="diagnosis")
        return [replace(found, code=_call(found, audit))] if found else []

    def abridged(self, result: Diagnosis) -> Diagnosis:
        """A card derives its own call."""
        return changed(result, code=None)

    def findings(self, report: Report, *, brief: bool) -> list[Finding]:
        return []

    def lines(self, report: Report) -> list[tuple[str, str]]:
        return [(self.name, formats.wrapped(text)) for _, text in self.upshots(report)]

    def despite(self, report: Report) -> list[str]:
        """A broken group outside the audited one, such as a mirror, is another matter."""
        is_broken = report.group in self.results(report)[0].broken
        return ["a test of single symmetries found a bias"] if is_broken else []

    def clause(self, report: Report) -> str:
        [found] = self.results(report)
        counts = f"{len(found.broken)} of the {len(found.tests)}"
        return f"a bias was found under {counts} kinds of turn or mirroring tested"

    def upshots(self, report: Report) -> list[tuple[str, str]]:
        [found] = self.results(report)
        return [("Symmetries", vocabulary.without_remedy(found.text))] if found.text else []

    def caption(self, subgroup: SubgroupResult, report: Report) -> str:
        family, _, axis = subgroup.group.partition("-")
        if axis == "axis" and subgroup.axis:
            axis = f"({', '.join(f'{value:z.2f}' for value in subgroup.axis)})"
        known = vocabulary.kind(report).captions
        name = family if subgroup.group not in known and family in known else subgroup.group
        return vocabulary.caption(name, report, axis).title

    def metrics(self, report: Report) -> Iterator[Point]:
        return iter(())

    def tags(self, report: Report) -> dict[str, str]:
        """The lists are for reading. In a filter, `flip` would also match `flip-vertical` there."""
        [found] = self.results(report)
        lists = {"preserved": ", ".join(found.preserved), "broken": ", ".join(found.broken)}
        return lists | {f"subgroup.{test.group}": test.verdict for test in found.tests}

    def claims(self, report: Report) -> dict[object, Any]:
        return {test.group: test for test in self.results(report)[0].tests}

    def screened(
        self, report: Report, doubtful: list[Any], fresh: Report | None
    ) -> list[Diagnosis]:
        """Its words and code rest on every claim, and on fresh rows breaking nothing preserved."""
        [found] = self.results(report)
        broken = fresh.diagnosis.broken if fresh and fresh.diagnosis else []
        return [] if doubtful or {*found.preserved} & {*broken} else [found]

    def stands(self, result: Diagnosis, report: Report) -> bool:
        is_biased = report.global_ is not None and report.global_.verdict in BIAS_GRADES
        return not (is_biased and report.group in result.preserved)


def _call(found: Diagnosis, audit: Audit) -> str | None:
    from ...symmetry.posing import calls

    described, axes = audit.described, calls.oblique_axes(found)
    kept = calls.preserved_groups(found, described.group)
    falsifies = gravest_link(audit.results.get("task", [])) is Link.FALSIFIED
    if not kept or falsifies or calls.is_text(described.turning):
        return None
    return calls.call_text(kept, axes, described.turning, audit.settings.origin)


def diagnose(
    sample: Sample, options: Options, progress: Progress, overall: GlobalResult | None
) -> Diagnosis | None:
    from ...symmetry.audits.diagnosis.search import run_diagnosis

    return run_diagnosis(sample, options, progress, overall)
