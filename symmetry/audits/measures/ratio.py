"""Measuring t: how much better a label is predicted from the pose as stored than from any pose."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import pad

from ...learning.regression import QUARTERS, cross_fit, predict
from ...learning.targets import LabelTarget
from ...stats.ids import Ids, means_by
from ...stats.intervals import margin
from ...stats.levels import corrected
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
    p_value: float


def measure_ratio(
    views: Iterable[Tensor],
    elements: Tensor,
    target: LabelTarget,
    groupings: list[Ids],
    seed: Seed,
) -> Ratio | None:
    """Average over `views`, each (rows, poses, features) under `elements`, the stored pose first.

    The first grouping is the units. None means that a score is zero, so there is no ratio.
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
    as_stored = tables[..., 0]
    loss, loss_rot = float(as_stored.mean()), float(as_rotated.mean())
    if not (loss > 0 and loss_rot > 0):
        return None

    # Accuracy is better when higher, and an error when lower.
    sign = 1 if target.kind == "class" else -1
    p_values = [
        sum_p_value(means_by(sign * tables.mean(0)[half], units[half]))
        for half in (halves < 2, halves >= 2)
    ]
    influence = as_stored / loss - as_rotated / loss_rot
    between_views = influence.mean(1).var(ddof=1) / len(tables) if len(tables) > 1 else 0.0
    half_width = margin(
        influence.mean(0), groupings, cross_fitted=True, extra_variance=float(between_views)
    )
    t, factor = (loss / loss_rot) ** sign, math.exp(min(half_width, _LARGEST_LOG_MARGIN))
    return Ratio(t, t / factor, t * factor, loss, loss_rot, corrected(min(p_values), 0.5))
