"""One pass over the Hub, and serving such passes on a schedule."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal, cast

import prefect
from httpx import HTTPError
from prefect.artifacts import create_markdown_artifact
from prefect.client.schemas.objects import FlowRun, State
from prefect.deployments.runner import RunnerDeployment
from prefect.schedules import Cron, Schedule
from prefect.types.entrypoint import EntrypointType

from ..symmetry.errors import InputError
from ..tasks import publishing
from ..tasks.delivering.fail_on import check_can_be_met, met_by, raise_if_met
from ..tasks.measuring.cache import plain
from ..tasks.measuring.devices import device_name
from ..tasks.measuring.runners import runner_for
from ..tasks.report import Report
from ..tasks.report.naming import named
from ..tasks.runtime import terminal
from ..tasks.runtime.environment import home
from ..tasks.runtime.errors import one_line
from ..tasks.runtime.flows import flow, rename_run
from ..tasks.runtime.locks import locked
from ..tasks.settings.model import DEFAULT_SETTINGS, Settings
from ..tasks.tracking import TrackingError
from ..tasks.watching.identity import deployment_id
from ..tasks.watching.listing import list_datasets
from ..tasks.watching.memory import Memory
from ..tasks.watching.one_dataset import DatasetWatcher
from ..tasks.watching.one_pass import run_pass
from ..tasks.watching.tally import Tally


def _tell_failure(flow: object, flow_run: FlowRun, state: State) -> None:
    """Under --cron a pass has no caller that would print its error."""
    if flow_run.deployment_id:
        terminal.say(f"The pass failed. {(state.message or '').rpartition('Error: ')[2]}")


def _scope(author: str | None, search: str | None, tags: list[str] | None, **_: Any) -> str:
    return " ".join(filter(None, [author, search, *(tags or [])])) or "all"


@flow("watch", lambda **given: f"{_scope(**given)}: watch", on_failure=[_tell_failure])
def watch(
    *,
    author: str | None = None,
    search: str | None = None,
    tags: list[str] | None = None,
    limit: int | None = None,
    publish: Literal["pr"] | None = None,
    allow_namespaces: list[str] | None = None,
    settings: Settings = DEFAULT_SETTINGS,
    dask: str | None = None,
    card_only: bool = False,
    fail_on: list[str] | None = None,
) -> list[Report]:
    """Audit the Hub's datasets that are new, or whose data has changed, since the last pass.

    Args:
        author: Only the datasets of this user or organization.
        search: Only those with this text in their id.
        tags: Only those with all these tags.
        limit: Audit at most this many datasets, and leave the rest for the next pass.
        publish: Propose each result to its card. Empty: nothing is written to any dataset.
        allow_namespaces: Publish to these too, besides the token's own.
        settings: What to audit and how.
        dask: The address of a Dask scheduler, whose workers then run the tests.
        card_only: Publish nothing but README.md.
        fail_on: End as failed if a verdict has `changed`, or reaches one of these grades.
    """
    terminal.forward_warnings()
    check_watch(settings, limit, dask, fail_on)
    allowed = sorted({name.lower() for name in allow_namespaces or []}) if publish else []
    namespaces = {*publishing.own_namespaces(), *allowed} if publish else None
    memory = Memory.of_watch(home(), settings, publish, allowed)
    tally = Tally()
    with (
        locked(home(), str(memory.folder), "another pass"),
        runner_for(dask, settings.device) as runner,
    ):
        watcher = DatasetWatcher(runner, memory, settings, namespaces, card_only)
        try:
            run_pass(watcher, list_datasets(author, search, tags or []), limit, tally)
        except Exception as error:
            # The next pass will meet this fault again, but not these audits.
            if not any(met_by(each, tally.reports, tally.changed) for each in fail_on or []):
                raise
            terminal.say(one_line(error))
        finally:
            _tell(tally, _scope(author, search, tags), memory)
    for verdict in fail_on or []:
        raise_if_met(verdict, tally.reports, tally.changed)
    return tally.reports


def _tell(tally: Tally, scope: str, memory: Memory) -> None:
    """What a pass could not tell MLflow, the next one does."""
    for line in tally.lines():
        terminal.say(line)
    with _or_said("MLflow lacks what this pass skipped"):
        memory.log_setbacks()
    with _or_said("Prefect lacks the tally of this pass"):
        create_markdown_artifact(tally.markdown(), "symaudit-pass", "The tally of a pass")
        if tally.sources:
            rename_run(f"{scope}: watch of {named(tally.sources)}")


@contextmanager
def _or_said(lacking: str) -> Iterator[None]:
    try:
        yield
    except (TrackingError, HTTPError) as error:
        terminal.say(f"{lacking}. {one_line(error)}")


def check_watch(
    settings: Settings, limit: int | None, dask: str | None, fail_on: list[str] | None
) -> None:
    """A mistake of ours must not be remembered as a reason to skip every dataset."""
    settings.check()
    for verdict in fail_on or []:
        check_can_be_met(verdict, settings.tests)
    if settings.device and not dask:
        device_name(settings.device)
    if limit is not None and limit < 1:
        raise InputError(f"--limit is {limit}; give at least 1.")
    if settings.revision:
        raise InputError("A watch follows each dataset's main branch; leave the revision out.")


def schedule(cron: str) -> Schedule:
    try:
        return Cron(cron, timezone="UTC", slug="passes")
    except ValueError as error:
        raise InputError(f"{cron!r} is not a cron expression; hourly is '0 * * * *'.") from error


def serve(when: Schedule, parameters: dict[str, Any]) -> None:
    """Run a pass at each tick until interrupted. Each set of parameters is its own deployment."""
    name = re.sub(r"\W+", "-", _scope(*map(parameters.get, ("author", "search", "tags"))))[:40]
    deployment = watch.to_deployment(
        name=f"{name}-{deployment_id(parameters)}",
        schedule=when,
        parameters=plain(parameters),
        entrypoint_type=EntrypointType.MODULE_PATH,
    )
    # Not the server's concurrency limit, whose slot a killed pass would keep.
    prefect.serve(cast(RunnerDeployment, deployment), limit=1, print_starting_message=False)
