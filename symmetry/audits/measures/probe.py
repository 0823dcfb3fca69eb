"""The views of one sample's poses, from which any label can be predicted."""

from collections.abc import Iterable, Iterator
from copy import copy
from dataclasses import replace
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from ...kinds.preparing import Prepared
from ...kinds.whole_rows import WholeRows
from ...learning.targets import LabelTarget, class_target
from ...options import Options
from ...stats.ids import Ids
from ...stats.levels import ALPHA, INFORMATIVE_T, MIN_UNITS_FOR_ABSENCE
from ...stats.seeds import Seed, normal
from ...stats.splits import spread_over_units
from .moments import moment_p_value
from .ratio import Ratio, informative, measure_ratio
from .whole_ratio import WholeRatio, measure_whole_ratio

CANONICALIZERS = 5
_DRAWS = 7
# The whole rows' tables take about 20 kB a row, and their interval is narrow long before these.
_MOST_WHOLE_ROWS = {"quick": 5_000, "standard": 10_000, "thorough": 40_000}


class PoseProbe:
    def __init__(self, prepared: Prepared, options: Options, seed: Seed) -> None:
        self.rows, self.seed = prepared.rows, seed
        self.seen = self.rows.viewed(ordered=False, stored_origin=options.origin == "stored")
        self.most_whole_rows = _MOST_WHOLE_ROWS[options.effort]
        self.units = prepared.units.ids
        self.groupings = [ids for ids in (self.units, prepared.clusters) if ids is not None]
        self.frames = [self.rows.frames(seed / number) for number in range(CANONICALIZERS)]
        self.degenerate = round(np.mean([int(frame.degenerate.sum()) for frame in self.frames]))
        self.elements = self._draws(seed / "poses")

    def split_by_row(self) -> "PoseProbe":
        """The same views, for a predictor that is scored on the very units that taught it."""
        probe = copy(self)
        probe.units = np.arange(len(self.units))
        probe.groupings = [probe.units]
        probe.elements = probe._draws(self.seed / "poses")
        vars(probe).pop("landmarks", None)
        return probe

    def _draws(self, seed: Seed) -> Tensor:
        generator = seed.on(self.rows.device)
        orbits = self.rows.group.drawn_orbits(int(self.units.max()) + 1, _DRAWS, generator)
        return orbits[torch.as_tensor(self.units, device=self.rows.device)]

    def _views(self) -> Iterator[Tensor]:
        for number, frames in enumerate(self.frames):
            waves = self.seed / number / "waves"
            yield self.rows.frame_features(frames.elements, self.elements, waves)

    @cached_property
    def landmarks(self) -> Tensor:
        return self.rows.landmarks(self.elements)

    def _ratio(
        self,
        views: Iterable[Tensor],
        elements: Tensor,
        target: LabelTarget,
        least_t: float = INFORMATIVE_T,
    ) -> Ratio | None:
        return measure_ratio(views, elements, target, self.groupings, self.seed / "split", least_t)

    def from_frames(
        self, target: LabelTarget, given: Tensor | None = None, least_t: float = INFORMATIVE_T
    ) -> Ratio | None:
        """The paper's t: from one frame at a time, and the (rows, n) `given` in every pose."""
        views = self._views()
        if given is not None:
            beside = given[:, None].expand(-1, self.elements.shape[1], -1)
            views = (torch.cat([view, beside], 2) for view in views)
        return self._ratio(views, self.elements, target, least_t)

    def from_landmarks(self, target: LabelTarget) -> Ratio | None:
        """The same ratio from axes, first bonds and the like, which one random frame can miss."""
        return self._ratio([self.landmarks], self.elements, target)

    def from_whole_rows(
        self, target: LabelTarget, given: Tensor | None = None
    ) -> WholeRatio | None:
        """The same ratio from the labelled rows themselves, with their landmarks."""
        labelled: Ids = np.flatnonzero((target.weights.sum(1) > 0).cpu().numpy())
        chosen = spread_over_units(self.units[labelled], self.most_whole_rows, self.seed / "whole")
        kept = np.sort(labelled[chosen])
        index = torch.as_tensor(kept, device=self.rows.device)
        rows = self.seen.whole_rows(index, self.elements[index], self.seed / "whole")
        known = [rows.invariants] if given is None else [rows.invariants, given[index]]
        rows = WholeRows(torch.cat(known, 1), rows.measures, [*rows.details, self.landmarks[index]])
        target = replace(target, values=target.values[index], weights=target.weights[index])
        groupings = [ids[kept] for ids in self.groupings]
        return measure_whole_ratio(
            rows, self.elements[index], target, groupings, self.seed / "split"
        )

    def poses_look_random(self) -> bool:
        """If so, a label that no turn changes is predicted equally well in every pose."""
        if self.units.max() + 1 < MIN_UNITS_FOR_ABSENCE:
            return False
        return moment_p_value(self.seen, self.units, self.seed / "moments", roughly=True) > ALPHA

    def finds_planted_label(self, labelled: Tensor) -> bool:
        """Pose the `labelled` rows at random, let the pose decide a class, and look for it."""
        # Draws alone are exchangeable too, so the first of them can play the stored pose.
        elements = self._draws(self.seed / "planted")[:, 1:]
        landmarks = self.rows.landmarks(elements)
        weights = normal((self.seed / "planted").on("cpu"), landmarks.shape[2]).to(landmarks)
        decider = (landmarks[:, 0] - landmarks.mean(1)) @ weights
        codes = (decider > decider.median()).long().masked_fill(~labelled, -1)
        target = class_target(codes.cpu().numpy(), self.rows.device)
        return not isinstance(target, str) and informative(
            self._ratio([landmarks], elements, target)
        )
