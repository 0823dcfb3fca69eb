"""The audit: sources in, reports out."""

import time
from itertools import groupby
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator

from ..tasks.delivering.delivery import Measured, deliver, in_one_commit, raise_failure
from ..tasks.delivering.planning import Planned, plan
from ..tasks.measuring.job import Job
from ..tasks.measuring.runners import runner_for
from ..tasks.report import Report
from ..tasks.report.naming import dataset_name, named, title
from ..tasks.runtime import terminal
from ..tasks.runtime.environment import home
from ..tasks.runtime.errors import one_line
from ..tasks.runtime.flows import flow
from ..tasks.settings.model import DEFAULT_SETTINGS, Settings
from ..tasks.settings.modes import Mode
from ..tasks.tracking import Occasion


def _as_text(given: Any) -> Any:
    """A program may give paths, while Prefect's form has only text."""
    if isinstance(given, list | tuple):
        return [_as_text(each) for each in given]
    return str(given) if isinstance(given, Path) else given


def _as_list(sources: list[str] | str) -> list[str]:
    return [sources] if isinstance(sources, str) else sources


@flow("audit", lambda sources, **_: f"{named(_as_list(sources))}: audit")
def audit(
    sources: Annotated[list[str] | str, BeforeValidator(_as_text)],
    *,
    settings: Settings = DEFAULT_SETTINGS,
    publish: Mode | None = None,
    out: Path | None = None,
    use_cache: bool = True,
    dask: str | None = None,
    card_only: bool = False,
) -> list[Report]:
    """Audit datasets for symmetry bias. Returns one report per split audited.

    Args:
        sources: Hub ids or URLs, dataset folders, or data files.
        settings: What to audit and how.
        publish: Write each result to its card. Empty: nothing is written to the dataset.
        out: A folder for report.json, report.html and card.md.
        use_cache: Reuse the result of a test whose data, settings and code are unchanged.
        dask: The address of a Dask scheduler, whose workers then run the tests.
        card_only: Publish nothing but README.md.
    """
    planned = plan(_as_list(sources), settings, publish, out)
    return audit_planned.fn(planned, settings, publish, use_cache, dask, card_only)


def _run_name(planned: list[Planned], **_: Any) -> str:
    name = dataset_name if planned[1:] else title
    return f"{named(name(each.target) for each in planned)}: audit"


@flow("audit", _run_name)
def audit_planned(
    planned: list[Planned],
    settings: Settings,
    publish: Mode | None,
    use_cache: bool,
    dask: str | None,
    card_only: bool = False,
) -> list[Report]:
    """The audit after `plan`, which the command line calls while Prefect's server is starting.

    A failure stops only its own split. It is raised once the others are done.
    """
    publisher = in_one_commit(publish, card_only=card_only)
    jobs = [Job(each.target, settings, home(), use_cache) for each in planned]

    def attempt(number: int) -> Measured | Exception:
        started, each, later = time.time(), planned[number], iter(jobs[number + 1 :])
        try:
            report = runner.measure(jobs[number], then=lambda: next(later, None))
        except Exception as error:
            return error
        return Measured(report, Occasion(started, off_main=each.off_main), each.out)

    reports: list[Report] = []
    failures: list[tuple[str, Exception]] = []
    with runner_for(dask, settings.device) as runner:
        attempts = runner.map(attempt, range(len(planned)))
        for _, together in groupby((each.target for each in planned), lambda it: it.source):
            splits = list(together)
            done = [(title(target), next(attempts)) for target in splits]
            failures += [(name, it) for name, it in done if isinstance(it, Exception)]
            measured = [it for _, it in done if isinstance(it, Measured)]
            try:
                delivered = deliver(measured, publisher, card_only=card_only)
                reports += [each.report for each in delivered]
                raise_failure(delivered)
            except Exception as error:
                failures.append((dataset_name(splits[0]), error))
    for name, failure in failures[1:]:
        terminal.say(f"{name} failed: {one_line(failure)}")
    if failures:
        name, failure = failures[0]
        if len(planned) > 1:
            failure.add_note(name)
        raise failure
    return reports
