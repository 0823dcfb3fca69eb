"""Choosing the subgroups to test, and testing each."""

from dataclasses import replace

import numpy as np
import torch

from ...groups import MatrixGroup
from ...groups.spatial import AXES
from ...groups.subgroups import OF_IMAGES, ROTATIONS, ROTATIONS_AND_MIRRORS, Subgroup, about
from ...kinds import prepare_rows
from ...kinds.clouds.axis import find_axis
from ...kinds.clouds.rows import CloudRows
from ...kinds.preparing import check_options, prepare
from ...kinds.rows import Rows
from ...learning.progress import Progress, silent
from ...options import Options
from ...results import Diagnosis, GlobalResult
from ...sample import Images, Sample
from ...stats.ids import Ids, numbered
from ...stats.seeds import Seed
from ...stats.splits import shuffled_ranks, spread_over_units
from ...stats.units import MIN_UNITS
from ..measures.accuracy import Experiment, measure
from ..measures.verdicts import ALPHA, judge
from .conclusion import Finding, conclude

# Per effort: the most rows, and the effort of each subgroup's scorer.
_EFFORTS = {"quick": (1500, "quick"), "standard": (5000, "quick"), "thorough": (20000, "standard")}
# What breaks a subgroup is often faint, and takes longer to learn than a whole pose.
_MIN_STEPS, _MAX_STEPS = 120, 3000
# o3 and so3, four families about each coordinate axis, and two about a found axis.
_SPATIAL_CANDIDATES = 2 + 4 * len(AXES) + 2
# An axis must be known better than its test can resolve, so most units go to finding it.
_TESTED_SHARE = 1 / 3


class _Search:
    def __init__(
        self, sample: Sample, options: Options, overall: GlobalResult | None, progress: Progress
    ) -> None:
        self.sample, self.options, self.overall, self.progress = sample, options, overall, progress
        self.prepared, self.seed = prepare(sample, options), Seed(options.seed) / "diagnosis"
        self.candidates = len(OF_IMAGES) if isinstance(sample.data, Images) else _SPATIAL_CANDIDATES
        self.most_rows, self.scorer_effort = _EFFORTS[options.effort]
        self.findings: list[Finding] = []

    def _chosen(self, allowed: Ids, most: int) -> tuple[Rows, Ids]:
        """At most `most` of the `allowed` rows, and their units."""
        whole, units = self.prepared.rows, self.prepared.units.ids
        index = allowed[spread_over_units(units[allowed], most, self.seed)]
        rows = prepare_rows(self.sample.data.take(index), whole.group, whole.device, self.seed)
        stored_origin = self.options.origin == "stored"
        viewed = rows.viewed(ordered=self.options.ordered, stored_origin=stored_origin)
        return viewed, numbered(units[index])

    def experiment(self, allowed: Ids, most: int) -> Experiment:
        rows, units = self._chosen(allowed, most)
        learner = rows.learner(self.scorer_effort)
        recipe = replace(learner.recipe, min_steps=_MIN_STEPS, max_steps=_MAX_STEPS)
        return Experiment(rows, replace(learner, recipe=recipe), units)

    def test(self, experiment: Experiment, subgroup: Subgroup) -> Finding:
        experiment = replace(experiment, rows=experiment.rows.under(subgroup.group))
        seed = self.seed / subgroup.name
        found = measure(experiment, seed, silent)
        p_value, detectable = found.p_value, None
        if p_value > ALPHA:
            detectable = judge(experiment, found.m, p_value, seed / "planted", silent).detectable
        if self.overall is not None and self.overall.group == subgroup.name:
            # The global test has more rows and a larger scorer: never call kept what it doubts.
            p_value = min(2 * min(p_value, self.overall.p_value), 1)
            detectable = detectable if self.overall.verdict == "none" else None
        self.findings.append(Finding(subgroup, found.m, p_value, detectable))
        self.progress(len(self.findings) / self.candidates)
        return self.findings[-1]

    def coordinate_axes(self, experiment: Experiment) -> None:
        for subgroup in (ROTATIONS_AND_MIRRORS, ROTATIONS):
            self.test(experiment, subgroup)
        for name, axis in AXES.items():
            # Where free spins are ruled out, half turns may be left, and then quarter turns.
            spin = self.test(experiment, about("so2", axis, name))
            if spin.p_value <= ALPHA:
                half = self.test(experiment, about("c2", axis, name))
                if half.p_value > ALPHA:
                    self.test(experiment, about("c4", axis, name))
        for name, axis in AXES.items():
            self.test(experiment, about("mirror", axis, name))

    def other_axes(self) -> None:
        """Where no coordinate axis will do, find the best axis on some units and test on others."""
        standing = {f.subgroup.family for f in self.findings if f.p_value > ALPHA}
        families = [family for family in ("so2", "mirror") if not {family, "so3"} & standing]
        ranks = shuffled_ranks(self.prepared.units.ids, self.seed / "axis")
        tested_units = int(_TESTED_SHARE * (ranks.max() + 1))
        if not families or tested_units < MIN_UNITS or self.sample.data.kind == "vector":
            return
        scouts, _ = self._chosen(np.flatnonzero(ranks >= tested_units), self.most_rows)
        assert isinstance(scouts, CloudRows)
        irreps = scouts.irreps(torch.arange(len(scouts), device=scouts.device))
        experiment = self.experiment(np.flatnonzero(ranks < tested_units), len(scouts) // 2)
        for family in families:
            self.test(experiment, about(family, find_axis(irreps, family, self.seed), "axis"))


def run_diagnosis(
    sample: Sample,
    options: Options,
    progress: Progress | None = None,
    overall: GlobalResult | None = None,
) -> Diagnosis | None:
    """None for atom order, which has no subgroups to name. `overall` is the global test."""
    progress = progress or silent
    options = check_options(sample, options)
    if not isinstance(prepare(sample, options).rows.group, MatrixGroup):
        return None
    search = _Search(sample, options, overall, progress)
    experiment = search.experiment(np.arange(len(sample)), search.most_rows)
    if isinstance(sample.data, Images):
        for subgroup in OF_IMAGES:
            search.test(experiment, subgroup)
    else:
        search.coordinate_axes(experiment)
        search.other_axes()
    progress(1)
    return conclude(search.findings, search.candidates, options.origin == "stored")
