"""One test at a time uses a GPU."""

import threading

import pytest

from symaudit.tasks.measuring.devices import gpu_id, holding


@pytest.mark.parametrize(
    ("first", "second", "waits"),
    [("cuda", "cuda:0", True), ("cuda:0", "cuda:1", False), ("cpu", "cpu", False)],
)
def test_a_test_waits_only_for_its_own_gpu(tmp_path, monkeypatch, first, second, waits):
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr("symaudit.tasks.measuring.devices.device_name", str)
    events, has_tried = [], threading.Event()

    def run_second():
        with holding(second, tmp_path):
            events.append("second")
            has_tried.set()

    def note_waiting(message):
        if message.startswith("Waiting"):
            has_tried.set()

    monkeypatch.setattr("symaudit.tasks.runtime.terminal.say", note_waiting)
    other = threading.Thread(target=run_second)
    with holding(first, tmp_path):
        other.start()
        assert has_tried.wait(60)
        events.append("first ends")
    other.join()
    assert events == (["first ends", "second"] if waits else ["second", "first ends"])


def test_processes_that_see_different_gpus_do_not_share_a_lock(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "2,5")
    assert [gpu_id(None), gpu_id("cuda"), gpu_id("cuda:1")] == ["2", "2", "5"]
