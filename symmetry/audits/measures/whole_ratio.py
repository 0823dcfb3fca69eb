"""Measuring t for the predictor that sees the whole posed row."""

from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ...kinds.whole_rows import WholeRows
from ...learning.cores import on_cores
from ...learning.progress import Progress, silent
from ...learning.stages import FOLDS, Lesson, guess, ranks_among
from ...learning.targets import LabelTarget
from ...stats.ids import Ids, numbered
from ...stats.levels import INFORMATIVE_T
from ...stats.seeds import Seed
from ...stats.splits import shuffled_ranks
from .ratio import Ratio, exact_p_value, ratio_of

# This share of the error of guessing is added to both errors. Where the shape all but settles a
# label, the ratio of what is left would tell of rounding and not of the pose.
_NEGLIGIBLE_ERROR = 0.03
# A measure is the label if it leaves at most this share of the error of guessing, and at most
# that share of the error on turned rows.
_SETTLED, _OF_TURNED = 0.15, 0.5


@dataclass(frozen=True)
class WholeRatio:
    """`columns` has a ratio for each column of a scalar label that has several.

    The label is `measured` if one measure of the stored row, such as its height, all but gives it.
    It `coincides` with one if its ranks are that measure's, even where the shape gives them too.
    """

    ratio: Ratio
    columns: list[Ratio]
    measured: bool
    coincides: bool


class Guesses(NamedTuple):
    """(rows, poses, slots, components), each row's by predictors that the other half taught.

    They were taught on the rows as `stored`, or `turned`, which leaves out the stored pose. The
    `simple` one knows a single measure, and the `blind` one only the labels.
    """

    truth: Tensor
    stored: Tensor
    turned: Tensor
    simple: Tensor
    blind: Tensor


def measure_whole_ratio(
    rows: WholeRows, elements: Tensor, target: LabelTarget, groupings: list[Ids], seed: Seed
) -> WholeRatio | None:
    """The first grouping is the units. None means that there is no ratio."""
    units = groupings[0]
    places = shuffled_ranks(numbered(units), seed)
    if not places.any():
        return None
    half = places % 2 == 0
    guesses = _cross_fit(rows, elements, target, half, places // 2 % FOLDS)

    def ratio(columns: slice, least_t: float) -> Ratio | None:
        part = Guesses(*(table[..., columns] for table in guesses))
        stored, turned, _, blind = _scores(part, target)
        floor = 0 if target.kind == "class" else _NEGLIGIBLE_ERROR * blind.mean()
        found = ratio_of(stored[None] + floor, turned[None] + floor, target, groupings)
        if found is None or found.t < least_t:
            return found
        # Unlike an accuracy, the squared error counts how near a guess came, and so has more power.
        squares = ((part.stored - part.truth).square().sum(3) * target.weights[:, None]).sum(2)
        return replace(found, p_value=exact_p_value(-_on_host(squares), units, half))

    if (overall := ratio(slice(None), 0)) is None:
        return None
    count = target.values.shape[2] if target.kind == "scalar" else 1
    columns = [ratio(slice(at, at + 1), INFORMATIVE_T) for at in range(count if count > 1 else 0)]
    best = float(target.weights.mean()) if target.kind == "class" else 0
    _, turned, simple, blind = (abs(each.mean() - best) for each in _scores(guesses, target))
    measured = bool(simple <= min(_SETTLED * blind, _OF_TURNED * turned))
    coincides = target.kind == "scalar" and _coincides(rows, target.values[:, 0])
    return WholeRatio(overall, [each for each in columns if each], measured, coincides)


def _coincides(rows: WholeRows, labels: Tensor) -> bool:
    """If each row stands on its longest axis, no predictor can tell its height from its length."""
    truth, *tables = (
        ranks_among(table, table) - 0.5
        for table in (labels, rows.measures[:, 0], rows.measures[:, 1], rows.invariants)
    )
    negligible = _NEGLIGIBLE_ERROR * truth.abs().sum(0)
    stored, turned, invariant = (
        torch.minimum(*(torch.cdist(sign * truth.T, table.T, p=1).amin(1) for sign in (1, -1)))
        for table in tables
    )
    # A tenth of what is negligible lets a tie count, whichever side the noise favours.
    best = stored < torch.minimum(negligible, invariant + 0.1 * negligible)
    return bool((best & (turned > stored + negligible)).any())


def _cross_fit(
    rows: WholeRows, elements: Tensor, target: LabelTarget, half: NDArray[np.bool_], folds: Ids
) -> Guesses:
    """A scalar is ranked among the rows that teach, so that no wild value can drown the others."""
    first, fold_of = (torch.as_tensor(each, device=elements.device) for each in (half, folds))
    halves = [rows_of.nonzero()[:, 0] for rows_of in (first, ~first)]

    def guessed(test: Tensor, train: Tensor, _: Progress) -> list[Tensor]:
        ranked = target
        if target.kind == "scalar":
            ranked = replace(target, values=ranks_among(target.values, target.values[train, 0]))
        truth, weights = ranked.posed(elements), target.weights[train].mean(1)
        (simple, stored), (_simple, turned) = (
            guess(
                rows,
                Lesson(train, test, pose, truth[train, pose].flatten(1), weights, fold_of[train]),
            )
            for pose in (0, 1)
        )
        blind = truth[train, 0].flatten(1).mean(0).expand(len(test), 1, -1)
        tables = (stored, turned, simple[:, :1], blind)
        return [truth[test], *(table.unflatten(2, truth.shape[2:]) for table in tables)]

    jobs = [partial(guessed, test, train) for test, train in (halves, halves[::-1])]
    parts, back = on_cores(jobs, elements.device, silent), torch.cat(halves).argsort()
    return Guesses(*(torch.cat(both)[back] for both in zip(*parts, strict=True)))


def _scores(guesses: Guesses, target: LabelTarget) -> list[NDArray[np.float64]]:
    """Per row, the score of the stored, turned, simple and blind predictor in its own poses."""
    as_stored, as_turned = guesses.truth[:, :1], guesses.truth[:, 1:]
    pairs = (
        (guesses.stored[:, :1], as_stored),
        (guesses.turned, as_turned),
        (guesses.simple, as_stored),
        (guesses.blind, as_stored),
    )
    return [_on_host(target.scores(*pair).mean(1)) for pair in pairs]


def _on_host(values: Tensor) -> NDArray[np.float64]:
    return values.cpu().numpy().astype(float)
