"""Scheduled passes, with real servers and a real worker."""

import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import httpx
import pytest

from ..reports import log
from .helpers import (
    GLOBAL_ONLY,
    SYMAUDIT,
    pull_requests,
    running,
    wait_for,
    write_molecules,
)

DEPLOYMENTS = Path(__file__).parents[2] / "deployments"
EVERY_TEN_SECONDS = "* * * * * */10"


@pytest.fixture
def receiver():
    """A webhook on loopback, with its `url` and the `posts` that it got."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            server.posts.append((self.headers["Content-Type"], json.loads(body)))
            self.send_response(204)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url, server.posts = f"http://127.0.0.1:{server.server_port}/hook", []
        threading.Thread(target=server.serve_forever).start()
        yield server
        server.shutdown()


def test_a_deployed_watch_opens_a_pull_request_and_notifies_of_the_change(
    hub, home, users_servers, receiver, tmp_path, monkeypatch
):
    for name, value in users_servers.items():
        monkeypatch.setenv(name, value)
    log("deployed/arrival", "none", 0.5)
    api = httpx.Client(base_url=os.environ["PREFECT_API_URL"], timeout=60)
    env = os.environ | {"SYMAUDIT_NOTIFY_URL": receiver.url}
    deploy = [sys.executable, DEPLOYMENTS / "deploy.py", "--author", "deployed"]
    subprocess.run([*deploy, "--cron", EVERY_TEN_SECONDS], env=env, check=True)

    deployments = {each["name"]: each for each in api.post("/deployments/filter").json()}
    queues = {name: each["work_queue_name"] for name, each in deployments.items()}
    assert queues == {"audit": "gpu", "watch": "gpu", "publish": "cpu"}
    assert api.get("/work_pools/symaudit/queues/gpu").json()["concurrency_limit"] == 1
    form = deployments["audit"]["parameter_openapi_schema"]
    assert form["required"] == ["sources"]
    assert all(field["description"] for field in form["properties"].values())
    assert "quick" in form["definitions"]["Settings"]["properties"]["effort"]["enum"]
    watchdog, notifier = api.post("/automations/filter", json={"sort": "NAME_ASC"}).json()
    assert receiver.url not in str(notifier)
    assert watchdog["trigger"]["match_related"] == {"prefect.resource.id": "prefect.tag.symaudit"}
    assert all(each["tags"] == ["symaudit"] for each in deployments.values())

    # As a user would in the form, to keep the audit short.
    watch = deployments["watch"]
    quick = watch["parameters"] | {"settings": {"effort": "quick", "tests": ["global"]}}
    api.patch(f"/deployments/{watch['id']}", json={"parameters": quick}).raise_for_status()
    write_molecules(hub.root / "deployed" / "arrival")

    def passes(*states):
        of_watch = {"deployments": {"id": {"any_": [watch["id"]]}}}
        in_state = {"state": {"type": {"any_": states}}}
        query = {"sort": "EXPECTED_START_TIME_DESC", "flow_runs": in_state, **of_watch}
        return api.post("/flow_runs/filter", json=query).json()

    def logs():
        return api.post("/logs/filter", json={"sort": "TIMESTAMP_DESC"}).text

    token = env.pop("HF_TOKEN")
    env |= {"PREFECT_WORKER_QUERY_SECONDS": "1", "CUDA_VISIBLE_DEVICES": ""}
    env["PATH"] = f"{Path(sys.executable).parent}:{env['PATH']}"
    with running([DEPLOYMENTS / "start-workers", "prefect"], env=env, cwd=tmp_path) as workers:
        wait_for(lambda: passes("PENDING", "RUNNING", "COMPLETED", "FAILED", "CRASHED"), "a tick")
        api.post(f"/deployments/{watch['id']}/pause_deployment").raise_for_status()
        *_, first = wait_for(lambda: passes("COMPLETED", "FAILED", "CRASHED"), "a pass")
        assert (first["state_type"], first["auto_scheduled"]) == ("COMPLETED", True)
        # Logs are sent in batches, which can arrive after the state.
        wait_for(lambda: "1 audited" in logs(), "the tally in the logs")
        workers.terminate()
        workers.wait(300)

    assert token not in f"{deployments} {api.get('/work_pools/symaudit').text} {first} {logs()}"
    assert len(pull_requests(hub, "deployed/arrival")) == 1
    assert b"## Symmetry bias" in hub.read("deployed/arrival", "README.md", "refs/pr/1")
    assert first["name"] == "deployed: watch of deployed/arrival"
    [(content_type, told)] = wait_for(lambda: receiver.posts, "the notification")
    assert content_type == "application/json"
    assert told["text"].startswith("deployed/arrival: was none (m = 0.50), is now strong")


def test_cron_serves_passes_with_no_other_set_up(hub, home, tmp_path):
    write_molecules(hub.root / "served" / "arrival")
    command = [*SYMAUDIT, "watch", *GLOBAL_ONLY, "--json", "--cron", EVERY_TEN_SECONDS]
    env = os.environ | {"PREFECT_RUNNER_POLL_FREQUENCY": "1"}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with running(command, env=env, cwd=tmp_path, **pipes) as watch:
        assert '"source": "served/arrival"' in watch.stdout.readline()
        watch.terminate()
        assert "Traceback" not in watch.communicate(timeout=300)[1]
        assert watch.returncode == 0


def test_a_bad_cron_expression_is_refused(symaudit, servers, monkeypatch):
    monkeypatch.setenv("PREFECT_API_URL", f"{servers.prefect}/api")
    done = symaudit("watch", "--cron", "hourly")
    assert done.code == 2
    assert "0 * * * *" in done.error
