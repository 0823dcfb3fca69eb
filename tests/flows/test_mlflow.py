"""Runs in MLflow: what they hold, on a remote server too."""

import csv
import json

import httpx
import psutil
from mlflow import MlflowClient

from .helpers import ALL_TESTS, GLOBAL_ONLY, write_molecules


def test_a_run_holds_the_whole_audit(symaudit, hub, servers, mlflow_client, tmp_path):
    write_molecules(hub.root / "lab" / "whole")
    done = symaudit("run", "lab/whole", *ALL_TESTS, "--json")
    audit = done.report
    assert f"{servers.mlflow}/#/experiments/1/runs/{audit['mlflow_run_id']}?" in done.err
    run = mlflow_client.get_run(audit["mlflow_run_id"])

    assert (run.info.status, run.info.run_name) == ("FINISHED", "lab/whole")
    assert run.data.params.items() >= {"seed": "0", "group": "so3", "effort": "quick"}.items()
    assert run.data.tags.items() >= {"verdict": "strong", "kind": "molecule"}.items()
    assert run.data.tags["task_verdict"] == audit["task"][0]["verdict"]
    assert run.data.metrics["m"] == audit["global"]["m"]
    assert run.data.metrics["t"] == audit["task"][0]["t"]
    assert "so3" in run.data.tags["broken"].split(", ")
    assert run.data.tags.get("preserved", "") == ", ".join(audit["diagnosis"]["preserved"])
    assert run.data.tags["subgroup.so2-x"] == "broken"
    curve = mlflow_client.get_metric_history(run.info.run_id, "local_m")
    assert {point.step: point.value for point in curve} == {
        at["scale"]: at["m"] for at in audit["local"]
    }
    [logged] = run.inputs.dataset_inputs
    assert audit["dataset"]["fingerprint"].startswith(logged.dataset.digest)
    assert json.loads(logged.dataset.source)["revision"] == audit["dataset"]["revision"]
    mlflow_client.download_artifacts(run.info.run_id, "", str(tmp_path))
    assert json.loads((tmp_path / "report.json").read_text()) == audit
    assert "<html" in (tmp_path / "report.html").read_text()
    with (tmp_path / "row_scores.csv").open() as table:
        rows = list(csv.DictReader(table))
    assert sorted(int(row["row"]) for row in rows) == audit["portrait"]["scores"]["row"]
    assert float(rows[0]["score"]) == audit["portrait"]["most"][0]["score"]


def test_a_tracking_server_takes_the_run_and_gives_it_back(
    symaudit, servers, tmp_path, monkeypatch
):
    monkeypatch.setenv("SYMAUDIT_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("PREFECT_API_URL", f"{servers.prefect}/api")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", servers.mlflow)
    monkeypatch.setenv("MLFLOW_EXPERIMENT_NAME", "remote")
    data = write_molecules(tmp_path / "remote")
    run_id = symaudit("run", data, *GLOBAL_ONLY, "--json").report["mlflow_run_id"]

    run = MlflowClient(servers.mlflow).get_run(run_id)
    assert run.info.status == "FINISHED"
    assert run.info.artifact_uri.startswith("mlflow-artifacts:")
    assert not (tmp_path / "home" / "mlflow.db").exists()
    assert symaudit("publish", run_id).code == 0
    assert "## Symmetry bias" in (data / "README.md").read_text()


def test_the_servers_listen_on_loopback_only(servers):
    ports = {int(url.rpartition(":")[2]) for url in (servers.mlflow, servers.prefect)}
    listening = [each.laddr for each in psutil.net_connections() if each.status == "LISTEN"]
    assert {address.ip for address in listening if address.port in ports} == {"127.0.0.1"}


def test_other_web_pages_may_not_read_the_prefect_api(servers):
    def allowed(origin):
        reply = httpx.get(f"{servers.prefect}/api/health", headers={"Origin": origin})
        return "access-control-allow-origin" in reply.headers

    assert allowed(servers.prefect)
    assert not allowed("https://other.example")
