"""A batch on a Dask cluster whose workers are separate processes."""

import re
import sys
import threading
from contextlib import ExitStack
from itertools import groupby
from types import SimpleNamespace

import pytest
from distributed import Client, LocalCluster

from .helpers import (
    GLOBAL_ONLY,
    QUICK,
    deaf_address,
    remembered,
    result_of,
    running,
    wait_for,
    write_molecules,
)


def scheduler_alone():
    return LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """Two workers that declare a GPU and have a thread to spare, and one that declares none."""
    logs = tmp_path_factory.mktemp("workers")
    with ExitStack() as stack:
        scheduler = stack.enter_context(scheduler_alone())
        address = scheduler.scheduler_address
        command = [sys.executable, "-m", "dask", "worker", address, "--nthreads", "2"]
        command += ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-nanny"]

        def start(name, *options):
            log = stack.enter_context((logs / name).open("w"))
            return stack.enter_context(running([*command, *options], stderr=log))

        def tests_begun(name):
            return re.findall(r"(spread-\d): (\w+) test.* \.\.\.", (logs / name).read_text())

        doomed = start("doomed", "--resources", "GPU=1")
        start("survivor", "--resources", "GPU=1")
        start("cpu")
        scheduler.wait_for_workers(3, timeout=300)
        yield SimpleNamespace(address=address, doomed=doomed, tests_begun=tests_begun)


def test_a_batch_survives_a_killed_worker_and_equals_the_local_one(symaudit, cluster, tmp_path):
    sources = [write_molecules(tmp_path / f"spread-{number}") for number in range(3)]
    command = ("run", *sources, *QUICK, "--tests", "global,local", "--json")

    def kill_in_the_second_test():
        wait_for(lambda: len(cluster.tests_begun("doomed")) > 1, "the local test", pause_s=0.02)
        cluster.doomed.kill()

    threading.Thread(target=kill_in_the_second_test, daemon=True).start()
    spread = symaudit(*command, "--dask", cluster.address)
    assert spread.code == 0, spread.err
    assert spread.computed == []

    doomed, survivor = cluster.tests_begun("doomed"), cluster.tests_begun("survivor")
    assert cluster.doomed.poll() is not None
    assert cluster.tests_begun("cpu") == []
    assert [test for _, test in doomed + survivor].count("global") == 3
    one_at_a_time = [name for name, _ in groupby(name for name, _ in survivor)]
    assert len(one_at_a_time) == len(set(one_at_a_time)) > 1

    assert [report["cached"] for report in symaudit(*command).reports] == [True] * 3
    local = symaudit(*command, "--no-cache").reports
    by_source = sorted(spread.reports, key=lambda report: report["dataset"]["source"])
    assert list(map(result_of, by_source)) == list(map(result_of, local))


def test_bad_input_on_a_worker_is_still_one_line(symaudit, cluster, tmp_path):
    data = write_molecules(tmp_path / "mislabelled")
    done = symaudit("run", data, "--label", "enrgy", "--dask", cluster.address)
    assert done.code == 2
    assert "energy" in done.error


def test_watch_sends_its_audits_to_the_workers(symaudit, hub, cluster):
    for name in "ab":
        write_molecules(hub.root / "clustered" / name)
    command = ("watch", *GLOBAL_ONLY, "--json", "--dask", cluster.address)
    done = symaudit(*command)
    assert [report["cached"] for report in done.reports] == [False, False]
    assert done.computed == []
    assert symaudit(*command).reports == []


def test_a_lost_scheduler_is_not_held_against_the_dataset(symaudit, hub, home, monkeypatch):
    monkeypatch.setattr("symaudit.tasks.measuring.cluster.CONNECT_LIMIT_S", 2)
    write_molecules(hub.root / "stranded" / "one")
    with scheduler_alone() as doomed:

        def close_once_it_has_a_job():
            wait_for(lambda: doomed.scheduler.tasks, "the job")
            doomed.close()

        # With no worker the job stays on the scheduler, but the command would wait for one.
        monkeypatch.setattr(Client, "nthreads", lambda _: {"worker": 1})
        threading.Thread(target=close_once_it_has_a_job, daemon=True).start()
        done = symaudit("watch", *GLOBAL_ONLY, "--dask", doomed.scheduler_address)
    assert "scheduler is gone" in done.err
    record = remembered(home, "stranded/one")
    assert (record["status"], record["attempts"]) == ("failed", 0)


def test_an_address_with_no_scheduler_is_one_line(symaudit, tmp_path, monkeypatch):
    monkeypatch.setattr("symaudit.tasks.measuring.cluster.CONNECT_LIMIT_S", 0.5)
    data = write_molecules(tmp_path / "nowhere")
    with deaf_address() as address:
        done = symaudit("run", data, "--dask", f"tcp://{address}")
    assert done.code == 1
    assert "No Dask scheduler" in done.error
    assert symaudit("run", data, "--dask", "tcp://127.0.0.1:port").code == 2
