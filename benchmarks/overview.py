"""How long `symaudit overview` takes on a large collection.

    python benchmarks/overview.py STORE audit/*/report.json [--datasets 2000] [--served]

Logs the given reports in turn under made-up names, into the folder STORE unless that was done
before. Every tenth dataset has a second revision. With --served, `mlflow server` stands between.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from itertools import cycle
from pathlib import Path

from symaudit.tasks.audits.base import changed
from symaudit.tasks.report import Report
from symaudit.tasks.runtime.environment import quiet_libraries
from symaudit.tasks.servers.process import free_port, started


def fill(reports: list[Report], datasets: int) -> None:
    from symaudit.tasks import tracking

    following = cycle(reports)
    for number in range(datasets):
        for revision in range(1 + (number % 10 == 0)):
            report, version = next(following), f"{revision + 1:040x}"[::-1]
            place = {"source": f"lab/set-{number}", "config": "default", "split": "train"}
            dataset = changed(report.dataset, **place, location="hub", revision=version)
            report = changed(report, dataset=changed(dataset, fingerprint=version))
            tracking.record.fn(report, "", tracking.Occasion(time.time()))


def seconds(*arguments: str) -> float:
    start, command = time.perf_counter(), Path(sys.executable).with_name("symaudit")
    subprocess.run([command, "overview", *arguments], check=True, capture_output=True)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("store", type=Path)
    parser.add_argument("reports", type=Path, nargs="+")
    parser.add_argument("--datasets", type=int, default=2000)
    parser.add_argument("--served", action="store_true")
    given = parser.parse_args()
    store = given.store.resolve()
    is_new = not (store / "mlflow.db").exists()
    store.mkdir(parents=True, exist_ok=True)
    os.environ["SYMAUDIT_HOME"] = str(store)
    os.environ.pop("MLFLOW_TRACKING_URI", None)
    quiet_libraries()
    with ExitStack() as stack:
        if given.served:
            command = ["mlflow", "server", "--backend-store-uri", f"sqlite:///{store}/mlflow.db"]
            env = {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false", "MLFLOW_MODEL_CATALOG_URI": ""}
            place = {"port": free_port(), "health_path": "/health", "home": store, "env": env}
            server = stack.enter_context(started("MLflow", [*command, "--workers", "1"], **place))
            server.wait_until_ready()
            os.environ["MLFLOW_TRACKING_URI"] = server.url
        if is_new:
            fill(list(map(Report.read, given.reports)), given.datasets)
        site = stack.enter_context(tempfile.TemporaryDirectory())
        print(f"overview             {seconds():5.1f} s")
        print(f"--out, a new folder  {seconds('--out', site):5.1f} s")
        print(f"--out, once more     {seconds('--out', site):5.1f} s")
        sizes = [file.stat().st_size for file in Path(site).rglob("*") if file.is_file()]
        index = Path(site, "index.html").stat().st_size
        print(
            f"{len(sizes):,} files, {sum(sizes) / 1e6:.0f} MB; the index has {index / 1e6:.1f} MB"
        )


if __name__ == "__main__":
    main()
