"""What every kind of run shares: how it starts and ends, and how figures get into it."""

import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress

from mlflow import MlflowClient
from mlflow.entities import Metric, Param

from ..audits.base import Point
from ..runtime.names import inline, printable


@contextmanager
def new_run(
    client: MlflowClient,
    experiment: str,
    name: str,
    tags: Mapping[str, str],
    started: float | None = None,
) -> Iterator[str]:
    """Yields the id of a run that is FINISHED only once the whole block has ended well."""
    run_id = client.create_run(
        experiment,
        start_time=None if started is None else int(started * 1000),
        tags={key: printable(text) for key, text in tags.items()}
        | {"mlflow.source.name": "symaudit"},
        run_name=name,
    ).info.run_id
    try:
        yield run_id
    except BaseException:
        with suppress(Exception):
            client.set_terminated(run_id, "FAILED")
        raise
    client.set_terminated(run_id)


def log(
    client: MlflowClient, run_id: str, points: Iterable[Point], parameters: Mapping[str, str]
) -> None:
    """Undefined figures are left out."""
    now = int(time.time() * 1000)
    client.log_batch(
        run_id,
        metrics=[Metric(name, value, now, at) for name, value, at in points if value is not None],
        params=[Param(key, inline(text)) for key, text in parameters.items()],
        synchronous=True,
    )
