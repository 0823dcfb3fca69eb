"""One target's trial: a cached task per model and seed, and the audit's tests beside them."""

from dataclasses import dataclass, replace

from ...symmetry.errors import InputError
from ...symmetry.trial.results import MODELS, SEEDS, Run
from ..report import model as report
from ..report.naming import title
from ..runtime import terminal
from .audit import Bench
from .job import Job, describe, measure_rows
from .sample import LabelInfo, Rows


class TrialReport(report.Report):
    """A report whose line for `--json` also has the trial's scores at the top level."""

    def to_json(self) -> str:
        headline = self.trials[0].model_dump(
            include={"label", "metric", "higher_is_better", "scores"}
        )
        return report.Report(**headline, **dict(self)).to_json()


@dataclass(frozen=True)
class Tried:
    report: TrialReport
    runs: list[Run]


def try_label(job: Job) -> Tried:
    """Train the models that the cache lacks. They share one sample and its preparation."""
    from ...symmetry.trial.comparing import compare

    name = title(job.target)
    rows = Rows(job.target, job.settings.data_options())
    described = describe(job, rows)
    if not described.labels:
        raise InputError(f"{name} has no evident label; name one with --label COL[:KIND].")
    if len(described.labels) > 1:
        names = ", ".join(label.name for label in described.labels)
        raise InputError(f"A trial learns one label; give one --label, of {names}.")
    [label] = described.labels
    options = replace(job.settings.test_options(), group=described.group)
    bench = Bench(rows, options, job.home)
    common = (described.fingerprint, label, replace(options, device=None))
    terminal.say(f"{name}: trial on {described.in_words()}")
    runs = [
        job.cache.run(
            train_model,
            *(bench, label, model, number),
            name=f"{name}: {model} model, seed {number}",
            key=(*common, model, number),
        )
        for number in range(SEEDS[options.effort])
        for model in MODELS
    ]
    found = compare(runs, label=label.name, kind=label.kind, effort=options.effort)
    audit = measure_rows(job, rows)
    additions = {"trials": [found], "cached": audit.cached and not bench.used}
    return Tried(TrialReport.model_validate(dict(audit) | additions), runs)


def train_model(bench: Bench, info: LabelInfo, model: str, number: int) -> Run:
    from ...symmetry.trial.fitting import run_model
    from ...symmetry.trial.problem import check_trial

    sample, label = bench.rows.loaded.sample, bench.rows.label(info.name, info.kind)
    check_trial(sample, label, bench.options)
    with bench.running(f"{model} model, seed {number}") as (progress, _):
        return run_model(sample, label, bench.options, model, number, progress)
