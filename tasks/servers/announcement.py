"""How a running `symaudit ui` tells the other commands on its home where its servers are."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path

import psutil

from ..runtime.environment import home
from ..runtime.files import write_atomically


@dataclass(frozen=True)
class Addresses:
    """Of the servers that `symaudit ui` started itself. `store` is what its MLflow shows."""

    prefect: str | None
    mlflow: str | None
    store: str


@contextmanager
def announced(addresses: Addresses) -> Iterator[None]:
    me = psutil.Process()
    content = {"pid": me.pid, "started": me.create_time(), "addresses": asdict(addresses)}
    write_atomically(_file(), json.dumps(content).encode())
    try:
        yield
    finally:
        _file().unlink(missing_ok=True)


def running_ui() -> Addresses | None:
    """None also if the file is from a killed process, or from another machine with this home."""
    with suppress(FileNotFoundError, psutil.NoSuchProcess):
        content = json.loads(_file().read_bytes())
        ui = psutil.Process(content["pid"])
        # The start time of a process shifts a little when the clock is set.
        if abs(ui.create_time() - content["started"]) < 5 and ui.status() != psutil.STATUS_ZOMBIE:
            return Addresses(**content["addresses"])
    return None


def _file() -> Path:
    return home() / "ui.json"
