"""Measuring t: how much better a label is predicted from the pose as stored than from any pose."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import pad

from ...learning.regression import QUARTERS, cross_fit, predict
from ...learning.targets import LabelTarget
from ...stats.ids import Ids
from ...stats.intervals import margin
from ...stats.levels import INFORMATIVE_T, TASK_ALPHA, corrected
from ...stats.pvalues import sum_p_value
from ...stats.seeds import Seed
from ...stats.splits import shuffled_ranks

# A wider interval says no more, and its ends could overflow.
_LARGEST_LOG_MARGIN = 10.0


@dataclass(frozen=True)
class Ratio:
    t: float
    low: float
    high: float
    loss: float
    loss_rot: float
    p_value: float = 1.0


def informative(ratio: Ratio | None) -> bool:
    return ratio is not None and ratio.p_value <= TASK_ALPHA and ratio.t >= INFORMATIVE_T


def measure_ratio(
    views: Iterable[Tensor],
    elements: Tensor,
    target: LabelTarget,
    groupings: list[Ids],
    seed: Seed,
    least_t: float = 0.0,
) -> Ratio | None:
    """Average over `views`, each (rows, poses, features) under `elements`, the stored pose first.

    The first grouping is the units. None means that a score is zero, so there is no ratio.
    The p-value takes time, and is left at 1 below the `least_t` that matters.
    """
    units = groupings[0]
    halves = shuffled_ranks(units, seed) % QUARTERS
    quarters = torch.as_tensor(halves, device=elements.device)
    truth = target.posed(elements)
    stored_tables, rotated_scores = [], []
    for view in views:
        features = pad(view, (0, 1), value=1.0)
        stored, rotated = (
            cross_fit(features[:, pose], truth[:, pose], target.weights, quarters)
            for pose in (0, 1)
        )
        stored_tables.append(target.scores(predict(features, stored, quarters), truth))
        guesses = predict(features[:, 1:], rotated, quarters)
        rotated_scores.append(target.scores(guesses, truth[:, 1:]).mean(1))
    tables = torch.stack(stored_tables).cpu().numpy().astype(float)
    as_rotated = torch.stack(rotated_scores).cpu().numpy().astype(float)
    ratio = ratio_of(tables[..., 0], as_rotated, target, groupings)
    if ratio is None or ratio.t < least_t:
        return ratio
    return replace(ratio, p_value=exact_p_value(target.sign * tables.mean(0), units, halves < 2))


def exact_p_value(merits: NDArray[np.floating], units: Ids, half: NDArray[np.bool_]) -> float:
    """From (rows, poses) merits, the stored pose first. Each half was scored by the other's fit."""
    p_values = [sum_p_value(merits[rows], units[rows]) for rows in (half, ~half)]
    return corrected(min(p_values), 0.5)


def ratio_of(
    as_stored: NDArray[np.floating],
    as_rotated: NDArray[np.floating],
    target: LabelTarget,
    groupings: list[Ids],
) -> Ratio | None:
    """t and its interval, from (views, rows) scores."""
    loss, loss_rot = float(as_stored.mean()), float(as_rotated.mean())
    if not (loss > 0 and loss_rot > 0):
        return None
    influence = as_stored / loss - as_rotated / loss_rot
    views = len(influence)
    between_views = influence.mean(1).var(ddof=1) / views if views > 1 else 0.0
    half_width = margin(
        influence.mean(0), groupings, cross_fitted=True, extra_variance=float(between_views)
    )
    t, factor = (loss / loss_rot) ** target.sign, math.exp(min(half_width, _LARGEST_LOG_MARGIN))
    return Ratio(t, t / factor, t * factor, loss * target.scale, loss_rot * target.scale)
