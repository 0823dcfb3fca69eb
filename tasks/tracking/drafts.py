"""An audit's run as plain values, which any process that has MLflow loaded can write."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..audits.base import Point
from ..runtime.names import inline
from . import fields, store, view
from .history import Change
from .latest import mark_latest, read_histories
from .writing import log, new_run

if TYPE_CHECKING:
    from mlflow import MlflowClient


@dataclass(frozen=True)
class NestedDraft:
    name: str
    points: Sequence[Point]
    parameters: Mapping[str, str]


@dataclass(frozen=True)
class RunDraft:
    """`dataset` has the arguments of MLflow's `Dataset`, and `files` each artifact's text.

    In those, `stand_in` holds the place of the run's id. `since` is as in an `Occasion`.
    """

    name: str
    started: float
    tags: Mapping[str, str]
    points: Sequence[Point]
    parameters: Mapping[str, str]
    dataset: Mapping[str, str]
    files: Mapping[str, str]
    stand_in: str
    nested: Sequence[NestedDraft]
    since: str | None


def write(draft: RunDraft) -> tuple[str, Change | None]:
    """Returns the run's id, and how it changed the verdict."""
    with store.connection() as client:
        experiment = store.audits_experiment(client)
        run_id = _write_run(client, experiment, draft)
        found = read_histories(client, experiment, inline(draft.parameters["source"]))
        mark_latest(client, found)
    changes = (history.change_by(run_id, draft.since) for history in found)
    return run_id, next(filter(None, changes), None)


def _write_run(client: MlflowClient, experiment: str, draft: RunDraft) -> str:
    from mlflow.entities import Dataset, DatasetInput, InputTag

    tags = dict(draft.tags)
    # Unless the browser is set otherwise, a run opens in a layout with no link to the table.
    tags[fields.DESCRIPTION] += f"\n\n[All audits]({view.runs_page('.', experiment)})"
    with new_run(client, experiment, draft.name, tags, draft.started) as run:
        run_id: str = run.run_id
        log(client, run_id, draft.points, draft.parameters)
        context = InputTag("mlflow.data.context", "audit")
        client.log_inputs(run_id, [DatasetInput(Dataset(**draft.dataset), [context])])
        with store.artifact_store(run.artifact_uri, run_id):
            for file, text in draft.files.items():
                client.log_text(run_id, text.replace(draft.stand_in, run_id), file)
        for each in draft.nested:
            with new_run(client, experiment, each.name, {"mlflow.parentRunId": run_id}) as nested:
                log(client, nested.run_id, each.points, each.parameters)
        # Now, so that `mark_latest` here cannot undo what a later run elsewhere has marked.
        client.set_tag(run_id, fields.LATEST, "true")
    return run_id


def experiment_of(run_id: str) -> str:
    with store.connection() as client:
        return str(client.get_run(run_id).info.experiment_id)
