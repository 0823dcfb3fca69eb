"""One target's audit, from reading its rows to its report. It may run on a Dask worker."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from prefect.transactions import CommitMode, transaction

from ...symmetry.audits.advice import advise
from ...symmetry.errors import InputError
from ...symmetry.learning.progress import Progress
from ...symmetry.options import Options
from ...symmetry.results import Caveat
from ...symmetry.sample import Sample
from ..audits import TESTS
from ..audits.base import SymmetryTest
from ..loading import Target
from ..report.model import Report, StatedSettings
from ..report.naming import title
from ..runtime import terminal
from ..runtime.environment import configure_libraries, own_version
from ..runtime.locks import locked
from ..runtime.steps import step
from ..settings.model import Settings
from .audit import Audit
from .cache import Cache, digest, keyed, loading_code_hash
from .sample import Description, FreshSample, LazySample, describe_rows


@dataclass(frozen=True)
class Job:
    """Small enough to send to a worker, which reads the rows itself.

    `home` holds the cache and the locks. With `fresh`, only units that the same job without it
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


@step(
    lambda job: f"{title(job.target)}: {'confirm on fresh rows' if job.fresh else 'run the tests'}"
)
def measure(job: Job) -> Report:
    """Run the tests that the cache lacks. They share one sample and its preparation."""
    configure_libraries()
    return report_of(run_tests(job))


def run_tests(job: Job, first: Sequence[SymmetryTest] = ()) -> Audit:
    """The tests `first`, and then those of the settings."""
    name, sample = title(job.target), LazySample(job.target, job.settings.data_options())
    twin = digest(job.target.fingerprint, job.settings.rows, job.settings.seed)
    with (
        # Two audits of one sample at once would both compute it; the second can read the cache.
        locked(job.home, twin, f"another audit of {name}"),
        # By default Prefect stores a nested task's result only once the outer task has ended.
        transaction(commit_mode=CommitMode.EAGER),
    ):
        described = _describe(job, sample)
        if job.fresh:
            options = job.settings.test_options()
            sample = FreshSample(sample, described.row_numbers, options, described.side)
            described = _describe(job, sample)
        terminal.say(f"{name}: {'fresh sample of ' if job.fresh else ''}{described.in_words()}")
        audit = Audit(sample, described, job.settings, job.cache, job.home)
        tests = [*first, *(test for test in TESTS if test.name in job.settings.tests)]
        for test in tests:
            if not (obstacle := test.obstacle(audit)):
                audit.results |= test.holding(test.run(audit))
            elif len(tests) == 1:
                raise InputError(f"{name} has {obstacle}. Mend that, or choose other --tests.")
            else:
                terminal.say(f"{name}: no {test.name} test, as there is {obstacle}.")
        if audit.units is None:
            notes, audit.units = audit.run(tests[0], storage_notes)
            audit.warnings[:0] = notes
        return audit


def storage_notes(sample: Sample, options: Options, _: Progress) -> tuple[list[Caveat], int]:
    """What preparing the rows found, which bears on every test, and the independent units."""
    from ...symmetry.kinds.preparing import prepare

    prepared = prepare(sample, options)
    return [*prepared.rows.caveats, *prepared.units.caveats], prepared.units.independent


def _describe(job: Job, sample: LazySample) -> Description:
    options = job.settings.test_options()
    # A card edit changes the revision, and a move the path. Neither changes the rows.
    content = replace(job.target, source="", revision=None, other_configs=(), other_splits=())
    key = (loading_code_hash(), content, keyed(sample.options), options, sample.without)
    call = partial(describe_rows, sample, options)
    return job.cache.run(describe_rows, call, Description, f"{title(job.target)}: read rows", key)


def report_of(audit: Audit) -> Report:
    described = audit.described
    stated = ("kind", "side", "columns", "turning", "rows_total", "rows_used", "rows_skipped")
    dataset = asdict(audit.sample.target) | {name: getattr(described, name) for name in stated}
    dataset |= {"units": audit.units, "unit_column": described.unit}
    del dataset["declared"]
    dataset["other_splits"] = list(
        dict.fromkeys([*dataset["other_splits"], *described.inner_splits])
    )
    return Report.model_validate(
        {
            "version": own_version(),
            "group": described.group,
            "settings": StatedSettings.of(audit.settings),
            "created": datetime.now(UTC).isoformat(timespec="seconds"),
            "device": ", ".join(sorted(audit.devices)),
            "cached": not audit.computed,
            "dataset": dataset,
            **audit.results,
            "portrait": audit.figures,
            "advice": advise(None, []),
            "warnings": list(dict.fromkeys([*described.warnings, *audit.warnings])),
        }
    ).readvised()
