"""The local test: the global test on small recentred patches."""

from dataclasses import replace

from ..kinds.preparing import check_options, prepare
from ..kinds.rows import Patches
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
    experiments = []
    for patches in prepared.rows.patches(_PATCHES[options.effort], seed / "patches"):
        rows, owners = patches.rows, patches.owners.cpu().numpy()
        if len(set(prepared.units.ids[owners])) >= MIN_UNITS:
            learner = rows.learner(options.effort)
            experiments.append((patches, Experiment.of(prepared, rows, learner, owners)))
    measured = []
    for number, (patches, experiment) in enumerate(experiments):
        step = share(progress, number, len(experiments))
        found = measure(experiment, seed / "local" / patches.scale, step)
        p_value = corrected(found.p_value, SIDE_SHARE / len(experiments))
        measured.append((patches, experiment, replace(found, p_value=p_value)))
    return measured


def run_local(sample: Sample, options: Options, progress: Progress = silent) -> list[LocalResult]:
    measured = measure_local(sample, options, share(progress, 0, 2))
    results = []
    for number, (patches, experiment, found) in enumerate(measured):
        seed = Seed(options.seed) / "local" / patches.scale / "planted"
        step = share(share(progress, 1, 2), number, len(measured))
        verdict = judge(experiment, found.m, found.p_value, seed, step, SIDE_SHARE).name
        figures = (found.m, found.low, found.high, found.p_value)
        results.append(LocalResult(patches.scale, patches.unit, *figures, verdict))
    progress(1)
    return results
