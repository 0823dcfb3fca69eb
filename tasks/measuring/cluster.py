"""Jobs on a Dask cluster. A whole job goes to one worker, which prepares its rows once."""

import os
import socket
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from tempfile import NamedTemporaryFile
from typing import Any, TypeVar
from urllib.parse import urlsplit

from distributed import Client, KilledWorker
from prefect.settings import get_current_settings
from prefect_dask import DaskTaskRunner

from ...symmetry.errors import InputError
from ..report import Report
from ..report.naming import title
from ..runtime import terminal
from ..runtime.environment import home
from ..runtime.errors import OutageError, ServiceError
from ..runtime.threads import in_threads
from .ahead import NextJob
from .job import Job, measure

T = TypeVar("T")
R = TypeVar("R")

CONNECT_LIMIT_S = 15
_LOST = (CancelledError, OSError)
_LOOPBACK = (None, "localhost", "127.0.0.1", "::1")


class DaskRunner:
    def __init__(self, client: Client, device: str | None) -> None:
        self._client, self._device = client, device

    def measure(self, job: Job, then: NextJob | None = None) -> Report:
        name, resources = title(job.target), self._resources()
        terminal.say(f"{name}: sent to the cluster")
        try:
            with self._asking_the_scheduler():
                future = self._client.submit(measure, job, resources=resources, return_type="state")
                state: Any = future.result()
        except KilledWorker as error:
            raise ServiceError(f"Every worker that took {name} died; is memory short?") from error
        report: Report = state.result()
        columns = ", ".join(f"{role}={column}" for role, column in report.dataset.columns.items())
        terminal.say(f"{name}: read as {report.dataset.kind}; {columns}")
        return report

    def map(self, function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        # Twice the workers, so that none idles while a result is being published.
        return in_threads(function, items, 2 * max(2, len(self._workers())))

    def _resources(self) -> dict[str, int]:
        """A job takes a worker's GPU if it could use one, so each has one job at a time."""
        has_gpu = any(worker["resources"].get("GPU") for worker in self._workers())
        if not has_gpu and (self._device or "").startswith("cuda"):
            raise OutageError('No Dask worker declares a GPU; start one with --resources "GPU=1".')
        return {"GPU": 1} if has_gpu and self._device != "cpu" else {}

    def _workers(self) -> list[dict]:
        with self._asking_the_scheduler():
            return list(self._client.scheduler_info(n_workers=-1)["workers"].values())

    @contextmanager
    def _asking_the_scheduler(self) -> Iterator[None]:
        """A job's own failure comes back inside its state, so it is never taken for this one."""
        try:
            yield
        except Exception as error:
            if self._client.status == "running" and not isinstance(error, _LOST):
                raise
            raise OutageError("The Dask scheduler is gone; finished tests are kept.") from error


@contextmanager
def connected(address: str, device: str | None) -> Iterator[DaskRunner]:
    with DaskTaskRunner(address=address, client_kwargs={"timeout": CONNECT_LIMIT_S}) as tasks:
        try:
            client = tasks.client
        except ValueError as error:
            raise InputError(
                f"{address!r} is not a Dask address; write it like tcp://host:8786."
            ) from error
        except OSError as error:
            raise ServiceError(f"No Dask scheduler answers at {address}.") from error
        if not client.nthreads():
            terminal.say(f"Waiting for a worker to join {address}.")
            client.wait_for_workers(1)
        _check_what_workers_reach(client)
        yield DaskRunner(client, device)


def _check_what_workers_reach(client: Client) -> None:
    api_host = urlsplit(get_current_settings().api.url or "").hostname
    hosts = set(client.run(socket.gethostname).values())
    if api_host in _LOOPBACK and hosts - {socket.gethostname()}:
        raise InputError(
            "Workers on other machines cannot reach a Prefect server on loopback; set "
            "PREFECT_API_URL to an address that they can."
        )
    with NamedTemporaryFile(dir=home(), prefix=".") as probe:
        if not all(client.run(os.path.exists, probe.name).values()):
            terminal.say(f"Some workers do not see {home()}, so they do not share its cache.")
