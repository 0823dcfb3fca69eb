"""The view of MLflow's table, which hides every metric and tag until they are chosen."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING

from .fields import LATEST
from .latest import mark_latest, read_histories

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Experiment

_NAME = "symaudit"
# Raise it with any change below: the experiment and the browser then take the view anew, once.
VERSION = 2
_VERSION_TAG = "symaudit.view"
_LAYOUT = "workflowType=machine_learning"
# In pixels. MLflow at times loses their order, so all must fit a window of 1280 together. Those up
# to t also fit beside the assistant's panel, which it opens on a first visit.
_FIXED = {"attributes.`Run Name`": 203, "runDateAndNestInfo": 110}
_CHOSEN = {
    "tags.`verdict`": 112,
    "metrics.`m`": 66,
    "metrics.`bits`": 66,
    "metrics.`t`": 66,
    "tags.`group`": 70,
    f"tags.`{LATEST}`": 70,
}
VIEW = {
    "searchFilter": f"tags.{LATEST} = 'true'",
    "orderByKey": "metrics.`m`",
    "orderByAsc": False,
    "selectedColumns": [*_CHOSEN],
    "columnOrder": [*_FIXED, *_CHOSEN],
    "columnWidths": _FIXED | _CHOSEN,
}


def is_outdated(experiment: Experiment) -> bool:
    return int(experiment.tags.get(_VERSION_TAG, 0)) < VERSION


def refresh(client: MlflowClient, experiment: Experiment) -> None:
    """Runs may have been deleted, or come from release 0.1.0, whose runs the view would hide."""
    mark_latest(client, read_histories(client, experiment.experiment_id))
    if is_outdated(experiment):
        tags = {f"mlflow.sharedViewState.{_NAME}": json.dumps(VIEW), _VERSION_TAG: str(VERSION)}
        for key, value in tags.items():
            client.set_experiment_tag(experiment.experiment_id, key, value)


def runs_page(server: str, experiment: str) -> str:
    return f"{server}/#/experiments/{experiment}/runs?{_LAYOUT}&viewStateShareKey={_NAME}"


def run_page(server: str, experiment: str, run_id: str) -> str:
    """The short address, without the experiment, would lose the layout."""
    return f"{server}/#/experiments/{experiment}/runs/{run_id}?{_LAYOUT}"
