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
    SourceResult,
)
from ...symmetry.stats.levels import ALPHA, MODERATE, STRONG
from ..drawing import formats, plots
from ..drawing.plots import Estimate
from . import vocabulary
from .base import Answer, Finding, Point, SymmetryTest, Tone

if TYPE_CHECKING:
    from ..report import Report

R = TypeVar("R")
Graded = GlobalResult | PartResult | LocalResult | SourceResult

PANEL_WIDTH = 320
ANSWERS: dict[str, Answer] = {
    BiasVerdict.STRONG: Answer("Strong bias", Tone.FOUND),
    BiasVerdict.MODERATE: Answer("At least moderate bias", Tone.FOUND),
    BiasVerdict.WEAK: Answer("At least weak bias", Tone.FOUND),
    BiasVerdict.DETECTED: Answer("Bias of unknown strength", Tone.FOUND),
    BiasVerdict.NONE: Answer("No bias detected", Tone.NOT_FOUND),
}
# Only an unattended audit takes back a significant finding.
UNCONFIRMED = Answer("Inconclusive: significant here, but not confirmed")


class BiasTest(SymmetryTest[R]):
    answers, grades = ANSWERS, BIAS_GRADES
    legend = "m is the classifier's accuracy on unseen rows; 0.5 is guessing."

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

    def answer_to(self, result: Graded) -> Answer:
        if result.verdict == BiasVerdict.INCONCLUSIVE and is_significant(result.p_value):
            return UNCONFIRMED
        return self.answer(shown_verdict(result))

    def finding(self, subject: str, result: Graded, label: str | None = None) -> Finding:
        p_value = formats.p_value(result.p_value)
        return Finding(subject, self.answer_to(result), m_score(result), p_value, label)

    def line(self, result: Graded) -> str:
        answer = self.answer_to(result).phrase.lower()
        if result.m is None:
            return f"{m_score(result)}  {answer}"
        return f"{m_score(result)}  {formats.p_column(result.p_value)} {answer}"

    def estimate(self, name: str, result: Graded) -> Estimate:
        assert result.m is not None
        return plots.estimate(name, result.m, result.low, result.high, self.answer_to(result).tone)


def is_significant(p_value: float | None, level: float = ALPHA) -> bool:
    return p_value is not None and p_value <= level


def shown_verdict(result: Graded) -> str:
    """A grade needs an m above guessing, as it is printed. Release 0.1.0 stored some without."""
    is_guessing = result.m is None or round(result.m, 3) <= 0.5
    return BiasVerdict.DETECTED if is_guessing and result.verdict in BIAS_GRADES else result.verdict


def m_score(result: Graded | ClassResult) -> str:
    if result.m is None or result.low is None or result.high is None:
        return "too few rows for m"
    return f"m = {result.m:.3f} ({result.low:.3f} to {result.high:.3f})"


def m_metrics(prefix: str, result: Graded, step: int) -> Iterator[Point]:
    values = {"m": result.m, "m_low": result.low, "m_high": result.high, "p_value": result.p_value}
    return ((prefix + name, value, step) for name, value in values.items())
