"""What every kind of run shares: how it starts and ends, and how figures get into it."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from ..audits.base import Point
from ..runtime.names import inline, printable

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import RunInfo


@contextmanager
def new_run(
    client: MlflowClient,
    experiment: str,
    name: str,
    tags: Mapping[str, str],
    started: float | None = None,
) -> Iterator[RunInfo]:
    """Yields a run that is FINISHED only once the whole block has ended well."""
    run = client.create_run(
        experiment,
        start_time=None if started is None else int(started * 1000),
        tags={key: printable(text) for key, text in tags.items()}
        | {"mlflow.source.name": "symaudit"},
        run_name=name,
    ).info
    try:
        yield run
    except BaseException:
        with suppress(Exception):
            client.set_terminated(run.run_id, "FAILED")
        raise
    client.set_terminated(run.run_id)


def log(
    client: MlflowClient, run_id: str, points: Iterable[Point], parameters: Mapping[str, str]
) -> None:
    """Undefined figures are left out."""
    from mlflow.entities import Metric, Param

    now = int(time.time() * 1000)
    client.log_batch(
        run_id,
        metrics=[Metric(name, value, now, at) for name, value, at in points if value is not None],
        params=[Param(key, inline(text)) for key, text in parameters.items()],
        synchronous=True,
    )
