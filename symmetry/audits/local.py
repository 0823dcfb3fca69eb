"""The local test: the global test on small recentred patches."""

from dataclasses import replace
from functools import partial

from ..kinds.preparing import check_options, prepare
from ..kinds.rows import Patches
from ..learning.cores import on_cores
from ..learning.progress import Progress, share, silent
from ..options import Options
from ..results import LocalResult
from ..sample import Sample
from ..stats.levels import MIN_UNITS, SIDE_SHARE, corrected
from ..stats.seeds import Seed
from .measures.accuracy import Experiment, Measurement, measure
from .measures.verdicts import judge

_PATCHES = {"quick": 2000, "standard": 8000, "thorough": 32000}


def measure_local(
    sample: Sample, options: Options, progress: Progress
) -> list[tuple[Patches, Experiment, Measurement]]:
    """Measure each scale, and share the level among them. A unit's patches count as one."""
    prepared, seed = prepare(sample, check_options(sample, options)), Seed(options.seed)
    scales = [
        patches
        for patches in prepared.rows.patches(_PATCHES[options.effort], seed / "patches")
        if len(set(prepared.units.ids[patches.owners.cpu().numpy()])) >= MIN_UNITS
    ]

    def measured(patches: Patches, step: Progress) -> tuple[Patches, Experiment, Measurement]:
        rows, owners = patches.rows, patches.owners.cpu().numpy()
        experiment = Experiment.of(prepared, rows, rows.learner(options.effort), owners)
        found = measure(experiment, seed / "local" / patches.scale, step)
        p_value = corrected(found.p_value, SIDE_SHARE / len(scales))
        return patches, experiment, replace(found, p_value=p_value)

    jobs = [partial(measured, patches) for patches in scales]
    return on_cores(jobs, prepared.rows.device, progress, prepared.rows.group)


def run_local(sample: Sample, options: Options, progress: Progress = silent) -> list[LocalResult]:
    def judged(
        patches: Patches, experiment: Experiment, found: Measurement, step: Progress
    ) -> LocalResult:
        seed = Seed(options.seed) / "local" / patches.scale / "planted"
        verdict = judge(experiment, found.m, found.p_value, seed, step, SIDE_SHARE).name
        figures = (found.m, found.low, found.high, found.p_value)
        return LocalResult(patches.scale, patches.unit, *figures, verdict)

    jobs = [
        partial(judged, *each) for each in measure_local(sample, options, share(progress, 0, 2))
    ]
    rows = prepare(sample, check_options(sample, options)).rows
    results = on_cores(jobs, rows.device, share(progress, 1, 2), rows.group)
    progress(1)
    return results
