"""One target's audit, from reading its rows to its report. It may run on a Dask worker."""

from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

from prefect.transactions import CommitMode, transaction

from ...symmetry.errors import InputError
from ...symmetry.kinds.figures import Portrait
from ...symmetry.results import Caveat, Diagnosis, GlobalResult, LocalResult, TaskResult
from ..loading import DataOptions, Target
from ..report import model as report
from ..report.naming import title
from ..runtime import terminal
from ..runtime.locks import taking_turns
from ..runtime.steps import step
from ..settings.model import Settings
from ..settings.modes import TESTS
from . import audit as computing
from .cache import Cache, digest, loading_code_hash
from .sample import Description, Rows, describe_rows


@dataclass(frozen=True)
class Job:
    """Small enough to send to a worker, which reads the rows itself.

    `home` holds the cache and the locks. With `fresh`, only rows that the same job without it
    does not draw are audited.
    """

    target: Target
    settings: Settings
    home: Path
    use_cache: bool = True
    fresh: bool = False

    @property
    def cache(self) -> Cache:
        return Cache(self.home / "cache", refresh=not self.use_cache)


@dataclass
class _Results:
    overall: GlobalResult | None = None
    local: list[LocalResult] = field(default_factory=list)
    tasks: list[TaskResult] = field(default_factory=list)
    diagnosis: Diagnosis | None = None
    portrait: Portrait | None = None
    warnings: list[Caveat] = field(default_factory=list)
    units: int | None = None
    devices: set[str] = field(default_factory=set)


@step
def measure(job: Job) -> report.Report:
    """Run the tests that the cache lacks. They share one sample and its preparation."""
    return measure_rows(job, Rows(job.target, job.settings.data_options()))


def measure_rows(job: Job, rows: Rows) -> report.Report:
    name = title(job.target)
    twin = digest(job.target.fingerprint, job.settings.rows, job.settings.seed)
    with (
        # Two audits of one sample at once would both compute it; the second can read the cache.
        taking_turns(job.home, twin, f"another audit of {name}"),
        # By default Prefect stores a nested task's result only once the outer task has ended.
        transaction(commit_mode=CommitMode.EAGER),
    ):
        described = describe(job, rows)
        if job.fresh:
            rows = Rows(job.target, rows.options, without=described.row_numbers)
            described = describe(job, rows)
        terminal.say(f"{name}: {'fresh sample of ' if job.fresh else ''}{described.in_words()}")
        options = replace(job.settings.test_options(), group=described.group)
        bench = computing.Bench(rows, options, job.home)
        results = _run_tests(job, described, bench)
        return _report(job, described, results, recomputed=bench.used)


def describe(job: Job, rows: Rows) -> Description:
    options = job.settings.test_options()
    # A card edit changes the revision, and a move the path. Neither changes the rows.
    content = replace(job.target, source="", revision=None)
    drawn = replace(rows.options, config=None, split=None, revision=None)
    key = (loading_code_hash(), content, drawn, options, rows.without)
    return job.cache.run(describe_rows, rows, options, name=title(job.target), key=key)


def _run_tests(job: Job, described: Description, bench: computing.Bench) -> _Results:
    name, cache, wanted = title(job.target), job.cache, job.settings.tests
    options, results = bench.options, _Results()
    if "task" in wanted and not described.labels:
        if set(wanted) == {"task"}:
            raise InputError(f"{name} has no evident label; name one with --label COL[:KIND].")
        terminal.say(f"{name}: no evident label, so no task test; --label COL[:KIND] names one.")

    diagnosable = options.group != "permutation"
    if set(wanted) == {"diagnose"} and not diagnosable:
        raise InputError("Atom order has no subgroups to diagnose; choose other --tests.")

    viewed, overall = (described.fingerprint, replace(options, device=None)), None
    common = (described.fingerprint, options.group, options.seed, options.effort)
    if "global" in wanted:
        overall, device = cache.run(
            computing.global_test, bench, name=f"{name}: global", key=viewed
        )
        results.overall, results.warnings, results.units = overall, overall.warnings, overall.units
        results.devices.add(device)
        key = (viewed, overall, described.row_numbers)
        results.portrait = cache.run(computing.portrait, bench, overall, name=name, key=key)
        if classes := next((label for label in described.labels if label.kind == "class"), None):
            arguments = (bench.rows, overall, classes)
            by_class = cache.run(computing.split_by_class, *arguments, name=name, key=arguments[1:])
            results.overall = replace(overall, per_class=by_class)
    else:
        notes = cache.run(computing.storage_notes, bench, name=name, key=common)
        results.warnings, results.units = notes
    if "local" in wanted:
        results.local, device = cache.run(
            computing.local_test, bench, name=f"{name}: local", key=common
        )
        results.devices.add(device)
    for label in described.labels if "task" in wanted else []:
        result, device = cache.run(
            computing.task_test, bench, label, name=f"{name}: {label.name}", key=(*common, label)
        )
        results.tasks.append(result)
        results.devices.add(device)
    if "diagnose" in wanted and diagnosable:
        results.diagnosis, device = cache.run(
            computing.diagnose, bench, overall, name=f"{name}: diagnosis", key=(viewed, overall)
        )
        results.devices.add(device)
    return results


def _report(
    job: Job, described: Description, results: _Results, *, recomputed: bool
) -> report.Report:
    target, overall = job.target, results.overall
    findings = (overall, results.tasks, results.diagnosis)
    tasks, advice = job.cache.run(computing.conclude, *findings, name=title(target), key=findings)
    dataset = report.Dataset(
        source=target.source,
        location=target.location,
        config=target.config,
        split=target.split,
        revision=target.revision,
        fingerprint=target.fingerprint,
        kind=described.kind,
        columns=described.columns,
        rows_total=described.rows_total,
        rows_used=described.rows_used,
        rows_skipped=described.rows_skipped,
        units=results.units,
        unit_column=described.unit,
    )
    return report.Report.model_validate(
        {
            "version": version("symaudit"),
            "group": described.group,
            "settings": _stated(job.settings),
            "created": datetime.now(UTC).isoformat(timespec="seconds"),
            "device": ", ".join(sorted(results.devices)),
            "cached": not recomputed,
            "dataset": dataset,
            "global": overall,
            "local": results.local,
            "task": tasks,
            "diagnosis": results.diagnosis,
            "portrait": results.portrait,
            "advice": advice,
            "warnings": [*described.warnings, *results.warnings],
        }
    )


def _stated(settings: Settings) -> report.Settings:
    stated = settings.model_dump(include=set(report.Settings.model_fields))
    stated["tests"] = [test for test in TESTS if test in settings.tests]
    stated["columns"] = settings.data_options().roles()
    if settings.max_download == DataOptions.max_download:
        del stated["max_download"]
    return report.Settings(**stated)
