"""From a measured m to a verdict. Failed training must never read as symmetry."""

import math
from dataclasses import dataclass

from ...learning.progress import Progress
from ...results import BiasVerdict
from ...stats.levels import ALPHA, MIN_UNITS_FOR_ABSENCE, MODERATE, STRONG, strength
from ...stats.seeds import Seed
from .accuracy import Attempt, Experiment
from .controls import run_controls


@dataclass(frozen=True)
class Judgement:
    """`reason` says why a verdict is only `detected` or `inconclusive`."""

    name: BiasVerdict
    detectable: float | None = None
    reason: str | None = None


def judge(
    experiment: Experiment,
    m: float,
    p_value: float,
    seed: Seed,
    progress: Progress,
    share: float = 1,
) -> Judgement:
    """`p_value` is corrected for the `share` of the level that its test was given."""
    if plain := judge_without_control(experiment, m, p_value, share):
        return plain
    [detectable] = run_controls([Attempt(experiment, seed)], progress)
    significant = p_value <= ALPHA
    if detectable is None:
        reason = (
            "the scorer missed an alignment that was planted in half of the rows, so at this "
            "effort these rows are too few"
        )
        return Judgement(_unsure(significant), reason=reason)
    return Judgement(BiasVerdict.WEAK if significant else BiasVerdict.NONE, detectable)


def _unsure(significant: bool) -> BiasVerdict:
    return BiasVerdict.DETECTED if significant else BiasVerdict.INCONCLUSIVE


def judge_without_control(
    experiment: Experiment, m: float, p_value: float, share: float = 1
) -> Judgement | None:
    """The verdict, if no control could change it."""
    rows, significant = experiment.rows, p_value <= ALPHA
    if significant and strength(m, rows.ceiling) >= MODERATE:
        return Judgement(
            BiasVerdict.STRONG if strength(m, rows.ceiling) >= STRONG else BiasVerdict.MODERATE
        )

    unsure = _unsure(significant)
    if (count := experiment.independent) < MIN_UNITS_FOR_ABSENCE:
        units = "1 independent unit is" if count == 1 else f"{count} independent units are"
        return Judgement(unsure, reason=f"{units} too few to bound the bias")
    if not (math.isfinite(m) and math.isfinite(p_value)):
        return Judgement(BiasVerdict.INCONCLUSIVE, reason="the scorer gave no number")
    if significant and m <= 0.5:
        reason = "the poses are uneven, but the classifier did no better than guessing"
        return Judgement(unsure, reason=reason)
    if not significant and p_value * share <= ALPHA:
        return Judgement(unsure, reason="the sign of a bias is too faint among so many tests")
    if rows.blurred:
        return Judgement(
            unsure, reason="the coordinates are rounded too coarsely to bound the bias"
        )
    if strength(m, rows.ceiling) >= MODERATE:
        return Judgement(unsure, reason="m is high, but these rows are too few to rule out chance")
    return None
