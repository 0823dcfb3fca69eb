"""The global test: can a whole row be told from a transformed copy?"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..kinds.preparing import check_options, prepare
from ..kinds.rows import Rows
from ..learning.devices import describe
from ..learning.learner import Learner
from ..learning.progress import Progress, share, silent
from ..options import Options
from ..results import Caveat, ClassResult, GlobalResult, PartResult, RowScores
from ..sample import Label, Sample
from ..stats.intervals import LEVEL, accuracy_interval
from ..stats.levels import ALPHA, SIDE_SHARE, corrected
from ..stats.seeds import Seed
from .measures.accuracy import Attempt, Experiment, Measurement, measure, measure_together
from .measures.bits import measure_bits
from .measures.verdicts import judge
from .sources import by_source

MAX_CLASSES = 100
# With fewer held-out units, a class's interval would span all of 0 to 1.
_MIN_CLASS_UNITS = 3


def global_experiment(
    sample: Sample, options: Options, scorer: Callable[[Rows], Learner] | None = None
) -> Experiment:
    prepared = prepare(sample, check_options(sample, options))
    rows = prepared.rows.viewed(ordered=options.ordered, stored_origin=options.origin == "stored")
    paired = options.protocol == "paired"
    learner = rows.global_learner(options) if scorer is None else scorer(rows)
    return replace(Experiment.of(prepared, rows, learner), paired=paired)


def measure_parts(
    experiment: Experiment, options: Options, progress: Progress
) -> dict[str, tuple[Experiment, Measurement]]:
    trials = {
        name: replace(experiment, rows=part, learner=part.learner(options.effort), paired=True)
        for name, part in experiment.rows.parts().items()
    }
    attempts = [Attempt(trial, Seed(options.seed) / name) for name, trial in trials.items()]
    return {
        name: (trials[name], replace(own, p_value=corrected(own.p_value, SIDE_SHARE / len(trials))))
        for name, own in zip(trials, measure_together(attempts, progress), strict=True)
    }


def run_global(
    sample: Sample,
    options: Options,
    progress: Progress = silent,
    scorer: Callable[[Rows], Learner] | None = None,
) -> GlobalResult:
    """`scorer` supplies a learner from outside this package, such as a pretrained one."""
    experiment = global_experiment(sample, options, scorer)
    rows, units, seed = experiment.rows, prepare(sample, options).units, Seed(options.seed)
    sources, source_caveats = by_source(
        sample,
        lambda source: global_experiment(source, options, scorer),
        seed / "sources",
        share(progress, 0, 2),
    )
    progress = share(progress, 1, 2) if sources else progress
    found = measure(experiment, seed / "global", share(progress, 0, 3))
    verdict = judge(experiment, found.m, found.p_value, seed / "planted", share(progress, 1, 3))
    # Zero is a lower bound too, and without a bias there is no better one to be had.
    bits = measure_bits(experiment, found, seed / "bits") if found.p_value <= ALPHA else 0.0

    parts = []
    for name, (trial, own) in measure_parts(experiment, options, share(progress, 2, 3)).items():
        own_verdict = judge(trial, own.m, own.p_value, seed / name / "planted", silent, SIDE_SHARE)
        parts.append(PartResult(name, own.m, own.low, own.high, own.p_value, own_verdict.name))
    progress(1)

    warnings = [*rows.caveats, *units.caveats, *source_caveats]
    if verdict.reason is not None:
        warnings.append(Caveat("low_power", f"The verdict is {verdict.name}: {verdict.reason}."))
    return GlobalResult(
        m=found.m,
        low=found.low,
        high=found.high,
        ceiling=rows.ceiling,
        p_value=found.p_value,
        verdict=verdict.name,
        detectable=verdict.detectable,
        scope=units.scope,
        units=units.independent,
        group=rows.group.name,
        device=describe(rows.device),
        rows=row_scores(experiment, found),
        parts=parts,
        warnings=warnings,
        bits=bits,
        by=sources,
    )


def row_scores(experiment: Experiment, found: Measurement) -> RowScores:
    clusters = experiment.clusters
    return RowScores(
        index=found.index.tolist(),
        unit=experiment.units[found.index].tolist(),
        accuracy=found.accuracy.tolist(),
        score=found.logits[:, 0].tolist(),
        cross_fitted=found.cross_fitted,
        cluster=None if clusters is None else clusters[found.index].tolist(),
        ceiling=experiment.rows.ceiling,
    )


def per_class(rows: RowScores, label: Label) -> list[ClassResult]:
    """The accuracy within each of the commonest classes that has a few held-out units."""
    if label.kind != "class":
        return []
    classes, accuracy = label.values[rows.index], np.array(rows.accuracy)
    groupings = [np.array(ids) for ids in (rows.unit, rows.cluster) if ids is not None]
    commonest = np.argsort(-np.bincount(classes[classes >= 0]), kind="stable")[:MAX_CLASSES]
    members = {code: classes == code for code in sorted(commonest.tolist())}
    members = {c: m for c, m in members.items() if len(set(groupings[0][m])) >= _MIN_CLASS_UNITS}
    return [
        ClassResult(
            label.classes[code],
            *accuracy_interval(
                accuracy[inside],
                [ids[inside] for ids in groupings],
                rows.cross_fitted,
                rows.ceiling,
                LEVEL / len(members),
            ),
        )
        for code, inside in members.items()
    ]
