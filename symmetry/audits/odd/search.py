"""Which rows are listed as odd, and with which turn."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import torch
from torch import Tensor

from ...groups.base import MatrixGroup
from ...kinds.figures import Example
from ...learning.learner import Learner
from ...learning.progress import Progress, silent
from ...options import Options
from ...sample import Sample
from ...stats.seeds import Seed
from ..global_ import global_experiment
from .folds import FIRST_LOT, CrossFitting, ScoredFold, as_floats, logits_of
from .mixture import Floats, SlantedStrays, UsualStrays
from .results import OddRow, OddRows
from .turns import best_turns, usual_turns

SHOWN = 8
# A row is listed if it is likelier a stray than not. Its score lets a reader ask for more.
LIKELY = 0.5
# With fewer, a scorer's own mistakes are too few to be measured, and one would pass for a stray.
_MIN_UNITS = 50
# Where fewer of a row's turns would be noticed, the poses lean one way but are not shared, or the
# scorer is too weak. Its surest mistakes then outnumber the strays, as they did in photos at 0.5.
_LEAST_REACH = 0.6
# Likewise for slants. Where the pose is broad, as in handwriting, its own tail passes for them.
_LEAST_SLANT_REACH = 0.25
_MOST = 0.5
# Times the steps that a recipe gives to the smallest set, which follow the effort.
_MOST_STEPS = 3
# Below this chance of a slant, a row gets an exact quarter or half turn, which no search would hit.
_MAYBE_SLANTED = 0.2


@dataclass(frozen=True)
class _Judged:
    """Per row: the chance that it lies at a slant, and else that it needs no usual turn."""

    usual: UsualStrays
    slanted: SlantedStrays | None
    is_slanted: Floats
    in_line: Floats
    has_common_pose: bool


def find_odd_rows(
    sample: Sample, options: Options, row_numbers: Sequence[int], progress: Progress = silent
) -> OddRows:
    """For rows with a strong bias. `row_numbers` gives each row its number in the dataset."""
    experiment = global_experiment(sample, options)
    rows, units, seed = experiment.rows, experiment.units, Seed(options.seed) / "odd"
    if not isinstance(group := rows.group, MatrixGroup) or units.max() + 1 < _MIN_UNITS:
        return OddRows()
    learner = rows.pose_learner(options.effort) or _shortened(experiment.learner)
    fitting = CrossFitting(learner, group, usual_turns(group, rows.device), units, seed)
    folds: list[ScoredFold] = []
    for fold in fitting.folds(progress):
        folds.append(fold)
        # Judged after each lot, to spare the others.
        judged, scored = _judged(folds), sum(len(each.index) for each in folds)
        if not judged.has_common_pose and scored >= FIRST_LOT:
            break
    progress(1)
    if not judged.has_common_pose:
        return OddRows()

    chances, turns = _chances_and_turns(fitting, folds, judged)
    index = np.concatenate([fold.index for fold in folds]).tolist()
    logits = np.concatenate([fold.logits for fold in folds])
    places = [place for place in np.lexsort((logits[:, 0], -chances)) if chances[place] >= LIKELY]
    matrices = as_floats(turns).round(6) + 0.0
    listed = [
        OddRow(row_numbers[index[place]], round(float(chances[place]), 4), matrices[place].tolist())
        for place in places
    ]
    shown = [
        Example(odd.row, odd.score, **rows.example(sample.data, index[place], seed / odd.row))
        for odd, place in zip(listed[:SHOWN], places, strict=False)
    ]
    return OddRows(listed, shown)


def _shortened(learner: Learner) -> Learner:
    """So that on many rows all folds together cost less than the global test."""
    most = min(learner.recipe.max_steps, _MOST_STEPS * learner.recipe.min_steps)
    return replace(learner, recipe=replace(learner.recipe, max_steps=most))


def _judged(folds: list[ScoredFold]) -> _Judged:
    logits = np.concatenate([fold.logits for fold in folds])
    drawn = np.concatenate([fold.drawn for fold in folds])
    slanted, is_slanted = None, np.zeros(len(logits))
    if len(drawn):
        slanted = SlantedStrays.fitted(logits.max(1), drawn.max(1))
        if slanted.reach(drawn.max(1)) >= _LEAST_SLANT_REACH:
            is_slanted = slanted.chance(logits.max(1))
        else:
            slanted = None
    weights = 1 - is_slanted + 1e-9
    usual = UsualStrays.fitted(logits, weights)
    in_line = usual.in_line(logits)
    is_common = usual.reach(logits, weights) >= _LEAST_REACH and (weights * in_line).mean() > _MOST
    return _Judged(usual, slanted, is_slanted, in_line, is_common)


def _chances_and_turns(
    fitting: CrossFitting, folds: list[ScoredFold], judged: _Judged
) -> tuple[Floats, Tensor]:
    """Per row, in the order of the folds: the probability that it is odd, and its turn."""
    usual, logits = fitting.usual, np.concatenate([fold.logits for fold in folds])
    turns = usual[torch.as_tensor(judged.usual.best(logits), device=usual.device)]
    chances = 1 - (1 - judged.is_slanted) * judged.in_line
    searched = chances >= LIKELY
    if judged.slanted is not None:
        searched &= judged.is_slanted >= _MAYBE_SLANTED
    if fitting.group.members is not None or not searched.any():
        return chances, turns

    guide, generator = fitting.guide(), (fitting.seed / "search").on(usual.device)
    start = 0
    for fold in folds:
        places = start + np.flatnonzero(searched[start : start + len(fold.index)])
        index, start = fold.index[places - start], start + len(fold.index)
        if len(index):
            rough, fine = (partial(logits_of, scorer, index) for scorer in (guide, fold.scorer))
            highest, found = best_turns(rough, fine, fitting.group, usual, len(index), generator)
            turns[torch.as_tensor(places, device=usual.device)] = found
            # A row that fits in no pose has an unusual shape, and not an unusual pose.
            if judged.slanted is not None:
                chances[places] *= 1 - judged.slanted.chance(as_floats(highest))
    return chances, turns
