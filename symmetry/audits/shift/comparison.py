"""The shift test from its rows to its verdict. Failed training must never read as `same`."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from ...kinds.preparing import check_options
from ...learning.progress import Progress, share, silent
from ...options import Options
from ...sample import Sample
from ...stats.levels import ALPHA, MIN_UNITS_FOR_ABSENCE
from ...stats.seeds import Seed
from ...stats.splits import shuffled_ranks
from ..measures.controls import planted_poses
from ..measures.moments import moment_p_value
from .contents import contents_apart
from .contests import Jury, inverses_among, rival_turns
from .evidence import RANDOM, Evidence
from .results import Rival, ShiftResult, ShiftVerdict
from .sets import TwoSets
from .weighing import NEGLIGIBLE, Weighing

# How far the planted shift goes beyond the loss that is allowed, as a share of the rows.
_PLANTED_SHARE = 0.5


class _Comparison:
    def __init__(self, sets: TwoSets, seed: Seed, progress: Progress) -> None:
        self.sets, self.seed, self.progress = sets, seed, progress
        self.rows = sets.experiment.rows
        self.turns = rival_turns(self.rows.group, self.rows.device)
        self.jury = Jury.trained(sets.experiment, sets.is_train, seed, share(progress, 0, 3))
        step = share(progress, 1, 3)
        second = Jury.trained(sets.experiment, ~sets.is_train, seed / "other", step, most_folds=1)
        forward, backward = self._evidence(self.jury), self._evidence(second)
        contents = contents_apart(sets.experiment, sets.is_train, seed / "contents")
        self.weighing = Weighing(forward, backward, contents, sets.poses)

    def _evidence(self, jury: Jury, poses: Tensor | None = None) -> Evidence:
        # The random rival alone decides on a planted shift.
        is_small = self.rows.group.whole(self.rows.device) is not None
        turns = self.turns if poses is None or is_small else self.turns[:1]
        contests = jury.contests(turns, self.seed / "rivals", poses)
        return Evidence(contests, jury.taught, self.sets.groupings, inverses_among(turns))

    def obstacle(self) -> str | None:
        """Why the poses cannot be called the same, although no shift was found."""
        sets, evidence = self.sets, self.weighing.evidence
        if sets.units < MIN_UNITS_FOR_ABSENCE:
            return f"{sets.units} independent units are too few to bound a shift"
        if self.rows.blurred:
            return "the coordinates are rounded too coarsely to bound a shift"
        if self.weighing.is_doubtful:
            cause = "other contents" if self.weighing.contents > NEGLIGIBLE else "chance"
            return f"the training poses fit less well in some respect, but {cause} may be why"
        if RANDOM not in evidence.rivals and self._is_uneven():
            return "the training poses are uneven, but the scorer learned too little of them"
        if not self._finds_planted_shift():
            return "the test missed a shift that was planted in these rows, so they are too few"
        return None

    def _is_uneven(self) -> bool:
        units, train = self.sets.experiment.units, np.flatnonzero(self.sets.is_train)
        return moment_p_value(self.rows, units, self.seed / "moments", train) <= ALPHA

    def _finds_planted_shift(self) -> bool:
        """Other rows in random poses; and half the training rows aligned, if none are."""
        experiment, is_train, seed = self.sets.experiment, self.sets.is_train, self.seed / "planted"
        group, units, device = self.rows.group, experiment.units, self.rows.device
        poses = group.draw(int(units.max()) + 1, seed.on(device))[
            torch.as_tensor(units, device=device)
        ]
        if RANDOM in self.weighing.evidence.rivals:
            jury, allowed = self.jury, self.weighing.allowed_to_random_poses
            ranks = shuffled_ranks(units, seed / "dose") / (units.max() + 1)
            kept = torch.as_tensor(is_train | (ranks >= allowed + _PLANTED_SHARE), device=device)
            poses[kept] = group.identity(device)
        else:
            kept, allowed = torch.as_tensor(is_train, device=device), NEGLIGIBLE
            poses[kept] = planted_poses(experiment, seed)[kept]
            jury = Jury.trained(experiment, is_train, seed, share(self.progress, 2, 3), poses)
        planted = self._evidence(jury, poses)
        return RANDOM in planted.rivals and planted.p_value(RANDOM, allowed) <= ALPHA


def run_shift(
    train: Sample, other: Sample, options: Options, progress: Progress = silent
) -> ShiftResult:
    options = check_options(train, options)
    train, other = (replace(each, labels=(), sources=None) for each in (train, other))
    sets = TwoSets.of(train, other, options)
    comparison = _Comparison(sets, Seed(options.seed) / "shift", progress)
    weighing, evidence = comparison.weighing, comparison.weighing.evidence
    p_value = min(*weighing.p_values, weighing.p_value_among_peers())
    reason = None if p_value <= ALPHA else comparison.obstacle()
    verdict = ShiftVerdict.INCONCLUSIVE if reason else ShiftVerdict.SAME
    verdict = ShiftVerdict.SHIFTED if p_value <= ALPHA else verdict
    shown, turn = weighing.shown, comparison.turns[weighing.shown]
    rival = Rival.RANDOM if shown == RANDOM else Rival.TURN if turn.ndim > 1 else Rival.REVERSED
    if p_value <= ALPHA and not weighing.found:
        evidence, rival = evidence.among_peers, Rival.PEER
    progress(1)
    return ShiftResult(
        *evidence.gap(shown),
        p_value=p_value,
        verdict=verdict,
        reason=reason,
        rival=rival,
        train_wins=float(1 + evidence.own[:, shown].mean()) / 2,
        other_wins=float(1 + evidence.other[:, shown].mean()) / 2,
        turn=(turn + 0.0).tolist() if rival == Rival.TURN else None,
        covered=verdict == ShiftVerdict.SAME and weighing.is_narrower,
        contents=weighing.contents,
        rows=int((~sets.is_train).sum()),
    )
