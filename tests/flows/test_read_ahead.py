"""The next dataset is read while this one is tested. Only the order of events is asserted."""

import gc
import threading
import weakref
from collections import defaultdict
from concurrent.futures import CancelledError
from pathlib import Path

import pytest

from symaudit.tasks.measuring import job, sample
from symaudit.tasks.runtime.threads import in_threads, sleep

from .helpers import GLOBAL_ONLY, remembered, write_molecules, write_table

LIMIT_S = 120


class Spy:
    """`reading` and `testing` hold what else to do as that begins, by the name of the dataset."""

    def __init__(self, monkeypatch):
        self.events, self.reading, self.testing, self.rows = [], {}, {}, {}
        self.has_read = defaultdict(threading.Event)
        self._load, self._conduct = sample.load, job.conduct
        monkeypatch.setattr(sample, "load", self.load)
        monkeypatch.setattr(job, "conduct", self.conduct)

    def load(self, target, *arguments):
        name = Path(target.source).name
        self.events.append(f"read {name}")
        try:
            self.reading.pop(name, int)()
            loaded = self._load(target, *arguments)
            self.rows[name] = weakref.ref(loaded.sample.data)
            return loaded
        finally:
            self.has_read[name].set()

    def conduct(self, audit, first):
        name = Path(audit.sample.target.source).name
        self.testing.pop(name, int)()
        done = self._conduct(audit, first)
        self.events.append(f"tested {name}")
        return done

    def hold(self, tested, until_read):
        def wait(is_read=self.has_read[until_read]):
            assert is_read.wait(LIMIT_S)

        self.testing[tested] = wait


@pytest.fixture
def spy(monkeypatch):
    return Spy(monkeypatch)


def datasets(folder, names):
    return [write_molecules(folder / name, rows=40) for name in names]


def in_order(hub, owner, names):
    datasets(hub.root / owner, names)
    for age, name in enumerate(names):
        hub.repos.get(f"{owner}/{name}").at("main").date -= 60 * age


def test_a_batch_reads_one_ahead_and_nothing_that_is_cached(symaudit, spy, tmp_path):
    command = ("run", *datasets(tmp_path / "batch", "abc"), *GLOBAL_ONLY)
    held = []

    def count_held():
        gc.collect()
        held.extend(name for name, rows in spy.rows.items() if rows())

    spy.hold("a", until_read="b")
    spy.hold("b", until_read="c")
    spy.reading["c"] = count_held
    done = symaudit(*command)
    assert spy.events == ["read a", "read b", "tested a", "read c", "tested b", "tested c"]
    assert held == ["b"]
    stages = [
        line for line in done.err.splitlines() if line.endswith(("reading rows ...", "test ..."))
    ]
    assert stages == [f"{n}: {it} ..." for n in "abc" for it in ("reading rows", "global test")]

    spy.events.clear()
    assert symaudit(*command).code == 0
    assert spy.events == ["tested a", "tested b", "tested c"]


def test_a_failure_to_read_ahead_belongs_to_its_own_dataset(symaudit, spy, tmp_path):
    first, last = datasets(tmp_path / "around", "ac")
    prose = write_table(tmp_path / "prose", {"sentence": ["No geometry here."] * 50})
    spy.hold("a", until_read="prose")
    done = symaudit("run", first, prose, last, *GLOBAL_ONLY, "--json")
    assert spy.events == ["read a", "read prose", "tested a", "read c", "tested c"]
    assert (done.code, len(done.reports)) == (2, 2)
    assert done.error.startswith("symaudit: prose: ")


def test_rows_that_found_no_memory_ahead_are_read_in_their_turn(symaudit, spy, tmp_path):
    def run_out():
        raise MemoryError

    spy.hold("a", until_read="b")
    spy.reading["b"] = run_out
    assert symaudit("run", *datasets(tmp_path / "tight", "ab"), *GLOBAL_ONLY).code == 0
    assert spy.events == ["read a", "read b", "tested a", "read b", "tested b"]


def test_a_pass_reads_one_ahead_within_its_limit(symaudit, spy, hub):
    in_order(hub, "ahead", "abc")
    spy.hold("a", until_read="b")
    assert symaudit("watch", *GLOBAL_ONLY, "--limit", 2).code == 0
    assert spy.events == ["read a", "read b", "tested a", "tested b"]
    asked = [sum(f"ahead/{name}" in entry.path for entry in hub.log) for name in "abc"]
    assert asked == [asked[0], asked[0], 0]


def test_ctrl_c_ends_the_reading_and_counts_against_no_dataset(symaudit, spy, hub, home):
    in_order(hub, "stopped", "ab")
    has_begun, has_ended = threading.Event(), threading.Event()

    def wait_for_a_quota(_):
        has_begun.set()
        with pytest.raises(CancelledError):
            sleep(10 * LIMIT_S)
        has_ended.set()

    def interrupt():
        assert has_begun.wait(LIMIT_S)
        raise KeyboardInterrupt

    spy.reading["b"] = lambda: list(in_threads(wait_for_a_quota, [0], 1))
    spy.testing["a"] = interrupt
    assert symaudit("watch", *GLOBAL_ONLY).code == 130
    assert has_ended.wait(LIMIT_S)
    assert remembered(home, "stopped/a")["attempts"] == 0
    assert not list(home.glob("watch/*/stopped/b.json"))


def test_a_dataset_that_has_crashed_is_read_only_in_its_turn(symaudit, spy, hub):
    def crash():
        raise MemoryError

    datasets(hub.root / "alone", "b")
    spy.reading["b"] = crash
    assert "Will retry" in symaudit("watch", *GLOBAL_ONLY).err

    datasets(hub.root / "alone", "a")
    spy.events.clear()
    assert symaudit("watch", *GLOBAL_ONLY).code == 0
    assert spy.events == ["read a", "tested a", "read b", "tested b"]
