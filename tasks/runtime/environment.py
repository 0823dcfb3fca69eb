"""Where the state lives, and the variables that keep the embedded libraries private and quiet.

The libraries read these variables on import, so this module imports none of them. A variable that
the user has set is left alone.
"""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from platformdirs import user_data_path

from ...symmetry.errors import InputError, SetupError
from .errors import disk_full, explained

_NO_TELEMETRY = {
    "DO_NOT_TRACK": "true",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_UPDATE_DOWNLOAD_COUNTS": "0",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
}
_TIMEOUTS = {
    # By default MLflow waits four minutes for a server that is down.
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2",
    "PREFECT_SERVER_EPHEMERAL_STARTUP_TIMEOUT_SECONDS": "180",
}
# By default torch's idle threads spin for long. Beside any other work, that makes a step of a
# small network ten times slower.
_THREADS = {"GOMP_SPINCOUNT": "2000"}
_DEFAULTS = _NO_TELEMETRY | _TIMEOUTS | _THREADS
_QUIET = {
    "DASK_LOGGING__DISTRIBUTED": "error",
    "DATASETS_VERBOSITY": "error",
    "HF_DATASETS_DISABLE_PROGRESS_BARS": "1",
    "HF_HUB_DISABLE_PROGRESS_BARS": "1",
    "HF_HUB_VERBOSITY": "error",
    "MLFLOW_DISABLE_AGENT_HINT": "true",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_LOGGING_LEVEL": "ERROR",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    # The server still receives the logs; only Prefect's copy on the console is dropped.
    "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL",
    "PREFECT_LOGGING_INTERNAL_LEVEL": "CRITICAL",
    "PYTHONWARNINGS": "ignore",
    "TRANSFORMERS_VERBOSITY": "error",
}
_LOOPBACK = ("127.0.0.1", "localhost")
# Prefect's and MLflow's databases start at about this size.
_LEAST_ROOM = 4 << 20


@cache
def own_version() -> str:
    from importlib.metadata import version

    return version("symaudit")


def home() -> Path:
    """The folder of the cache, the reports, MLflow's store and what `watch` remembers."""
    folder = Path(os.environ.get("SYMAUDIT_HOME") or user_data_path("symaudit", appauthor=False))
    folder = folder.expanduser().resolve()
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise SetupError(
            f"Cannot use {folder}: {error.strerror}; set SYMAUDIT_HOME to a folder."
        ) from error
    if not os.access(folder, os.W_OK):
        raise SetupError(f"Cannot write to {folder}; set SYMAUDIT_HOME to another folder.")
    return folder


def with_cause(error: Exception) -> Exception:
    """`error`, or the fault of the machine that is behind it.

    A server that fails on a full disk has no room to log why.
    """
    if isinstance(error := explained(error), InputError):
        return error
    with suppress(OSError, SetupError):
        for folder in (home(), tempfile.gettempdir()):
            if shutil.disk_usage(folder).free < _LEAST_ROOM:
                return disk_full(folder)
    return error


def configure_libraries() -> None:
    """For a process that runs a command, a flow or a job."""
    _set_defaults(_DEFAULTS)
    # A proxy cannot reach the servers that we start. Libraries differ in which spelling they read.
    if any(name.lower() in ("http_proxy", "https_proxy", "all_proxy") for name in os.environ):
        given = os.environ.get("no_proxy") or os.environ.get("NO_PROXY")
        if given != "*":
            hosts = dict.fromkeys([*(given.split(",") if given else ()), *_LOOPBACK])
            os.environ.update(dict.fromkeys(("no_proxy", "NO_PROXY"), ",".join(hosts)))


@contextmanager
def configured_imports() -> Iterator[None]:
    """For libraries that read the variables as they load. The environment is left as it was."""
    added = _DEFAULTS.keys() - os.environ.keys()
    _set_defaults(_DEFAULTS)
    try:
        yield
    finally:
        for name in added:
            os.environ.pop(name, None)


def quiet_libraries() -> None:
    """For the command line, which tells the user all that matters by itself."""
    configure_libraries()
    _set_defaults(_QUIET)
    if not (Path.home() / ".prefect").exists():
        _set_defaults({"PREFECT_HOME": str(home() / "prefect")})


def _set_defaults(variables: dict[str, str]) -> None:
    for name, value in variables.items():
        os.environ.setdefault(name, value)
