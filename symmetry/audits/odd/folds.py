"""Scoring every row under the usual turns, by a scorer that did not train on its unit."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from ...groups.base import MatrixGroup
from ...learning.cores import on_cores
from ...learning.learner import Learner
from ...learning.progress import Progress, share, silent
from ...learning.scoring import Discrimination, Scorer
from ...learning.training import fit
from ...stats.ids import Ids, numbered
from ...stats.seeds import Seed
from ...stats.splits import shuffled_ranks
from .mixture import Floats
from .turns import contrasted_turns, nudges

# From here on, half of the rows teach a scorer nearly all that two thirds would, at half the cost.
_HALVE_FROM = 6000
_CHECK_SHARE, _MIN_CHECK_UNITS = 0.05, 10
# Enough rows to give up on: chance then moves a share by about 0.03.
FIRST_LOT = 1000
# Rows per fold that show what a random pose scores. More would hardly move the fitted curve.
_DRAWN_ROWS = 200
# The share of strays that training allows for. Twice as many still do little harm.
_FLOOR = math.log(0.15)
# In radians, about: half the gap between the starts of a search.
_GUIDE_TILT = 0.15


class _Tolerant(nn.Module):
    """No logit falls below a floor, so the odd rows that it trains on teach it nothing."""

    def __init__(self, network: nn.Module, over_orbit: bool) -> None:
        super().__init__()
        self.network, self.over_orbit = network, over_orbit

    def forward(self, *batch: Tensor) -> Tensor:
        logits = self.network(*batch)
        if self.over_orbit:
            logits = logits.log_softmax(1) + math.log(logits.shape[1])
        return nn.functional.softplus(logits - _FLOOR) + _FLOOR


@dataclass(frozen=True)
class ScoredFold:
    """The (rows, turns) `logits` of the rows `index`, and those of some in a `drawn` pose."""

    scorer: Scorer
    index: Ids
    logits: Floats
    drawn: Floats


def logits_of(scorer: Scorer, index: Ids, turns: Tensor) -> Tensor:
    rows = torch.as_tensor(index, device=scorer.device)
    return scorer.score(rows, scorer.problem.encoded(rows, turns))


@dataclass(frozen=True)
class CrossFitting:
    """How to train a scorer on any part of the rows. `usual` are the turns that it must tell."""

    learner: Learner
    group: MatrixGroup
    usual: Tensor
    units: Ids
    seed: Seed

    def scorer(
        self,
        unseen: NDArray[np.bool_],
        name: object,
        progress: Progress,
        poses: Tensor | None = None,
    ) -> Scorer:
        device, group = self.usual.device, self.group
        over_orbit = group.whole(device) is not None
        learner = replace(self.learner, build=lambda: _Tolerant(self.learner.build(), over_orbit))
        seen = np.flatnonzero(~np.isin(self.units, self.units[unseen]))
        ranks = shuffled_ranks(numbered(self.units[seen]), self.seed / name / "check")
        checking = ranks < max(_CHECK_SHARE * ranks.max(), _MIN_CHECK_UNITS)
        train, check = (torch.as_tensor(seen[it], device=device) for it in (~checking, checking))
        problem = Discrimination(learner, contrasted_turns(group, self.usual), poses)
        scorer = fit(problem, train, check, self.seed / name, progress)
        assert isinstance(scorer.network, _Tolerant)
        scorer.network = scorer.network.network
        return scorer

    def guide(self) -> Scorer:
        """It learns from rows that were all tilted a little, so its logit rises from afar."""
        generator = (self.seed / "tilts").on(self.usual.device)
        tilts = nudges(self.group, len(self.units), _GUIDE_TILT, generator)
        return self.scorer(np.zeros(len(self.units), bool), "guide", silent, tilts)

    def folds(self, progress: Progress) -> Iterator[ScoredFold]:
        """Each fold in two lots, since the first may show that there is no common pose."""
        count = 2 if len(self.units) >= _HALVE_FROM else 3
        folds = shuffled_ranks(self.units, self.seed / "split") % count

        # Any more at once would be trained in vain, and no sooner.
        at_once = torch.get_num_threads() if self.usual.device.type == "cpu" else 1
        for start in range(0, count, at_once):
            numbers = range(count)[start : start + at_once]
            jobs = [partial(self.scorer, folds == number, number) for number in numbers]
            step = share(progress, start // at_once, math.ceil(count / at_once))
            scorers = on_cores(jobs, self.usual.device, step, self.group)
            for number, scorer in zip(numbers, scorers, strict=True):
                seed = self.seed / number / "drawn"
                index = seed.numpy().permutation(np.flatnonzero(folds == number))
                yield self._scored(scorer, index[:FIRST_LOT], index[:_DRAWN_ROWS], seed)
                if len(index) > FIRST_LOT:
                    yield self._scored(scorer, index[FIRST_LOT:], index[:0], seed)

    def _scored(self, scorer: Scorer, index: Ids, some: Ids, seed: Seed) -> ScoredFold:
        logits = logits_of(scorer, index, self.usual.expand(len(index), *self.usual.shape))
        drawn = logits[:0]
        if self.group.members is None and len(some):
            poses = self.group.draw(len(some), seed.on(self.usual.device))
            drawn = logits_of(scorer, some, self.usual @ poses[:, None])
        return ScoredFold(scorer, index, as_floats(logits), as_floats(drawn))


def as_floats(values: Tensor) -> Floats:
    return values.cpu().numpy().astype(float)
