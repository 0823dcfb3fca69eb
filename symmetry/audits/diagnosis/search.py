"""Testing the subgroups that the kind of data proposes."""

from dataclasses import replace

import numpy as np

from ...groups.base import MatrixGroup
from ...groups.subgroups import Subgroup
from ...kinds.preparing import check_options, prepare
from ...kinds.rows import Rows
from ...learning.progress import Progress, silent
from ...options import Options
from ...results import BiasVerdict, Diagnosis, GlobalResult
from ...sample import Sample
from ...stats.ids import Ids, numbered
from ...stats.levels import ALPHA, MIN_UNITS, corrected
from ...stats.seeds import Seed
from ...stats.splits import shuffled_ranks, spread_over_units
from ..measures.accuracy import Experiment, measure
from ..measures.verdicts import judge
from .conclusion import SubgroupEvidence, conclude

# Per effort: the most rows, and the effort of each subgroup's scorer.
_EFFORTS = {"quick": (1500, "quick"), "standard": (5000, "quick"), "thorough": (20000, "standard")}
# The rows are copied and prepared anew. This holds 5,000 of the largest clouds that we keep.
_MOST_BYTES, _FEWEST_ROWS = 250_000_000, 500
# What breaks a subgroup is often faint, and takes longer to learn than a whole pose.
_MIN_STEPS, _MAX_STEPS = 120, 3000
# An axis must be known better than its test can resolve, so most units go to finding it.
_TESTED_SHARE = 1 / 3


class _Search:
    def __init__(
        self, sample: Sample, options: Options, overall: GlobalResult | None, progress: Progress
    ) -> None:
        self.sample, self.options, self.overall, self.progress = sample, options, overall, progress
        self.prepared, self.seed = prepare(sample, options), Seed(options.seed) / "diagnosis"
        most_rows, self.scorer_effort = _EFFORTS[options.effort]
        held = sum(getattr(part, "nbytes", 0) for part in vars(sample.data).values())
        self.most_rows = min(most_rows, max(_FEWEST_ROWS, _MOST_BYTES * len(sample) // held))
        self.findings: list[SubgroupEvidence] = []
        self.tested = self._chosen(np.arange(len(sample)), self.most_rows)

    def holds(self, subgroup: Subgroup) -> bool:
        count = self.prepared.rows.subgroup_count
        broken = [each for each in self.findings if corrected(each.p_value, 1 / count) <= ALPHA]
        within = [each for each in broken if each.subgroup.within(subgroup)]
        # What breaks a subgroup breaks every group around it, which needs no test of its own.
        found = max(within, key=lambda each: each.m) if within else self._test(subgroup)
        if within and self.overall is not None and self.overall.group == subgroup.name:
            found = replace(found, m=self.overall.m)
        self.findings.append(replace(found, subgroup=subgroup))
        self.progress(len(self.findings) / count)
        return found.p_value > ALPHA

    def _test(self, subgroup: Subgroup) -> SubgroupEvidence:
        experiment, seed = self._experiment(subgroup.group), self.seed / subgroup.name
        found = measure(experiment, seed, silent)
        p_value, detectable = found.p_value, None
        if p_value > ALPHA:
            detectable = judge(experiment, found.m, p_value, seed / "planted", silent).detectable
        if self.overall is not None and self.overall.group == subgroup.name:
            # The global test tried this very group with more rows. The two share the level, and
            # the group is called preserved only if that test found no bias either.
            p_value = corrected(min(p_value, self.overall.p_value), 1 / 2)
            detectable = detectable if self.overall.verdict == BiasVerdict.NONE else None
        return SubgroupEvidence(subgroup, found.m, p_value, detectable)

    def set_aside(self) -> Rows | None:
        ranks = shuffled_ranks(self.prepared.units.ids, self.seed / "axis")
        tested_units = int(_TESTED_SHARE * (ranks.max() + 1))
        if tested_units < MIN_UNITS:
            return None
        scouts, _ = self._chosen(np.flatnonzero(ranks >= tested_units), self.most_rows)
        self.tested = self._chosen(np.flatnonzero(ranks < tested_units), len(scouts) // 2)
        return scouts

    def _chosen(self, allowed: Ids, most: int) -> tuple[Rows, Ids]:
        """At most `most` of the `allowed` rows, and which they are."""
        units = self.prepared.units.ids
        index = allowed[spread_over_units(units[allowed], most, self.seed)]
        view = {"ordered": self.options.ordered, "stored_origin": self.options.origin == "stored"}
        whole = self.prepared.rows.viewed(**view)
        rows = whole.subset(self.sample.data, index, numbered(units[index]), self.seed)
        return rows.viewed(**view), index

    def _experiment(self, group: MatrixGroup) -> Experiment:
        rows, index = self.tested[0].under(group), self.tested[1]
        learner = rows.learner(self.scorer_effort)
        recipe = replace(learner.recipe, min_steps=_MIN_STEPS, max_steps=_MAX_STEPS)
        return Experiment.of(self.prepared, rows, replace(learner, recipe=recipe), index)


def run_diagnosis(
    sample: Sample,
    options: Options,
    progress: Progress = silent,
    overall: GlobalResult | None = None,
) -> Diagnosis | None:
    """None for a kind that has no subgroups to name. `overall` is the global test."""
    options = check_options(sample, options)
    prepared = prepare(sample, options)
    if not prepared.kind.diagnosed:
        return None
    search = _Search(sample, options, overall, progress)
    prepared.rows.search_subgroups(search)
    progress(1)
    return conclude(search.findings, prepared.rows.subgroup_count)
