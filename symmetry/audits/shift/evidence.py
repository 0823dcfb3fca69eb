"""From contests to evidence that one set lies outside the poses which a jury learned."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtr, stdtrit

from ...stats.ids import Ids
from ...stats.intervals import LEVEL, standard_errors
from ...stats.levels import ALPHA, corrected
from ...stats.pvalues import SMALLEST_P
from .contests import Contests

RANDOM = 0
# A rival that the stored pose beats less clearly, in under 57% of the rows, is a training pose too.
_LEAST_LEAD = 0.15

Values = NDArray[np.float64]


@dataclass(frozen=True)
class Evidence:
    """`is_own` marks the rows of the set that taught the jury, and `groupings` hold for all rows.

    Against each rival, `losses` go from 0, if the other set does as well as the jury's own, to 1,
    if it is all in random poses, or all turned so that this rival undoes it.
    """

    contests: Contests
    is_own: NDArray[np.bool_]
    groupings: list[Ids]
    inverses: Ids

    @cached_property
    def _sides(self) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        own = self.is_own[self.contests.index]
        return own, ~own

    @cached_property
    def own(self) -> Values:
        return self.contests.leads[self._sides[0]]

    @cached_property
    def other(self) -> Values:
        return self.contests.leads[self._sides[1]]

    @cached_property
    def spans(self) -> Values:
        """Per own row, what a whole shift takes. A turn gives its lead to the rival."""
        spans = self.own + self.own[:, self.inverses]
        spans[:, RANDOM] = self.own[:, RANDOM]
        return spans

    @cached_property
    def losses(self) -> Values:
        spans = np.maximum(self.spans.mean(0), self._least_spans)
        return (self.own.mean(0) - self.other.mean(0)) / spans

    @property
    def _least_spans(self) -> Values:
        return _LEAST_LEAD * np.where(np.arange(len(self.inverses)) == RANDOM, 1, 2)

    @cached_property
    def rivals(self) -> list[int]:
        """Those that the jury's own rows clearly beat."""
        return [
            rival
            for rival, spans in enumerate(self.spans.T)
            if spans.mean() >= self._least_spans[rival]
            and self._p_value(spans, None, rival) <= ALPHA
        ]

    @cached_property
    def among_peers(self) -> "Evidence":
        """With the own rows as the only rival. Any tidy pose beats a random one, but not them."""
        contests = replace(self.contests, leads=self.contests.standings[:, None])
        return replace(self, contests=contests, inverses=self.inverses[:1])

    def p_value(self, rival: int, allowed: float) -> float:
        """Of a loss no larger than `allowed`."""
        own = self.own[:, rival] - allowed * self.spans[:, rival]
        return self._p_value(own, self.other[:, rival], rival)

    def p_value_of_gap(self, allowed: float) -> float:
        """Of a lead over the first rival that is no more than `allowed` below the own set's."""
        return self._p_value(self.own[:, 0] - allowed, self.other[:, 0], 0)

    def p_value_of_defeat(self, rival: int) -> float:
        """Of the other set doing no worse than a draw against this rival."""
        return self._p_value(None, self.other[:, rival], rival)

    def gap(self, rival: int) -> tuple[float, float, float]:
        """How much more often the stored pose wins in the own set, and its interval."""
        own, other = self.own[:, rival] / 2, self.other[:, rival] / 2
        error, freedom = self._error(own, other)
        gap, half = float(own.mean() - other.mean()), error * stdtrit(freedom, 1 - LEVEL / 2)
        return gap, max(-1.0, float(gap - half)), min(1.0, float(gap + half))

    def _p_value(self, own: Values | None, other: Values | None, rival: int) -> float:
        """The random pose has half the level, and the turns share the rest."""
        error, freedom = self._error(own, other)
        excess = (0 if own is None else own.mean()) - (0 if other is None else other.mean())
        share = 0.5 if rival == RANDOM else 0.5 / (len(self.inverses) - 1)
        return max(SMALLEST_P, corrected(float(stdtr(freedom, -excess / error)), share))

    def _error(self, own: Values | None, other: Values | None) -> tuple[float, float]:
        """The standard error of the difference of the means, and its degrees of freedom."""
        errors = []
        for values, side in zip((own, other), self._sides, strict=True):
            if values is not None:
                groupings = [ids[self.contests.index[side]] for ids in self.groupings]
                found = standard_errors(values, groupings, self.contests.cross_fitted)
                errors.append(max(found, default=(np.inf, 1.0)))
        sizes, freedoms = np.transpose(errors)
        return float(np.linalg.norm(sizes)), float(freedoms.min())
