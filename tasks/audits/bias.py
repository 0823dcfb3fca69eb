"""What the global and the local test share: both grade an accuracy m.

A grade is a lower bound, so it reads "at least". Finding nothing never reads "symmetric".
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, TypeVar

from ...symmetry.results import (
    BIAS_GRADES,
    BiasVerdict,
    ClassResult,
    GlobalResult,
    LocalResult,
    PartResult,
)
from ...symmetry.stats.levels import ALPHA, MODERATE, STRONG
from ..drawing import formats, plots
from ..drawing.plots import Estimate
from . import vocabulary
from .base import Answer, Finding, Point, SymmetryTest, Tone

if TYPE_CHECKING:
    from ..report import Report

R = TypeVar("R")
Graded = GlobalResult | PartResult | LocalResult

PANEL_WIDTH = 280
ANSWERS: dict[str, Answer] = {
    BiasVerdict.STRONG: Answer("Strong bias", Tone.FOUND),
    BiasVerdict.MODERATE: Answer("At least moderate bias", Tone.FOUND),
    BiasVerdict.WEAK: Answer("At least weak bias", Tone.FOUND),
    BiasVerdict.DETECTED: Answer("Bias of unknown strength", Tone.FOUND),
    BiasVerdict.NONE: Answer("No bias detected", Tone.NOT_FOUND),
}
_IN_TERMINAL: dict[str, str] = {
    BiasVerdict.NONE: "no bias detected",
    BiasVerdict.DETECTED: "detected, strength unknown",
}


class BiasTest(SymmetryTest[R]):
    answers, grades = ANSWERS, BIAS_GRADES
    legend = "m is the classifier's accuracy on unseen rows; 0.5 means no bias was found."

    def method(self, report: Report) -> list[str]:
        rows, done = vocabulary.nouns(report).rows, vocabulary.phrases(report).done
        return [
            f"A classifier learns to tell the stored {rows} from copies {done}. If all poses were "
            "equally common, it could only guess. It is scored on rows that it has not seen.",
            "m is a lower bound, since a better classifier could score higher. So each grade means "
            f'"at least": strong from {STRONG:.0%} of the way between guessing and the best '
            f"possible, moderate from {MODERATE:.0%}.",
            "The p-value is the chance of so high a score if there were no bias. A bias is "
            f'reported at p\xa0≤\xa0{ALPHA}. "No bias detected" is said only if the same '
            "classifier finds a bias planted in the same rows; it is no proof of symmetry.",
        ]

    def finding(self, subject: str, result: Graded) -> Finding:
        answer = self.answer(result.verdict)
        return Finding(subject, answer, m_score(result), formats.p_value(result.p_value))

    def estimate(self, name: str, result: Graded) -> Estimate:
        return plots.estimate(
            name, result.m, result.low, result.high, self.answer(result.verdict).tone
        )


def m_score(result: Graded | ClassResult) -> str:
    return f"m = {result.m:.3f} ({result.low:.3f} to {result.high:.3f})"


def m_line(result: Graded) -> str:
    interval = f"m = {result.m:.3f} [{result.low:.3f}, {result.high:.3f}]"
    return (
        f"{interval}  p = {result.p_value:<7.2g} {_IN_TERMINAL.get(result.verdict, result.verdict)}"
    )


def m_metrics(prefix: str, result: Graded, step: int) -> Iterator[Point]:
    values = {"m": result.m, "m_low": result.low, "m_high": result.high, "p_value": result.p_value}
    return ((prefix + name, value, step) for name, value in values.items())
