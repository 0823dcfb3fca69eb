"""The MLflow store and its experiment, made on first use."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from ..runtime.environment import configured_imports, home
from ..runtime.errors import OutageError, explained, without_password
from ..runtime.locks import lock_named
from . import view

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Experiment

_PACKAGES = {"botocore": "boto3", "google": "google-cloud-storage", "azure": "azure-storage-blob"}


class TrackingError(OutageError):
    """MLflow could not be reached, or refused a request."""


def tracking_uri() -> str:
    return os.environ.get("MLFLOW_TRACKING_URI") or _own_uri()


def shown_uri() -> str:
    return without_password(tracking_uri())


def is_served() -> bool:
    return urlsplit(tracking_uri()).scheme in ("http", "https")


def own_database() -> Path | None:
    """None if the user has chosen another store."""
    return home() / "mlflow.db" if tracking_uri() == _own_uri() else None


def experiment_name() -> str:
    # Databricks keeps experiments in its workspace, under absolute paths.
    usual = "/Shared/symaudit" if tracking_uri().startswith("databricks") else "symaudit"
    return os.environ.get("MLFLOW_EXPERIMENT_NAME") or usual


@contextmanager
def connection() -> Iterator[MlflowClient]:
    """A client whose failures, within the block, become one TrackingError."""
    with configured_imports():
        from mlflow import MlflowClient
        from mlflow.exceptions import MlflowException
        from sqlalchemy.exc import SQLAlchemyError

    try:
        # Two processes that create one database at once crash in its migrations.
        with lock_named(home(), "mlflow"):
            if database := own_database():
                _create(database)
            client = MlflowClient(tracking_uri())
        yield client
    except (MlflowException, SQLAlchemyError, OSError) as error:
        # Prefect logs the chain of errors, and MLflow's own repeat the URI with its password.
        raise _failure(error, "failed") from None


def warm_up() -> None:
    """Load MLflow, which takes seconds, while there is something else to wait for."""
    with configured_imports():
        import mlflow  # noqa: F401

    # Of all stores, only ours survives a kill while it is made.
    if own_database():
        # A failure shows again when the run is recorded, once the results are safe.
        with suppress(TrackingError), connection():
            pass


@contextmanager
def artifact_store(artifact_uri: str, run_id: str) -> Iterator[None]:
    """A remote one is reached through its provider's library, which has errors of its own."""
    place = without_password(artifact_uri.partition(run_id)[0])
    try:
        yield
    except ImportError as error:
        package = _PACKAGES.get((error.name or "").partition(".")[0], error.name)
        raise TrackingError(
            f"MLflow keeps its artifacts at {place}, which needs {package}; "
            f"run `pip install {package}`."
        ) from None
    except Exception as error:
        remedy = "Check the address and the credentials of that store."
        raise _failure(error, f"could not use its artifacts at {place}", remedy) from None


def _failure(error: Exception, what: str, remedy: str = "") -> TrackingError:
    cause = " ".join(str(explained(error)).replace(tracking_uri(), shown_uri()).split())
    if "Max retries exceeded" in cause:
        cause = "it does not answer"
    message = f"MLflow at {shown_uri()} {what}: {cause[:300].rstrip('.')}. {remedy}"
    return TrackingError(message.rstrip())


def live_experiment(client: MlflowClient, name: str) -> Experiment | None:
    found = client.get_experiment_by_name(name)
    return found if found and found.lifecycle_stage != "deleted" else None


def audits_experiment(client: MlflowClient) -> str:
    """Its id. It is made if need be, and has our view."""
    found = experiment(client, experiment_name())
    if view.is_outdated(found):
        view.refresh(client, found)
    return str(found.experiment_id)


def experiment(client: MlflowClient, name: str) -> Experiment:
    with lock_named(home(), "mlflow"):
        if found := client.get_experiment_by_name(name):
            if found.lifecycle_stage != "deleted":
                return found
            _free_the_name(client, name, found.experiment_id)
        # Left to itself, a SQLite store keeps artifacts in whichever folder the command ran in.
        is_local = tracking_uri().startswith("sqlite:")
        made = client.create_experiment(
            name,
            artifact_location=(home() / "artifacts").as_uri() if is_local else None,
            tags={"mlflow.experimentKind": "custom_model_development"},
        )
        return client.get_experiment(made)


def _free_the_name(client: MlflowClient, name: str, deleted: str) -> None:
    """A deleted experiment takes no runs but keeps its name, and only a live one can be renamed."""
    from mlflow.exceptions import MlflowException

    try:
        client.restore_experiment(deleted)
        client.rename_experiment(deleted, f"{name} (deleted, {deleted})")
        client.delete_experiment(deleted)
    except MlflowException as error:
        remedy = "Restore it, or set MLFLOW_EXPERIMENT_NAME to another name."
        raise _failure(error, f"has deleted the experiment {name}", remedy) from None


def _own_uri() -> str:
    return f"sqlite:///{home() / 'mlflow.db'}"


def _create(database: Path) -> None:
    """Build it under another name, since MLflow cannot open one that a kill left half made."""
    draft = database.with_name(f".{database.name}")
    if database.exists():
        return
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    for leftover in home().glob(f"{draft.name}*"):
        leftover.unlink()
    SqlAlchemyStore(f"sqlite:///{draft}", (home() / "artifacts").as_uri()).engine.dispose()
    draft.replace(database)
