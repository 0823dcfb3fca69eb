"""What `watch` skipped or failed on, in an experiment of its own beside that of the audits.

A run states all that stands against one dataset at its time, so the newest one counts.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel

from . import store
from .latest import search
from .writing import new_run

_TAG = "setback."


class Setback(BaseModel, frozen=True):
    """Of one split, or with no `config` of the dataset as a whole."""

    status: Literal["skipped", "failed"]
    reason: str
    config: str | None = None
    split: str | None = None


@dataclass(frozen=True)
class Visit:
    """`time` is in milliseconds."""

    source: str
    revision: str | None
    time: int
    setbacks: Sequence[Setback]


def log_visit(visit: Visit) -> None:
    # In ASCII, since a tag has its unusual characters spelled out, and not as JSON would.
    tags = {f"{_TAG}{n}": json.dumps(vars(each)) for n, each in enumerate(visit.setbacks)}
    tags |= {"source": visit.source, "revision": visit.revision or ""}
    with store.connection() as client:
        experiment = store.experiment(client, _experiment_name()).experiment_id
        with new_run(client, experiment, visit.source, tags, visit.time / 1000):
            pass


def read_visits() -> list[Visit]:
    with store.connection() as client:
        experiment = store.live_experiment(client, _experiment_name())
        runs = list(search(client, experiment.experiment_id)) if experiment else []
    return [
        Visit(
            tags["source"],
            tags.get("revision") or None,
            run.info.start_time,
            [Setback.model_validate_json(tags[key]) for key in tags if key.startswith(_TAG)],
        )
        for run in runs
        if "source" in (tags := run.data.tags)
    ]


def _experiment_name() -> str:
    return f"{store.experiment_name()} (not audited)"
