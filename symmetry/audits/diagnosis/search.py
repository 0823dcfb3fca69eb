"""Testing the subgroups that the kind of data proposes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...groups.base import MatrixGroup
from ...groups.subgroups import Subgroup
from ...kinds.preparing import check_options, prepare
from ...kinds.rows import Rows
from ...learning.learner import Recipe
from ...learning.progress import Progress, silent
from ...options import Options
from ...results import BiasVerdict, Diagnosis, GlobalResult
from ...sample import Sample
from ...stats.ids import Ids, numbered
from ...stats.levels import ALPHA, MIN_UNITS, corrected
from ...stats.seeds import Seed
from ...stats.splits import shuffled_ranks, spread_over_units
from ..measures.accuracy import Attempt, Experiment, measure_together
from ..measures.controls import run_controls
from ..measures.verdicts import judge_without_control
from .conclusion import SubgroupEvidence, conclude

# Per effort: the most rows, and the effort of each subgroup's scorer.
_EFFORTS = {"quick": (1500, "quick"), "standard": (5000, "quick"), "thorough": (20000, "standard")}
# The rows are copied. This holds 5,000 of the largest clouds that we keep.
_MOST_BYTES, _FEWEST_ROWS = 250_000_000, 500
# What breaks a subgroup is often faint, and takes longer to learn than a whole pose.
_MIN_STEPS, _MAX_STEPS = 120, 3000
# A whitened step does the work of about this many.
_WHITENED_GAIN = 3
# A step shows a small group whole, but only a few poses of a spin. So spins get more of both.
_SPIN_STEPS, _SPIN_DRAWS = 1.5, 2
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
        self.known: dict[Subgroup, SubgroupEvidence] = {}
        self.findings: list[SubgroupEvidence] = []
        self.tested = self._chosen(np.arange(len(sample)), self.most_rows)

    def hold(self, *subgroups: Subgroup) -> list[bool]:
        for subgroup in sorted(subgroups, key=self._is_global, reverse=True):
            if implied := self._implied(subgroup):
                self.known[subgroup] = implied
        self._test([subgroup for subgroup in subgroups if subgroup not in self.known])
        self.findings += [self.known[subgroup] for subgroup in subgroups]
        self.progress(len(self.findings) / self.prepared.rows.subgroup_count)
        return [self.known[subgroup].p_value > ALPHA for subgroup in subgroups]

    def _test(self, fresh: Sequence[Subgroup]) -> None:
        attempts = {
            each: Attempt(self._experiment(each.group), self.seed / each.name) for each in fresh
        }
        measured = dict(zip(fresh, measure_together([*attempts.values()], silent), strict=True))
        controls = {
            each: replace(attempts[each], seed=attempts[each].seed / "planted")
            for each, found in measured.items()
            if found.p_value > ALPHA
            and not judge_without_control(attempts[each].experiment, found.m, found.p_value)
        }
        detectable = dict(zip(controls, run_controls([*controls.values()], silent), strict=True))
        for each, found in measured.items():
            self.known[each] = SubgroupEvidence(each, found.m, found.p_value, detectable.get(each))

    def _is_global(self, subgroup: Subgroup) -> bool:
        return self.overall is not None and self.overall.group == subgroup.name

    def _implied(self, subgroup: Subgroup) -> SubgroupEvidence | None:
        """What is known of a subgroup that needs no test of its own."""
        if (overall := self.overall) is not None and self._is_global(subgroup):
            # The global test tried this very group, with more rows and a larger scorer.
            detectable = overall.detectable if overall.verdict == BiasVerdict.NONE else None
            return SubgroupEvidence(subgroup, overall.m, overall.p_value, detectable)
        share = 1 / self.prepared.rows.subgroup_count
        broken = [each for each in self.known.values() if corrected(each.p_value, share) <= ALPHA]
        # What breaks a subgroup breaks every group around it.
        within = [replace(e, subgroup=subgroup) for e in broken if e.subgroup.within(subgroup)]
        return max(within, key=lambda each: each.m, default=None)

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
        learner = replace(learner, recipe=_recipe_under(group, learner.recipe))
        return Experiment.of(self.prepared, rows, learner, index)


def _recipe_under(group: MatrixGroup, recipe: Recipe) -> Recipe:
    least = _MIN_STEPS // (_WHITENED_GAIN if recipe.whitened else 1)
    if group.members is None:
        least, draws = round(_SPIN_STEPS * least), max(recipe.draws, _SPIN_DRAWS)
        recipe = replace(recipe, epochs=_SPIN_STEPS * recipe.epochs, draws=draws)
    return replace(recipe, min_steps=least, max_steps=_MAX_STEPS)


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
