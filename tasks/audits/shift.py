"""The shift test: will the model meet other poses, in a test split or in other data?"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from ...symmetry.audits.advice import poses_met
from ...symmetry.audits.shift.results import Rival, ShiftResult, ShiftVerdict
from ...symmetry.learning.progress import Progress
from ...symmetry.options import Options, setting
from ..drawing import formats, plots
from . import vocabulary
from .base import Answer, Finding, Point, SymmetryTest, Tone, changed
from .bias import UNCONFIRMED, is_significant

if TYPE_CHECKING:
    from ...symmetry.sample import Sample
    from ..measuring.audit import Audit
    from ..report import Report

_GRADES: dict[str, int] = {ShiftVerdict.SHIFTED: 1}
_ANSWERS: dict[str, Answer] = {
    ShiftVerdict.SHIFTED: Answer("Other poses than in training", Tone.FOUND),
    ShiftVerdict.SAME: Answer("No other poses detected", Tone.NOT_FOUND),
}
_COVERED = Answer("Fewer poses, which training covers: harmless", Tone.NOT_FOUND)
# Below this, chance alone often tells two sets of the same contents apart as well.
_OTHER_CONTENTS = 0.2
# Rows that were spun at random draw with a turn, and it would not help them.
_TURN_WINS = 0.4


@dataclass(frozen=True, kw_only=True)
class ShiftOptions(Options):
    # The rows that it names are in the step's key.
    against: str | tuple[str, ...] | None = setting(
        None,
        "whose poses to compare with; default: the test split, else validation",
        "SPLIT|SOURCE",
        several=True,
        keyed=False,
        not_for=("trial", "watch"),
    )


class ShiftTest(SymmetryTest[ShiftResult]):
    name = key = "shift"
    result, many, options = ShiftResult, True, ShiftOptions
    answers, grades = _ANSWERS, _GRADES
    often_applies = False
    needs = "rows to compare {name} with; give --against SPLIT|SOURCE"
    legend = (
        "The gap is how much more often a classifier of the training poses picks a row as stored, "
        "over a rival, in unseen training rows than in the compared rows; 0 is no shift."
    )

    def obstacle(self, audit: "Audit") -> str | None:
        return None if audit.others else "no readable test split; --against names other rows"

    def run(self, audit: "Audit") -> list[ShiftResult]:
        return [
            replace(
                audit.run(self, shift_test, other.info, doing=f"shift test against {other.name}"),
                against=other.name,
                outside=other.outside,
                fingerprint=other.sample.target.fingerprint,
            )
            for other in audit.others
        ]

    def answer_to(self, result: ShiftResult) -> Answer:
        if result.verdict == ShiftVerdict.INCONCLUSIVE and is_significant(result.p_value):
            return UNCONFIRMED
        return _COVERED if result.covered else self.answer(result.verdict)

    def findings(self, report: "Report", *, brief: bool) -> list[Finding]:
        return [
            Finding(
                "Poses of the data" if result.outside else "Poses of the split",
                self.answer_to(result),
                _score(result),
                formats.p_value(result.p_value),
                result.against,
            )
            for result in report.shift
        ]

    def lines(self, report: "Report") -> list[tuple[str, str]]:
        def text(result: ShiftResult) -> Iterator[str]:
            answer, name = self.answer_to(result).phrase.lower(), formats.short_name(result.against)
            verdict = f"{result.verdict}: " * (result.verdict in _ANSWERS)
            yield f"{verdict}{answer}  (against: {name})"
            yield f"{_score(result)}  {formats.p_column(result.p_value)}".rstrip()
            yield from map(formats.wrapped, _remarks(result))

        return [("shift", "\n".join(text(result))) for result in report.shift]

    def clause(self, report: "Report") -> str:
        rows = vocabulary.nouns(report).rows
        clauses = {
            ShiftVerdict.SHIFTED: f"the compared {rows} come in other poses",
            ShiftVerdict.SAME: f"no other poses were detected among the compared {rows}",
        }
        unsure = f"inconclusive on the poses of the compared {rows}"
        return clauses.get(poses_met(report.shift), unsure)

    def despite(self, report: "Report") -> list[str]:
        return [self.clause(report)] if any(map(self.finds, report.shift)) else []

    def notes(self, report: "Report") -> list[str]:
        return [
            f"On the poses of '{formats.short_name(result.against)}': {remark}."
            for result in report.shift
            for remark in _remarks(result)
        ]

    def method(self, report: "Report") -> list[str]:
        return [
            "The shift test tries a classifier of the training poses on the compared rows. Other "
            "contents may cost it something too, which is allowed for, so its p-value is "
            'approximate. "No other poses detected" is said only if it finds a shift planted in '
            "the same rows. It speaks for data like the compared rows alone."
        ]

    def rival(self, result: ShiftResult, report: "Report") -> str:
        is_random = result.rival == Rival.RANDOM
        return vocabulary.phrases(report).done if is_random else formats.short_name(result.rival)

    def chart(self, report: "Report", width: int) -> str | None:
        rows = [
            plots.estimate(each.against, each.gap, each.low, each.high, self.answer_to(each).tone)
            for each in report.shift
            if each.gap is not None
        ]
        if not rows:
            return None
        ends = [0.0, 0.5, *(end for row in rows for end in (row.low, row.high))]
        axis = replace(plots.linear_axis(ends, {0.0: "no shift"}), write="{:z.2f}".format)
        return plots.interval_chart("The gap for each compared set", rows, axis, width)

    def metrics(self, report: "Report") -> Iterator[Point]:
        for step, result in enumerate(report.shift):
            for name in ("gap", "low", "high", "p_value"):
                yield f"shift_{name}", getattr(result, name), step

    def tags(self, report: "Report") -> dict[str, str]:
        against = ", ".join(formats.short_name(result.against) for result in report.shift)
        return {"shift_verdict": poses_met(report.shift).value, "shift_against": against}

    def claims(self, report: "Report") -> dict[object, Any]:
        return {result.against: result for result in report.shift}

    def withdrawn(self, claim: Any) -> Any:
        return changed(claim, verdict=ShiftVerdict.INCONCLUSIVE.value, turn=None)

    def subject(self, result: ShiftResult) -> str:
        return result.against


def shift_test(
    sample: "Sample", options: Options, progress: Progress, other: "Sample"
) -> ShiftResult:
    from ...symmetry.audits.shift.comparison import run_shift

    return run_shift(sample, other, options, progress)


def _score(result: ShiftResult) -> str:
    if result.gap is None or result.low is None or result.high is None:
        return "the gap is undefined"
    return f"gap = {result.gap:z.2f} ({result.low:z.2f} to {result.high:z.2f})"


def _remarks(result: ShiftResult) -> Iterator[str]:
    from ..report.odd_rows import in_words

    if result.turn and (result.other_wins or 0) < _TURN_WINS:
        yield f"one turn brings the rows nearer in line: {in_words(result.turn)}"
    if result.reason:
        yield formats.one_line(result.reason)
    elif result.verdict == ShiftVerdict.SAME and (result.contents or 0) >= _OTHER_CONTENTS:
        yield "the rows differ in more than their pose, which could hide a partial shift"
