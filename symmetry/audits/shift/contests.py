"""How often a scorer that learned the poses of one set prefers a row's stored pose to a rival."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ...groups.base import Group, MatrixGroup
from ...learning.progress import Progress, share
from ...learning.scoring import Discrimination, Scorer
from ...learning.training import fit
from ...stats.ids import Ids, numbered
from ...stats.seeds import Seed
from ...stats.splits import make_splits, spread_over_units
from ..measures.accuracy import Experiment
from ..odd.turns import usual_turns

_DRAWS = 8
# Every loss is measured against the held-out rows, so they get more than the usual fifth.
_HELD_OUT = 1 / 3
# Of each set. The share of wins is then known to 0.04.
_MOST_SCORED = 600
# The symmetries of a cube. Each rival costs a pass over the rows, and a share of the level.
_MOST_TURNS = 48


@dataclass(frozen=True)
class Contests:
    """leads: (rows, rivals) for the rows `index`, from 1 where the stored pose wins to -1.

    Rival 0 is a random pose, and the others follow the `rival_turns`. `standings` are (rows,) leads
    over the held-out rows of the jury's own set, as stored.
    """

    index: Ids
    leads: NDArray[np.float64]
    standings: NDArray[np.float64]
    cross_fitted: bool


@dataclass(frozen=True)
class Jury:
    """The scorers that learned from the rows `taught`, each with the rows that it may judge."""

    experiment: Experiment
    taught: NDArray[np.bool_]
    scorers: list[tuple[Scorer, Ids]]

    @classmethod
    def trained(
        cls,
        experiment: Experiment,
        taught: NDArray[np.bool_],
        seed: Seed,
        progress: Progress,
        poses: Tensor | None = None,
        most_folds: int | None = None,
    ) -> "Jury":
        """`poses` replace the stored poses."""
        rows, units = experiment.rows, experiment.units
        problem = Discrimination(experiment.learner, rows.group, poses)
        own, others = np.flatnonzero(taught), np.flatnonzero(~taught)
        splits = make_splits(numbered(units[own]), seed / "split", _HELD_OUT)[:most_folds]
        scorers = []
        is_new = ~np.isin(units[others], units[own])
        for number, split in enumerate(splits):
            train, check = (
                torch.as_tensor(own[part], device=rows.device)
                for part in (split.train, split.check)
            )
            step = share(progress, number, len(splits))
            # A copy of a training row is judged only where that row is held out.
            is_met = np.isin(units[others], units[own[split.test]])
            is_met |= is_new & (units[others] % len(splits) == number)
            judged = [
                part[spread_over_units(units[part], _MOST_SCORED // len(splits), seed / "judged")]
                for part in (own[split.test], others[is_met])
                if len(part)
            ]
            scorer = fit(problem, train, check, seed / number, step)
            scorers.append((scorer, np.concatenate(judged)))
        return cls(experiment, taught, scorers)

    def contests(self, turns: Tensor, seed: Seed, poses: Tensor | None = None) -> Contests:
        """`poses` replace the stored poses."""
        rows, units = self.experiment.rows, self.experiment.units
        problem = Discrimination(self.experiment.learner, rows.group, poses)
        is_whole, tables = rows.group.whole(rows.device) is not None, []
        standings = []
        # The rows of one unit share their draws, as they share their pose.
        drawn = rows.group.drawn_orbits(int(units.max()) + 1, _DRAWS, seed.on(rows.device))[:, 1:]
        for scorer, judged in self.scorers:
            index, ids = (torch.as_tensor(it, device=rows.device) for it in (judged, units[judged]))
            elements = turns.expand(len(index), *turns.shape)
            elements = elements if is_whole else torch.cat([elements, drawn[ids]], 1)
            seen = problem.encoded(index, problem.posed(index, elements))
            tables.append(scorer.score(index, seen).cpu().numpy())
            stored = tables[-1][:, 0]
            standings.append(np.sign(stored[:, None] - stored[self.taught[judged]]).mean(1))
        logits = np.concatenate(tables)
        leads = np.sign(logits[:, :1] - logits).astype(float)
        leads[:, 0] = leads[:, 0 if is_whole else len(turns) :].mean(1)
        index_of_all = np.concatenate([judged for _, judged in self.scorers])
        standing = np.concatenate(standings).astype(float)
        return Contests(index_of_all, leads[:, : len(turns)], standing, len(self.scorers) > 1)


def rival_turns(group: Group, device: torch.device) -> Tensor:
    """The identity, and the elements by which two conventions of pose often differ."""
    if isinstance(group, MatrixGroup) and (
        group.size <= _MOST_TURNS or (group.frame and group.dimension <= 3)
    ):
        turns = usual_turns(group, device)
        if len(turns) <= _MOST_TURNS:
            return turns
    identity = group.identity(device)
    return identity[None] if identity.ndim > 1 else torch.stack([identity, identity.flip(0)])


def inverses_among(turns: Tensor) -> Ids:
    if turns.ndim < 3:  # an order that is reversed twice is as it was
        return np.arange(len(turns))
    return (turns[:, None] - turns.mT).abs().amax((2, 3)).argmin(1).cpu().numpy()
