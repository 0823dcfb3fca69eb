"""One `symaudit ui` serves all these tests, since a server takes longer to start than an audit."""

import json
import logging
import os
import signal
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import pytest
from mlflow import MlflowClient
from prefect.context import refresh_global_settings_context

from symaudit.flows.cli import main
from symaudit.tasks.servers.process import free_port

from .helpers import SYMAUDIT, answers, running, wait_for


@dataclass
class Servers:
    home: Path
    runs_page: str
    prefect: str

    @property
    def mlflow(self):
        return self.runs_page.partition("/#")[0]


@dataclass
class Finished:
    code: int
    out: str
    err: str

    @property
    def reports(self):
        return [json.loads(line) for line in self.out.splitlines()]

    @property
    def report(self):
        assert self.code == 0, self.err
        [report] = self.reports
        return report

    @property
    def error(self):
        [line] = [line for line in self.err.splitlines() if line.startswith("symaudit: ")]
        return line

    @property
    def computed(self):
        """The tests that were not in the cache, such as "task test for energy"."""
        started = [line for line in self.err.splitlines() if line.endswith(" ...")]
        return [line.rpartition(": ")[2][:-4] for line in started if " test" in line]


def pytest_collection_modifyitems(items):
    """The user's servers start as late as they can, since even an idle one takes CPU time."""
    here = [n for n, item in enumerate(items) if item.path.parent == Path(__file__).parent]
    ordered = sorted((items[n] for n in here), key=lambda it: "users_servers" in it.fixturenames)
    for place, item in zip(here, ordered, strict=True):
        items[place] = item


@pytest.fixture(scope="package", autouse=True)
def one_thread():
    """Here and in child processes, which then neither fight for cores nor round differently."""
    import torch

    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    with mock.patch.dict(os.environ, OMP_NUM_THREADS="1"):
        yield
    torch.set_num_threads(threads)


@pytest.fixture(scope="package")
def servers(tmp_path_factory):
    home = tmp_path_factory.mktemp("a home")
    env = os.environ | {"SYMAUDIT_HOME": str(home)}
    with running([*SYMAUDIT, "ui"], env=env, stdout=subprocess.PIPE) as ui:
        addresses = [ui.stdout.readline().split()[-1] for _ in range(2)]
        yield Servers(home, *addresses)


@pytest.fixture(scope="package")
def users_servers(tmp_path_factory):
    """An MLflow and a Prefect server as their own commands start them, as variables."""
    folder, programs = tmp_path_factory.mktemp("theirs"), Path(sys.executable).parent
    mlflow, prefect = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
    env = os.environ | {
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
        "MLFLOW_MODEL_CATALOG_URI": "",
        "PREFECT_HOME": str(folder),
        "PREFECT_API_URL": f"{prefect}/api",
        "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
        "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
    }
    quiet = {"cwd": folder, "env": env, "stdout": subprocess.DEVNULL}
    ports = [url.rpartition(":")[2] for url in (mlflow, prefect)]
    with (
        running([programs / "mlflow", "server", "--workers", 1, "--port", ports[0]], **quiet),
        running([programs / "prefect", "server", "start", "--port", ports[1]], **quiet),
    ):
        wait_for(lambda: answers(f"{mlflow}/health") and answers(f"{prefect}/api/health"), "them")
        yield {"MLFLOW_TRACKING_URI": mlflow, "PREFECT_API_URL": f"{prefect}/api"}


@pytest.fixture
def home(servers, monkeypatch):
    """The home of the running `symaudit ui`."""
    monkeypatch.setenv("SYMAUDIT_HOME", str(servers.home))
    return servers.home


@pytest.fixture
def symaudit(home, capsys):
    """Run the command line in this process, and undo what it does to the process.

    MLflow is loaded here, so the command writes its runs itself, where a test can interfere.
    """
    logger = logging.getLogger("symaudit")

    def call(*arguments):
        capsys.readouterr()
        refresh_global_settings_context()
        on_sigterm = signal.getsignal(signal.SIGTERM)
        with mock.patch.dict(os.environ), mock.patch.multiple(logger, handlers=[], propagate=True):
            code = main(list(map(str, arguments)))
        signal.signal(signal.SIGTERM, on_sigterm)
        return Finished(code, *capsys.readouterr())

    return call


@pytest.fixture
def mlflow_client(home):
    return MlflowClient(f"sqlite:///{home / 'mlflow.db'}")
