"""Runs that another process writes: `symaudit ui`, or a child of the command."""

import json
import os
import stat
import sys
from contextlib import ExitStack
from multiprocessing import AuthenticationError
from multiprocessing.connection import Client
from unittest import mock

import psutil
import pytest
from mlflow import MlflowClient

from symaudit.tasks import tracking
from symaudit.tasks.runtime.environment import quiet_libraries
from symaudit.tasks.tracking import recorder, ui_recorder

from ..reports import log

OWN_ID = "__import__('os').getpid()"


@pytest.fixture
def as_a_command(home):
    with mock.patch.dict(os.environ):
        quiet_libraries()
        yield


@pytest.fixture
def start(as_a_command):
    """Starts the recorder as if MLflow were not loaded here, and gives its process."""
    with ExitStack() as stack:

        def started():
            with mock.patch.dict(sys.modules):
                del sys.modules["mlflow"]
                stack.enter_context(recorder.started())
            return psutil.Process(recorder.call(eval, OWN_ID))

        yield started


def stored(client, run_id, folder):
    """All that a run holds, but for its id and its times."""
    run = client.get_run(run_id)
    files = (folder / run_id).resolve()
    files.mkdir()
    client.download_artifacts(run_id, "", str(files))
    texts = {path.name: path.read_text() for path in files.iterdir()}
    assert json.loads(texts["report.json"])["mlflow_run_id"] == run_id
    texts = {name: text.replace(run_id, "") for name, text in texts.items()}
    return run.info.status, run.data.to_dictionary(), run.inputs.to_dictionary(), texts


def test_the_ui_writes_the_run_that_the_command_would(start, mlflow_client, tmp_path):
    here, _ = log("recorded/twice")
    expected = stored(mlflow_client, here, tmp_path)
    assert start().cmdline()[-1] == "ui"
    with mock.patch.object(MlflowClient, "create_run", side_effect=AssertionError):
        there, _ = log("recorded/twice")
        assert stored(mlflow_client, there, tmp_path) == expected
        _, change = log("recorded/twice", "none", 0.5, "b")
    assert (change.was.run_id, change.now.verdict) == (there, "none")


def test_the_ui_serves_only_its_user_and_its_own_settings(as_a_command, home, monkeypatch):
    assert stat.S_IMODE((home / "recorder.json").stat().st_mode) == 0o600
    with pytest.raises(AuthenticationError):
        Client(json.loads((home / "recorder.json").read_text())["address"], authkey=b"wrong")
    assert ui_recorder.found()(b"not a call")
    with mock.patch.dict(os.environ, MLFLOW_EXPERIMENT_NAME="another"):
        assert ui_recorder.found() is None
    monkeypatch.setattr(ui_recorder, "code_hash", lambda *_: "of another release")
    assert ui_recorder.found() is None


def test_a_child_writes_runs_and_errors_and_its_death_loses_none(start, mlflow_client, tmp_path):
    os.environ["MLFLOW_EXPERIMENT_NAME"] = "of a child"
    child = start()
    assert child.ppid() == os.getpid()
    with mock.patch.object(MlflowClient, "create_run", side_effect=AssertionError):
        there, _ = log("recorded/apart")
    expected = stored(mlflow_client, there, tmp_path)
    assert not recorder.call(eval, "{'prefect', 'torch'} & __import__('sys').modules.keys()")
    with (
        mock.patch.object(MlflowClient, "get_run", side_effect=AssertionError),
        pytest.raises(tracking.TrackingError, match="not found"),
    ):
        tracking.run_address("0" * 32)

    child.kill()
    here, _ = log("recorded/apart")
    assert stored(mlflow_client, here, tmp_path) == expected
