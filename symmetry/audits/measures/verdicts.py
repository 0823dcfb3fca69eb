"""From a measured m to a verdict. Failed training must never read as symmetry."""

import math
from dataclasses import dataclass

import numpy as np
import torch
from scipy.special import expit, ndtri

from ...learning.progress import Progress
from ...results import BiasVerdict
from ...stats.ids import means_by
from ...stats.levels import ALPHA, MIN_UNITS_FOR_ABSENCE, MODERATE, STRONG
from ...stats.seeds import Seed
from ...stats.splits import shuffled_ranks
from .accuracy import Experiment, Measurement, measure_learned

# A perfect scorer then gets halfway to the ceiling, well clear of `MODERATE`.
_PLANTED_SHARE = 0.5
# The customary power at which an effect counts as detectable.
_POWER = 0.8


@dataclass(frozen=True)
class Judgement:
    """`reason` says why a verdict is only `detected` or `inconclusive`."""

    name: BiasVerdict
    detectable: float | None = None
    reason: str | None = None


def strength(m: float, ceiling: float) -> float:
    return (m - 0.5) / (ceiling - 0.5) if ceiling > 0.5 else 0.0


def judge(
    experiment: Experiment,
    m: float,
    p_value: float,
    seed: Seed,
    progress: Progress,
    share: float = 1,
) -> Judgement:
    """`p_value` is corrected for the `share` of the level that its test was given."""
    rows, significant = experiment.rows, p_value <= ALPHA
    if significant and strength(m, rows.ceiling) >= MODERATE:
        return Judgement(
            BiasVerdict.STRONG if strength(m, rows.ceiling) >= STRONG else BiasVerdict.MODERATE
        )

    unsure = BiasVerdict.DETECTED if significant else BiasVerdict.INCONCLUSIVE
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
    planted = measure_learned(experiment, seed, progress, planted_poses(experiment, seed))
    if not (planted.p_value <= ALPHA and strength(planted.m, rows.ceiling) >= MODERATE):
        reason = (
            "the scorer missed an alignment that was planted in half of the rows, so at this "
            "effort these rows are too few"
        )
        return Judgement(unsure, reason=reason)
    return Judgement(
        BiasVerdict.WEAK if significant else BiasVerdict.NONE, _detectable(experiment, planted)
    )


def planted_poses(experiment: Experiment, seed: Seed) -> torch.Tensor:
    """Half the units in a standard pose, and the others as stored."""
    rows, units = experiment.rows, experiment.units
    poses = rows.aligning_poses(seed / "frames").clone()
    untouched = shuffled_ranks(units, seed / "dose") >= _PLANTED_SHARE * (units.max() + 1)
    poses[torch.as_tensor(untouched, device=rows.device)] = rows.group.identity(rows.device)
    return poses


def _detectable(experiment: Experiment, planted: Measurement) -> float:
    """The best possible m of the smallest such planting that would be found four times in five.

    The evidence is taken to grow in step with the planted share.
    """
    scores = means_by(expit(planted.logits.astype(float)), experiment.units[planted.index])
    gains = scores[:, 0] - scores[:, 1:].mean(1)
    z = gains.mean() / (gains.std() + 1e-12) * np.sqrt(len(gains))
    needed = ndtri(1 - ALPHA / 2) + ndtri(_POWER)
    dose = min(1.0, _PLANTED_SHARE * needed / max(z, 1e-9))
    return float(0.5 + dose * (experiment.rows.ceiling - 0.5))
