"""One target's audit, from reading its rows to its report. It may run on a Dask worker."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from prefect.transactions import CommitMode, transaction

from ..audits.base import SymmetryTest
from ..loading import Target
from ..report.model import Report
from ..report.naming import title
from ..runtime import terminal
from ..runtime.environment import configure_libraries
from ..runtime.locks import locked
from ..runtime.steps import step
from ..settings.model import Settings
from .ahead import ReadAhead
from .audit import Audit
from .cache import Cache, digest
from .conducting import conduct, report_of
from .sample import FreshSample, LazySample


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

    @property
    def must_read(self) -> bool:
        """Whether the cache knows nothing of its rows, so that they are sure to be needed."""
        sample = LazySample(self.target, self.settings.data_options())
        return not sample.is_described(self.settings.test_options(), self.cache)


def _run_name(job: Job, **_: object) -> str:
    return f"{title(job.target)}: {'confirm on fresh rows' if job.fresh else 'run the tests'}"


@step(_run_name)
def measure(job: Job, ahead: ReadAhead | None = None) -> Report:
    """Run the tests that the cache lacks. They share one sample and its preparation."""
    configure_libraries()
    return report_of(run_tests(job, ahead=ahead))


def run_tests(
    job: Job, first: Sequence[SymmetryTest] = (), ahead: ReadAhead | None = None
) -> Audit:
    """The tests `first`, and then those of the settings."""
    name, ahead = title(job.target), ahead or ReadAhead()
    sample = ahead.take(job) or LazySample(job.target, job.settings.data_options())
    options = job.settings.test_options()
    twin = digest(job.target.fingerprint, job.settings.rows, job.settings.seed)
    with (
        # Two audits of one sample at once would both compute it; the second can read the cache.
        locked(job.home, twin, f"another audit of {name}"),
        # By default Prefect stores a nested task's result only once the outer task has ended.
        transaction(commit_mode=CommitMode.EAGER),
    ):
        described = sample.described(options, job.cache)
        if job.fresh:
            sample = FreshSample(sample, described.row_numbers, options, described.side)
            described = sample.described(options, job.cache)
        terminal.say(f"{name}: {'fresh sample of ' if job.fresh else ''}{described.in_words()}")
        ahead.go_on()
        return conduct(Audit(sample, described, job.settings, job.cache, job.home), first)
