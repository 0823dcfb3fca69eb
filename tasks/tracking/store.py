"""The MLflow store and its experiment, made on first use."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import urlsplit

from mlflow import MlflowClient
from mlflow.exceptions import MlflowException
from sqlalchemy.exc import SQLAlchemyError

from ..runtime.environment import home
from ..runtime.errors import OutageError, without_password
from ..runtime.locks import lock_named
from ..servers.announcement import running_ui

# MLflow's table hides every metric and tag until they are chosen, so the experiment has a view.
_VIEW_NAME = "symaudit"
_VIEW = {
    "orderByKey": "metrics.`m`",
    "orderByAsc": False,
    "selectedColumns": [
        *(f"metrics.`{name}`" for name in ("m", "bits", "t")),
        *(f"tags.`{name}`" for name in ("verdict", "task_verdict", "group", "kind", "preserved")),
    ],
}


class TrackingError(OutageError):
    """MLflow could not be reached, or refused a request."""


def tracking_uri() -> str:
    return os.environ.get("MLFLOW_TRACKING_URI") or _own_uri()


def shown_uri() -> str:
    return without_password(tracking_uri())


def is_served() -> bool:
    return urlsplit(tracking_uri()).scheme in ("http", "https")


def run_address(run_id: str) -> str:
    """Where a person finds the run."""
    server = shown_uri() if is_served() else None
    if (ui := running_ui()) and ui.mlflow and ui.store == shown_uri():
        server = ui.mlflow
    return f"{server}/#/runs/{run_id}" if server else f"{run_id} (`symaudit ui` opens it)"


def runs_page(server: str, experiment: str) -> str:
    view = f"workflowType=machine_learning&viewStateShareKey={_VIEW_NAME}"
    return f"{server}/#/experiments/{experiment}/runs?{view}"


def experiment_name() -> str:
    return os.environ.get("MLFLOW_EXPERIMENT_NAME") or "symaudit"


@contextmanager
def connection() -> Iterator[MlflowClient]:
    """A client whose failures, within the block, become one TrackingError."""
    try:
        # Two processes that create one database at once crash in its migrations.
        with lock_named(home(), "mlflow"):
            if tracking_uri() == _own_uri():
                _create_own_database()
            client = MlflowClient(tracking_uri())
        yield client
    except (MlflowException, SQLAlchemyError, OSError) as error:
        cause = " ".join(str(error).replace(tracking_uri(), shown_uri()).split())
        if "Max retries exceeded" in cause:
            cause = "it does not answer"
        # Prefect logs the chain of errors, and MLflow's own repeat the URI with its password.
        raise TrackingError(f"MLflow at {shown_uri()} failed: {cause[:300].rstrip('.')}.") from None


def experiment_id(client: MlflowClient) -> str:
    with lock_named(home(), "mlflow"):
        if found := client.get_experiment_by_name(experiment_name()):
            return str(found.experiment_id)
        # Left to itself, a SQLite store keeps artifacts in whichever folder the command ran in.
        is_local = tracking_uri().startswith("sqlite:")
        return client.create_experiment(
            experiment_name(),
            artifact_location=(home() / "artifacts").as_uri() if is_local else None,
            tags={
                "mlflow.experimentKind": "custom_model_development",
                f"mlflow.sharedViewState.{_VIEW_NAME}": json.dumps(_VIEW),
            },
        )


def _own_uri() -> str:
    return f"sqlite:///{home() / 'mlflow.db'}"


def _create_own_database() -> None:
    """Build it under another name, since MLflow cannot open one that a kill left half made."""
    database, draft = home() / "mlflow.db", home() / ".mlflow.db"
    if database.exists():
        return
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    for leftover in home().glob(f"{draft.name}*"):
        leftover.unlink()
    SqlAlchemyStore(f"sqlite:///{draft}", (home() / "artifacts").as_uri()).engine.dispose()
    draft.replace(database)
