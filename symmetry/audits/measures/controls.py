"""The power check: does the same learner find an alignment that is planted in the same rows?"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from scipy.special import expit, ndtri

from ...learning.progress import Progress, share
from ...stats.ids import means_by
from ...stats.levels import ALPHA, MODERATE, strength
from ...stats.seeds import Seed
from ...stats.splits import shuffled_ranks
from .accuracy import Attempt, Experiment, Measurement, measure_learned

# A perfect scorer then gets halfway to the ceiling, well clear of `MODERATE`.
_PLANTED_SHARE = 0.5
# The customary power at which an effect counts as detectable.
_POWER = 0.8
# Most controls pass after this share of the training, and more could not change their outcome.
_BRIEF_SHARE, _BRIEF_DRAWS = 0.25, 3
# On fewer units a full fit overfits, and a brief one would vouch for power that it lacks.
_BRIEF_FROM = 1000


def run_controls(attempts: Sequence[Attempt], progress: Progress) -> list[float | None]:
    """Per attempt, the least m that would be found, or None if the planting was missed."""
    planted = [replace(each, poses=planted_poses(each.experiment, each.seed)) for each in attempts]
    found: list[float | None] = [None] * len(planted)
    if all(each.experiment.independent >= _BRIEF_FROM for each in planted):
        found = _outcomes(list(map(_brief, planted)), share(progress, 0, 2))
    missed = [each for each, outcome in zip(planted, found, strict=True) if outcome is None]
    in_full = iter(_outcomes(missed, share(progress, 1, 2)))
    return [next(in_full) if outcome is None else outcome for outcome in found]


def _brief(attempt: Attempt) -> Attempt:
    learner = attempt.experiment.learner
    draws = min(learner.recipe.max_scored_draws, _BRIEF_DRAWS)
    recipe = replace(learner.recipe.shortened(_BRIEF_SHARE), max_scored_draws=draws)
    experiment = replace(attempt.experiment, learner=replace(learner, recipe=recipe))
    return replace(attempt, experiment=experiment)


def _outcomes(attempts: Sequence[Attempt], progress: Progress) -> list[float | None]:
    return [
        _detectable(attempt.experiment, found)
        if found.p_value <= ALPHA and strength(found.m, attempt.experiment.rows.ceiling) >= MODERATE
        else None
        for attempt, found in zip(attempts, measure_learned(attempts, progress), strict=True)
    ]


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
