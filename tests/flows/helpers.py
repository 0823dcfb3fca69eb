"""Small datasets, and child processes that never outlive their test."""

import json
import socket
import subprocess
import sys
import time
import zlib
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import numpy as np
import psutil
import pyarrow as pa
import pyarrow.parquet as pq
from scipy.spatial.transform import Rotation

SYMAUDIT = [str(Path(sys.executable).with_name("symaudit"))]
QUICK = ["--effort", "quick"]
GLOBAL_ONLY = [*QUICK, "--tests", "global"]
THREE_TESTS = [*QUICK, "--tests", "global,local,task"]
# On lab/whole only, so that the tests which need every result compute them once between them.
ALL_TESTS = [*QUICK, "--label", "family"]
CARD = "---\nlicense: mit\n---\n# Molecules\n\nWritten by the owner.\n"


def write_molecules(folder, *, rows=200, aligned=True, version=0):
    """Flat molecules, long in x unless turned at random; the last two names seed the data.

    `aligned` may also be the row numbers that are left as they are.
    """
    random = np.random.default_rng(zlib.crc32(f"{folder.parts[-2:]} {version}".encode()))
    positions = random.normal(size=(rows, 6, 3)) * [2.0, 0.8, 0.1]
    kept = range(rows * aligned) if isinstance(aligned, bool) else aligned
    turned = np.setdiff1d(np.arange(rows), kept)
    positions[turned] @= Rotation.random(rows, random_state=random).as_matrix()[turned]
    table = {
        "positions": positions.tolist(),
        "atomic_numbers": random.choice([1, 6, 7, 8], (rows, 6)).tolist(),
        "energy": random.normal(size=rows),
        "gap": random.normal(size=rows),
        "family": random.choice(["acid", "base"], rows).tolist(),
    }
    return write_table(folder, table)


def write_table(folder, columns):
    (folder / "data").mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table(columns), folder / "data" / "train.parquet")
    if not (folder / "README.md").exists():
        (folder / "README.md").write_text(CARD)
    return folder


def pull_requests(hub, dataset):
    return httpx.get(f"{hub.url}/api/datasets/{dataset}/discussions").json()["discussions"]


def remembered(home, source):
    newest = max(home.glob(f"watch/*/{source}.json"), key=lambda path: path.stat().st_mtime)
    return json.loads(newest.read_text())


def result_of(report):
    """A report without the keys that describe one run."""
    of_one_run = ("created", "device", "cached", "mlflow_run_id", "pr_url")
    return {key: value for key, value in report.items() if key not in of_one_run}


def prefect_runs(servers, kind, **filters):
    """The newest `flow_runs` or `task_runs` on the server of `symaudit ui`."""
    query = {"sort": "EXPECTED_START_TIME_DESC", **filters}
    return httpx.post(f"{servers.prefect}/api/{kind}/filter", json=query, timeout=60).json()


def answers(url):
    with suppress(httpx.TransportError):
        return httpx.get(url).is_success


def wait_for(condition, what, limit_s=600, pause_s=0.5):
    deadline = time.monotonic() + limit_s
    while not (found := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(pause_s)
    return found


@contextmanager
def deaf_address():
    """A port of our own on which nothing listens."""
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{deaf.getsockname()[1]}"


@contextmanager
def running(command, **options):
    with subprocess.Popen(list(map(str, command)), text=True, **options) as process:
        try:
            yield process
        finally:
            _stop(process)


def _stop(process):
    if process.poll() is not None:
        return
    children = psutil.Process(process.pid).children(recursive=True)
    process.terminate()
    with suppress(subprocess.TimeoutExpired):
        process.wait(30)
    process.kill()
    for child in children:
        with suppress(psutil.NoSuchProcess):
            child.kill()
