"""Predicting from a whole posed row: ridge regressions, each on what the last one missed."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import one_hot, pad

from ..kinds.whole_rows import WholeRows

FOLDS = 4
# For columns of spread 1, per row. The search ends where so many in a row have gained nothing.
_PENALTIES, _PATIENCE = (10.0, 2.0, 0.4, 0.05, 3e-3, 1e-4), 3
_KNOTS = 16
_VALUES_AT_ONCE = {"cpu": 2**17, "cuda": 2**26}


def ranks_among(values: Tensor, known: Tensor) -> Tensor:
    """(..., n) values as their ranks, from 0 to 1, in each column of the (rows, n) `known`."""
    columns, flat = known.T.sort().values.contiguous(), values.flatten(0, -2).T.contiguous()
    # Equal values share the middle of their ranks.
    steps, rises = torch.arange(1, len(known), device=known.device), columns.diff() != 0
    starts = pad((steps * rises).cummax(1).values, (1, 0))
    ends = steps.where(rises, len(known)).flip(1).cummin(1).values.flip(1)
    middles = starts + pad(ends, (0, 1), value=len(known))
    ranks, at_once = middles / (2 * len(known)), _VALUES_AT_ONCE[known.device.type]
    pieces = (part.split(max(1, at_once // flat.shape[1])) for part in (ranks, columns, flat))
    found = [rank.gather(1, _places(*pair)) for rank, *pair in zip(*pieces, strict=True)]
    return torch.cat(found).T.reshape(values.shape)


def _places(columns: Tensor, values: Tensor) -> Tensor:
    """As `searchsorted`, short of the end. With no branch to guess, a CPU is four times as fast."""
    places, count = torch.zeros_like(values, dtype=torch.long), columns.shape[1]
    while half := count // 2:
        places.add_(columns[:, half - 1 :].gather(1, places) < values, alpha=half)
        count -= half
    return places


@dataclass(frozen=True)
class Lesson:
    """Learn the (rows, n) `values` of the rows `train` in one `pose`, and guess the rows `test`.

    `weights` and `folds` have one entry for each training row. A unit lies in one fold.
    """

    train: Tensor
    test: Tensor
    pose: int
    values: Tensor
    weights: Tensor
    folds: Tensor


def guess(rows: WholeRows, lesson: Lesson) -> tuple[Tensor, Tensor]:
    """(test rows, poses, n) twice: from the invariants and the best one measure, and from all.

    The poses are those from the lesson's on, so a predictor taught on turned rows meets only such.
    """
    stages = Stages(lesson, rows.measures.shape[1] - lesson.pose)

    def met(table: Tensor) -> Tensor:
        return table[:, lesson.pose :].index_select(0, lesson.test)

    def ranked(taught: Tensor, tested: Tensor) -> tuple[Tensor, Tensor]:
        ranks = ranks_among(torch.cat([taught, tested.flatten(0, 1)]), taught)
        return ranks[: len(taught)], ranks[len(taught) :].reshape(tested.shape)

    stages.add(*ranked(rows.invariants[lesson.train], rows.invariants[lesson.test, None]))
    measures = ranked(rows.measures[lesson.train, lesson.pose], met(rows.measures))
    best = stages.most_telling(measures[0])
    stages.add(*(_curve(part[..., best]) for part in measures))
    by_one_measure = stages.met
    stages.add(*measures)
    for table in rows.details:
        stages.add(table[lesson.train, lesson.pose], met(table))
    return by_one_measure, stages.met


def _curve(ranks: Tensor) -> Tensor:
    """Columns whose sums are the line and any broken line, such as a threshold."""
    knots = torch.linspace(0, 1, _KNOTS + 1, device=ranks.device)
    steps = ((ranks[..., None] - knots[:-1]) * _KNOTS).clamp(0, 1)
    return torch.cat([ranks[..., None], steps], -1)


def _solved(system: Tensor, product: Tensor) -> Tensor:
    """A ridge keeps the system regular, so no GPU is waited for to check that."""
    return torch.linalg.solve_ex(system, product).result


class Stages:
    """The guesses so far: `taught` for each training row, by the other folds, and `met`."""

    def __init__(self, lesson: Lesson, poses: int) -> None:
        self.weights = (lesson.weights / lesson.weights.sum())[:, None]
        self.values, self.folds = lesson.values, lesson.folds
        self.members = [(self.folds == fold).nonzero()[:, 0] for fold in range(FOLDS)]
        mean = (self.weights * self.values).sum(0)
        self.taught, self.met = (
            mean.expand_as(self.values),
            mean.expand(len(lesson.test), poses, -1),
        )

    def _scale(self, taught: Tensor) -> tuple[Tensor, Tensor]:
        mean = self.weights[:, 0] @ taught
        spread = (self.weights[:, 0] @ (taught - mean).square_()).sqrt()
        # All that varies in a column below this is float32's rounding.
        return mean, spread.where(spread > 1e-5 * (mean.abs() + spread.max()), torch.inf)

    def _standardized(self, taught: Tensor) -> Tensor:
        mean, spread = self._scale(taught)
        return (taught - mean) / spread

    def most_telling(self, columns: Tensor) -> Tensor:
        """The column that explains most of what is still missed, beside the guesses so far."""
        known = self._standardized(self.taught).double()
        columns = self._standardized(columns).double()
        weighted = (self.weights * known).T
        ridge = _PENALTIES[-1] * torch.eye(len(weighted), device=known.device)
        news = columns - known @ _solved(weighted @ known + ridge, weighted @ columns)
        shared = news.T @ (self.weights * (self.values - self.taught)).double()
        return (shared.square().sum(1) / ((self.weights * news.square()).sum(0) + 1e-4)).argmax()

    def add(self, taught: Tensor, met: Tensor) -> None:
        """Mend the guesses from a table of the training and test rows, if the folds gain by it."""
        # The guesses are columns too, so that a better table can replace them.
        mean, spread = self._scale(taught := torch.cat([taught, self.taught], 1))
        taught = taught.sub_(mean).div_(spread)
        missed, weighted = self.values - self.taught, self.weights * taught
        grams = torch.stack([weighted[rows].T @ taught[rows] for rows in self.members]).double()
        products = torch.stack([weighted[rows].T @ missed[rows] for rows in self.members]).double()
        gram, product = grams.sum(0), products.sum(0)
        eye = torch.eye(len(gram), device=gram.device)
        gain, chosen, misses = 0.0, None, 0
        for penalty in _PENALTIES:
            fits = _solved(gram - grams + penalty * eye, product - products)
            gained = float((fits * (2 * products - grams @ fits)).sum())
            if gained > gain:
                gain, chosen, misses = gained, (penalty, fits.float()), 0
            elif (misses := misses + 1) == _PATIENCE:
                break
        if chosen is None:
            return
        by_fold = torch.einsum("rf,kfn->rkn", taught, chosen[1])
        self.taught = self.taught + (by_fold * one_hot(self.folds, FOLDS)[..., None]).sum(1)
        fit = _solved(gram + chosen[0] * eye, product).float()
        # A row far beyond all that was taught, as with a rare element, would get a wild guess.
        low, high = taught.amin(0) - 1, taught.amax(0) + 1

        def mended(table: Tensor, guesses: Tensor) -> Tensor:
            columns = torch.cat([table.expand(*guesses.shape[:2], -1), guesses], 2)
            return guesses + columns.sub_(mean).div_(spread).clamp_(low, high) @ fit

        rows = max(1, _VALUES_AT_ONCE[fit.device.type] // (self.met.shape[1] * len(fit)))
        self.met = torch.cat(list(map(mended, met.split(rows), self.met.split(rows))))
