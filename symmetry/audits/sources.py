"""The global test on each source of a merged set.

Each source is prepared, trained on and judged alone. A shared scorer would learn the largest
source's alignment, and its power check would say nothing of a small one.
"""

from collections.abc import Callable

import numpy as np

from ..errors import InputError
from ..learning.progress import Progress, share
from ..results import BiasVerdict, Caveat, SourceResult
from ..sample import Sample
from ..stats.levels import MIN_UNITS, corrected
from ..stats.seeds import Seed
from .measures.accuracy import Experiment, measure
from .measures.verdicts import judge

# With more, the moment test's smallest p-value would not survive the correction.
MAX_SOURCES = 20


def by_source(
    sample: Sample, experiment_on: Callable[[Sample], Experiment], seed: Seed, progress: Progress
) -> tuple[list[SourceResult], list[Caveat]]:
    """The commonest sources, in the order of their names."""
    if sample.sources is None:
        return [], []
    names, codes, sizes = np.unique(sample.sources, return_inverse=True, return_counts=True)
    if sizes.max() < MIN_UNITS:
        raise InputError(
            f"No value to split by has {MIN_UNITS} rows: {len(sample):,} rows hold "
            f"{len(names):,} values. Choose a column that names a source, such as a lab."
        )
    commonest = np.sort(np.argsort(-sizes, kind="stable")[:MAX_SOURCES])
    tested = int((sizes[commonest] >= MIN_UNITS).sum())
    results, of_few_poses = [], 0
    for number, code in enumerate(commonest):
        name, step = str(names[code]), share(progress, number, len(commonest))
        try:
            experiment = experiment_on(sample.take(np.flatnonzero(codes == code)))
        except InputError:  # too few rows, or rows that have no pose; the whole has passed
            results.append(SourceResult(name, None, None, None, None, BiasVerdict.INCONCLUSIVE))
            continue
        found = measure(experiment, seed / name, share(step, 0, 2))
        p_value = corrected(found.p_value, 1 / tested)
        verdict = judge(experiment, found.m, p_value, seed / name / "planted", share(step, 1, 2))
        results.append(SourceResult(name, found.m, found.low, found.high, p_value, verdict.name))
        of_few_poses += experiment.runs is not None

    caveats = []
    if len(names) > MAX_SOURCES:
        message = (
            f"Of {len(names):,} values to split by, the {MAX_SOURCES} commonest were tested. They "
            f"hold {sizes[commonest].sum():,} of the {len(sample):,} rows."
        )
        caveats.append(Caveat("sources_left_out", message))
    if of_few_poses:
        message = (
            f"The rows of {of_few_poses} of the {tested} values hold few independent poses, as "
            "one trajectory does. Their results describe those rows and not a wider population."
        )
        caveats.append(Caveat("sources_of_few_poses", message))
    return results, caveats
