"""How likely a row is to be a stray, given its held-out logits.

A scorer's mistakes grow rare as it grows sure, and strays do not. So one fit to all rows tells the
two apart without a label: a curve for the mistakes, and a share of strays beneath it.
"""

from dataclasses import dataclass
from operator import itemgetter
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit, log_expit, softmax

Floats = NDArray[np.float64]

# From a scorer that is eight times too sure of itself to one that is three times too shy.
_SLOPES = np.geomspace(1 / 8, 3, 9)
_BETWEEN = np.geomspace(3 / 4, 4 / 3, 13)
# Of the slope's logarithm, beforehand. If a scorer is equally sure of all rows, they cannot tell
# its mistakes from strays, and it is taken at its word.
_SLOPE_SPREAD = 0.5
_ROUNDS = 100
# Where the fits start, and the share of strays that `reach` assumes.
_FEW = 0.02
# Of the rows that need no turn. More than these, all turned alike, are a second common pose.
_COMMON = 1 / 6
_TINY = 1e-300


@dataclass(frozen=True)
class UsualStrays:
    """The `shares` of the rows that each usual turn brings in line, the identity first.

    Times the `slope`, a row's logits are the log-probabilities that each turn does.
    """

    slope: float
    shares: Floats

    @classmethod
    def fitted(cls, logits: Floats, weights: Floats) -> Self:
        """The likeliest fit: EM for the shares, on a grid of slopes and then a finer one."""
        others = logits.shape[1] - 1

        def fit(slope: float) -> tuple[float, Self]:
            chances = softmax(slope * logits, 1) + _TINY
            shares = np.append(1 - _FEW, np.full(others, _FEW / others))
            for _ in range(_ROUNDS):
                shares = shares * ((weights / (chances @ shares)) @ chances) / weights.sum()
            prior = -0.5 * (np.log(slope) / _SLOPE_SPREAD) ** 2
            return weights @ np.log(chances @ shares) + prior, cls(slope, shares)

        rough: UsualStrays = max(map(fit, _SLOPES), key=itemgetter(0))[1]
        return max(map(fit, rough.slope * _BETWEEN), key=itemgetter(0))[1]

    @property
    def is_common(self) -> NDArray[np.bool_]:
        """Per turn, whether so many rows differ by it that they are no strays, as with a mirror."""
        return self.shares >= _COMMON * self.shares[0]

    def in_line(self, logits: Floats) -> Floats:
        """Per row, the probability that it needs no turn."""
        return softmax(self.slope * logits + np.log(self.shares + _TINY), 1) @ self.is_common

    def best(self, logits: Floats) -> NDArray[np.int64]:
        """Per row, its likeliest turn. One that no other row needs is not ruled out."""
        shares = self.shares[1:] + self.shares[1:].mean()
        return 1 + (self.slope * logits[:, 1:] + np.log(shares + _TINY)).argmax(1)

    def reach(self, logits: Floats, weights: Floats) -> float:
        """The share of the other turns of these rows that would make a stray likelier than not."""
        if not (others := len(self.shares) - self.is_common.sum()):
            return 0.0
        gaps = np.sort(logits.max(1, keepdims=True) - logits, 1)[:, -others:]
        noticed = self.slope * gaps > np.log(others * (1 - _FEW) / _FEW)
        return float(np.average(noticed.mean(1), weights=weights))


@dataclass(frozen=True)
class SlantedStrays:
    """Rows at any angle, which no usual turn brings in line.

    At a row's highest logit, stored rows are some times as dense as rows in random poses. That
    ratio is the share of strays, plus a logistic curve for the others. It levels off at exp(`top`),
    since a random pose can be in line by chance.
    """

    log_share: float
    slope: float
    offset: float
    top: float

    @classmethod
    def fitted(cls, stored: Floats, drawn: Floats) -> Self:
        """From the highest logits of rows as they are `stored`, and of some in a `drawn` pose."""

        def loss(values: Floats) -> float:
            fit = cls(*values)
            as_stored, as_drawn = (
                np.logaddexp(fit.log_share, fit._curve(x)) for x in (stored, drawn)
            )
            return -log_expit(as_stored).mean() - log_expit(-as_drawn).mean()

        # Training aims at a slope of 1. A gentler one would pass off the strays as a tail.
        bounds = [(-20, 0), (1, _SLOPES[-1]), (None, None), (0, 20)]
        return cls(*minimize(loss, [np.log(_FEW), 2, 0, 4], bounds=bounds).x)

    def _curve(self, highest: Floats) -> Floats:
        return self.top + log_expit(self.slope * highest + self.offset - self.top)

    def chance(self, highest: Floats) -> Floats:
        return expit(self.log_share - self._curve(highest))

    def reach(self, drawn: Floats) -> float:
        """The share of these random poses that would make a stray likelier than not."""
        return float((self._curve(drawn) < np.log(_FEW)).mean())
