"""A toy test, with a toy setting: do more signals rise than fall?"""

from dataclasses import dataclass

from symaudit.symmetry.options import Options, setting
from symaudit.tasks.audits.base import Answer, Finding, SymmetryTest, Tone
from symaudit.tasks.drawing import formats


@dataclass(frozen=True, kw_only=True)
class SlopeOptions(Options):
    trim: int = setting(
        0,
        "steps to leave out at each end",
        "N",
        heading="trimmed by {value}",
        note="{value} {parts} at each end were left out.",
    )


@dataclass(frozen=True)
class Slope:
    rising: float
    p_value: float
    verdict: str


class SlopeTest(SymmetryTest[Slope]):
    name = key = "slope"
    result, options = Slope, SlopeOptions
    answers = {"tilted": Answer("Tilted", Tone.FOUND), "level": Answer("Level", Tone.NOT_FOUND)}
    grades = {"tilted": 1}
    legend = "Half of the signals rise by chance."

    def obstacle(self, audit):
        return None if audit.described.kind == "signal" else "no signal"

    def run(self, audit):
        return [audit.run(self, slope_test, doing="slope test")]

    def findings(self, report, *, brief):
        [found] = self.results(report)
        score, p_value = f"{found.rising:.0%} rise", formats.p_value(found.p_value)
        return [Finding("Slope", self.answer(found.verdict), score, p_value)]


def slope_test(sample, options, progress) -> Slope:
    from scipy.stats import binomtest

    values = sample.data.values
    rises = values[:, -1 - options.trim] > values[:, options.trim]
    p_value = float(binomtest(int(rises.sum()), len(rises)).pvalue)
    return Slope(float(rises.mean()), p_value, "tilted" if p_value <= 0.01 else "level")
