"""What running an audit costs besides its tests, and what a dataset costs a worker.

cached: a fully cached `symaudit run`, with a temporary Prefect server and with `symaudit ui` up.
    Beside it stand the floors that Prefect and MLflow set: their imports, the start and stop of a
    Prefect server, and an empty flow, alone and with one metric logged.
worker: a default audit of each source in a process that is already running, as on a Dask worker,
    and the workers that 1,000 such datasets a day need.

All state is kept in a temporary folder.
"""

import argparse
import json
import math
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import fmean, median
from tempfile import TemporaryDirectory

import psutil

from symaudit.tasks.loading.demo import write_demo_sources

SYMAUDIT = str(Path(sys.executable).with_name("symaudit"))
DATA = Path("../shared/data")
SETS = ("qm9", "qm7b_dipole", "modelnet10", "mnist", "ocp_nrr_slabs", "mp20")
DATASETS_A_DAY, DAY_S = 1000, 86_400
# As in symaudit, the garbage collector does not slow a floor's imports or its exit.
FLOOR = "import gc\ngc.disable()\n{}\ngc.freeze()"
IMPORT_PREFECT = "from prefect import flow"
OPEN_MLFLOW = "import mlflow\nmlflow.MlflowClient()"
SERVER = """
from symaudit.tasks.servers.orchestration import local_server

with local_server(ephemeral=True) as ready:
    ready()
"""
EMPTY_FLOW = """
import prefect

prefect.flow(lambda: None, name="empty")()
"""
LOGGING_FLOW = """
import mlflow, prefect

@prefect.flow
def logging():
    with mlflow.start_run():
        mlflow.log_metric("m", 0.5)

logging()
"""
Measure = Callable[[], tuple[float, float]]


def environment(home: Path) -> dict[str, str]:
    prefixes = ("PREFECT_", "MLFLOW_")
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(prefixes)}
    return inherited | {
        "SYMAUDIT_HOME": str(home),
        "PREFECT_HOME": str(home / "client"),
        "DO_NOT_TRACK": "true",
        "MLFLOW_DISABLE_TELEMETRY": "true",
        "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
        "PREFECT_SERVER_EPHEMERAL_STARTUP_TIMEOUT_SECONDS": "180",
    }


@contextmanager
def ui(env: dict[str, str]) -> Iterator[str]:
    """Yields the address of its Prefect API."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([SYMAUDIT, "ui"], env=env, text=True, **pipes) as process:
        try:
            _, prefect = (process.stdout.readline().split()[-1] for _ in range(2))
            yield f"{prefect}/api"
        finally:
            process.terminate()


def timed(command: list[str], env: dict[str, str]) -> tuple[float, float]:
    """Wall and CPU seconds. The CPU time includes a server only if the command starts it."""
    before = os.times()
    done = subprocess.run(command, env=env, cwd=env["SYMAUDIT_HOME"], capture_output=True)
    after = os.times()
    if done.returncode:
        sys.exit(done.stderr.decode())
    return after.elapsed - before.elapsed, sum(after[2:4]) - sum(before[2:4])


def cached(source: Path, repeats: int, home: Path) -> None:
    ours = environment(home)
    theirs = ours | {"MLFLOW_TRACKING_URI": f"sqlite:///{home / 'empty.db'}"}
    audit = [SYMAUDIT, "run", str(source.resolve()), "--json"]

    def floor(program: str, env: dict[str, str] = theirs) -> Measure:
        return partial(timed, [sys.executable, "-c", FLOOR.format(program)], env)

    def table(title: str, rows: dict[str, Measure]) -> None:
        # In turns, so that all meet the same load. The first turn makes the cache and databases.
        _, *turns = [[measure() for measure in rows.values()] for _ in range(1 + repeats)]
        print(f"\n| {title} | Wall | CPU |\n|---|---|---|")
        for name, times in zip(rows, zip(*turns, strict=True), strict=True):
            wall, cpu = map(median, zip(*times, strict=True))
            print(f"| {name} | {wall:.1f} | {cpu:.1f} |", flush=True)

    def flows(env: dict[str, str]) -> dict[str, Measure]:
        return {
            "Cached audit": partial(timed, audit, ours),
            "Empty flow": floor(EMPTY_FLOW, env),
            "Empty flow that logs one metric": floor(LOGGING_FLOW, env),
        }

    print(f"Median seconds of {repeats} runs, on {source.name}")
    parts = {
        "Import Prefect": floor(IMPORT_PREFECT),
        "Import MLflow, and open its store": floor(OPEN_MLFLOW),
        "Start and stop a Prefect server, with no flow": floor(SERVER),
    }
    table("With a temporary server", flows(theirs) | parts)
    with ui(ours) as api:
        table("With `symaudit ui` up", flows(theirs | {"PREFECT_API_URL": api}))


def worker(sources: list[Path], device: str, home: Path) -> None:
    # One thread, as Dask gives each worker process. The demo data takes the start-up.
    env = environment(home) | {"OMP_NUM_THREADS": "1"}
    warm_up = write_demo_sources(home / "demo")[:1]
    command = [SYMAUDIT, "run", *map(str, warm_up + sources), "--json", "--device", device]
    print(f"Seconds per dataset on {device}, with one thread\n")
    print("| Dataset | Rows | Wall | CPU | Memory after, GB | Workers |\n|---|---|---|---|---|---|")
    walls = []
    with (
        (home / "stderr").open("w") as log,
        psutil.Popen(command, env=env, stdout=subprocess.PIPE, stderr=log) as run,
    ):
        last = (0.0, 0.0)
        for number, line in enumerate(run.stdout):
            now = time.monotonic(), sum(run.cpu_times()[:2])
            wall, cpu, last = now[0] - last[0], now[1] - last[1], now
            if number >= len(warm_up):
                dataset = json.loads(line)["dataset"]
                walls.append(wall)
                figures = f"{wall:.0f} | {cpu:.0f} | {run.memory_info().rss / 1e9:.1f}"
                name = f"{Path(dataset['source']).name} | {dataset['rows_used']:,}"
                print(f"| {name} | {figures} | {workers_for(wall)} |", flush=True)
    if run.returncode:
        sys.exit((home / "stderr").read_text())
    mean = fmean(walls)
    print(
        f"\nMean {mean:.0f} s: {workers_for(mean)} workers for {DATASETS_A_DAY:,} datasets a day, "
        f"{workers_for(2 * mean)} if each is confirmed on fresh rows."
    )


def workers_for(seconds: float) -> int:
    return math.ceil(DATASETS_A_DAY * seconds / DAY_S)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("part", choices=["cached", "worker"])
    parser.add_argument("sources", nargs="*", type=Path, help=f"default: datasets in {DATA}")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()
    sources = options.sources or [DATA / name for name in SETS]
    with TemporaryDirectory() as home:
        if options.part == "cached":
            cached(sources[0], options.repeats, Path(home))
        else:
            worker(sources, options.device, Path(home))


if __name__ == "__main__":
    main()
