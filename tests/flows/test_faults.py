"""No result is lost or recomputed, nothing is published twice, no run only looks finished."""

import json
import os
import sqlite3
import subprocess
from contextlib import ExitStack, closing

import httpx
import psutil
from mlflow import MlflowClient
from mlflow.exceptions import MlflowException

from .helpers import (
    GLOBAL_ONLY,
    SYMAUDIT,
    THREE_TESTS,
    deaf_address,
    prefect_runs,
    pull_requests,
    result_of,
    running,
    wait_for,
    write_molecules,
)

PIPES = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}


def statuses(client, name):
    experiment = client.get_experiment_by_name("symaudit").experiment_id
    return [run.info.status for run in client.search_runs([experiment], f"run_name = '{name}'")]


def test_rate_limits_and_outages_at_every_step_change_nothing(symaudit, hub, monkeypatch):
    pauses = []
    monkeypatch.setattr("symaudit.tasks.runtime.hub.sleep", pauses.append)
    write_molecules(hub.root / "lab" / "throttled")
    hub.fail("GET /api/datasets/lab/throttled", status=429, retry_after=7)
    hub.fail(r"GET .*\.parquet", status=503)
    for step in ("whoami", "/discussions", "/commit/"):
        hub.fail(step, status=503, times=2)

    done = symaudit("run", "lab/throttled", *GLOBAL_ONLY, "--json", "--publish", "pr")
    assert done.report["global"]["verdict"] == "strong"
    assert done.computed == ["global test"]
    assert pauses[0] == 7
    assert sum(entry.status in (429, 503) for entry in hub.log) == 8
    assert len(pull_requests(hub, "lab/throttled")) == 1


def test_a_prefect_server_that_is_down_is_one_line(symaudit, tmp_path, monkeypatch):
    with deaf_address() as address:
        monkeypatch.setenv("PREFECT_API_URL", f"http://me:secret@{address}/api")
        done = symaudit("run", write_molecules(tmp_path / "unorchestrated"))
    assert done.code == 1
    assert f"Prefect at http://{address}/api does not answer" in done.error


def test_with_mlflow_down_the_report_is_kept_and_logged_later(
    symaudit, servers, tmp_path, monkeypatch
):
    command = ("run", write_molecules(tmp_path / "untracked"), *GLOBAL_ONLY, "--json")
    with deaf_address() as address, monkeypatch.context() as patch:
        patch.setenv("MLFLOW_TRACKING_URI", f"http://me:secret@{address}")
        patch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
        down = symaudit(*command, "--out", tmp_path / "out")

    assert down.code == 1
    assert "MLflow at http://127.0.0.1" in down.error
    assert "secret" not in down.error
    [failed] = prefect_runs(servers, "flow_runs", limit=1)
    logs = httpx.post(f"{servers.prefect}/api/logs/filter", json={"sort": "TIMESTAMP_DESC"}).text
    assert failed["state_name"] == "Failed"
    assert "TrackingError" in logs
    assert "secret" not in f"{logs} {failed}"
    saved = json.loads((tmp_path / "out" / "report.json").read_text())
    assert [saved] == down.reports
    assert saved["mlflow_run_id"] is None

    later = symaudit(*command).report
    assert later["cached"]
    assert later["mlflow_run_id"]
    assert result_of(later) == result_of(saved)


def test_an_mlflow_outage_never_makes_watch_give_up(symaudit, hub, mlflow_client, monkeypatch):
    when_refused = []

    def refuse(client, run_id, *_):
        when_refused.append(client.get_run(run_id).info.status)
        raise MlflowException("the artifact store is full")

    write_molecules(hub.root / "outage" / "waiting")
    with monkeypatch.context() as patch:
        patch.setattr(MlflowClient, "log_text", refuse)
        for _ in range(3):
            assert "store is full" in symaudit("watch", *GLOBAL_ONLY).err
    assert statuses(mlflow_client, "outage/waiting") == ["FAILED"] * 3
    assert when_refused == ["RUNNING"] * 3, "what a kill at that moment would have left"
    assert symaudit("watch", *GLOBAL_ONLY, "--json").report["cached"]


def test_a_commit_whose_reply_is_lost_opens_one_pull_request(symaudit, hub, monkeypatch):
    write_molecules(hub.root / "lab" / "unanswered")
    answer = hub.handle

    def lose_the_reply_to_a_commit(request):
        reply = answer(request)
        if "/commit/" in request.path:
            reply.status = 504
        return reply

    monkeypatch.setattr(hub, "handle", lose_the_reply_to_a_commit)
    done = symaudit("run", "lab/unanswered", *GLOBAL_ONLY, "--json", "--publish", "pr")
    assert done.report["pr_url"].endswith("/discussions/1")
    assert "504" in done.err
    assert sum("/commit/" in entry.path for entry in hub.log) == 1


def test_a_killed_audit_goes_on_from_its_last_test(symaudit, servers, mlflow_client, tmp_path):
    command = ("run", write_molecules(tmp_path / "killed"), *THREE_TESTS, "--label", "gap")
    with running([*SYMAUDIT, *command], **PIPES) as audit:
        assert any("local test" in line for line in audit.stderr)
        audit.kill()
    assert statuses(mlflow_client, "killed") == []
    assert prefect_runs(servers, "flow_runs", limit=1)[0]["state_name"] != "Completed"

    assert symaudit(*command).computed == ["local test", "task test for gap"]
    assert statuses(mlflow_client, "killed") == ["FINISHED"]


def test_two_audits_at_once_on_a_home_whose_first_start_was_killed(hub, tmp_path):
    write_molecules(hub.root / "lab" / "contested")
    home, elsewhere = tmp_path / "home", tmp_path / "elsewhere"
    elsewhere.mkdir()
    command = [*SYMAUDIT, "run", "lab/contested", *GLOBAL_ONLY, "--json", "--publish", "pr"]
    options = {"env": os.environ | {"SYMAUDIT_HOME": str(home)}, "cwd": elsewhere, **PIPES}

    with running(command, **options) as first:
        wait_for((home / "prefect" / "prefect.db").exists, "Prefect's database", pause_s=0.05)
        server = psutil.Process(first.pid).children(recursive=True)
        first.kill()
    assert server
    wait_for(lambda: not any(map(is_alive, server)), "the orphaned server to stop", 60)

    with ExitStack() as stack:
        audits = [stack.enter_context(running(command, **options)) for _ in range(2)]
        outputs = [audit.communicate() for audit in audits]
    assert [audit.returncode for audit in audits] == [0, 0], outputs
    reports = [json.loads(out) for out, _ in outputs]
    assert sorted(report["cached"] for report in reports) == [False, True]
    assert result_of(reports[0]) == result_of(reports[1])
    assert len(pull_requests(hub, "lab/contested")) == 1
    assert sum("/commit/" in entry.path for entry in hub.log) == 1
    client = MlflowClient(f"sqlite:///{home / 'mlflow.db'}")
    assert statuses(client, "lab/contested") == ["FINISHED"] * 2
    with closing(sqlite3.connect(home / "prefect" / "prefect.db")) as database:
        last = "SELECT state_type FROM task_run WHERE name = 'lab/contested: record in MLflow'"
        assert database.execute(last).fetchall() == [("COMPLETED",)] * 2
    ours = ("lab/contested: ", "Before you train on ", "Waiting for ", "  ")
    noise = [line for _, err in outputs for line in err.splitlines() if not line.startswith(ours)]
    assert set(noise) <= {""}
    assert list(elsewhere.iterdir()) == []


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
