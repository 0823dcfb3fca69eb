"""Clearing up after a killed process: its downloads, and its runs that Prefect shows as running.

Run as a module, it does so once its stdin closes. What that misses, as after a power cut, the next
command finds.
"""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import UUID

from ..runtime.claims import abandoned, claimed, discard, sweep_scratch
from ..runtime.environment import home

# A run that this server does not know is another's, which a later command may use again.
_KEPT_FOR_S = 7 * 86_400
_KILLED = "The process was killed."
# Our servers write task runs in batches, this often.
RECORDED_WITHIN_S = 1


@contextmanager
def noting_the_run() -> Iterator[None]:
    """Around the body of a flow."""
    from prefect.runtime import flow_run

    with claimed(_running()) as folder:
        if flow_run.id:
            (folder / str(flow_run.id)).touch()
        yield


@contextmanager
def cleared_up_after_a_kill(api_url: str) -> Iterator[None]:
    end_killed_runs(api_url)
    command = [sys.executable, "-P", "-m", __name__]
    quiet = subprocess.DEVNULL
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, start_new_session=True
    ) as helper:
        try:
            yield
        finally:
            helper.kill()


def end_killed_runs(api_url: str) -> None:
    for folder in abandoned(_running()):
        with suppress(OSError):
            ended = all(_end(UUID(note.name), api_url) for note in folder.iterdir())
            if ended or time.time() - folder.stat().st_mtime > _KEPT_FOR_S:
                discard(folder)


def _end(run_id: UUID, api_url: str) -> bool:
    from httpx import HTTPError
    from prefect import get_client
    from prefect.client.schemas.filters import FlowRunFilter, FlowRunFilterId
    from prefect.exceptions import ObjectNotFound
    from prefect.settings import PREFECT_API_URL, temporary_settings
    from prefect.states import Crashed

    with (
        suppress(ObjectNotFound, HTTPError),
        temporary_settings({PREFECT_API_URL: api_url}),
        get_client(sync_client=True) as client,
    ):
        of_the_run = FlowRunFilter(id=FlowRunFilterId(any_=[run_id]))
        for task in client.read_task_runs(flow_run_filter=of_the_run):
            if task.state and not task.state.is_final():
                client.set_task_run_state(task.id, Crashed(message=_KILLED), force=True)
        if (state := client.read_flow_run(run_id).state) and not state.is_final():
            client.set_flow_run_state(run_id, Crashed(message=_KILLED), force=True)
        return True
    return False


def _running() -> Path:
    (folder := home() / "running").mkdir(exist_ok=True)
    return folder


if __name__ == "__main__":
    sys.stdin.buffer.read()
    time.sleep(0.2)  # the system may close the pipe before it frees the locks
    sweep_scratch()
    time.sleep(RECORDED_WITHIN_S)
    end_killed_runs(os.environ["PREFECT_API_URL"])
