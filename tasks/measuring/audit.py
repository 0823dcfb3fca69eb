"""The cached steps. Each imports torch itself, so a run that finds them all cached never does."""

import os
import socket
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from ...symmetry.kinds.figures import Portrait
from ...symmetry.options import Options
from ...symmetry.results import (
    Advice,
    Caveat,
    ClassResult,
    Diagnosis,
    GlobalResult,
    LocalResult,
    TaskResult,
)
from ..report.naming import title
from ..runtime import terminal
from ..runtime.locks import taking_turns
from .sample import LabelInfo, Rows


class Bench:
    """Where the tests of one audit run. `used` says whether any of them did."""

    def __init__(self, rows: Rows, options: Options, home: Path) -> None:
        self.rows, self.options, self.home = rows, options, home
        self.used = False

    @contextmanager
    def running(self, test: str) -> Iterator[tuple[Callable[[float], None], str]]:
        """Yields the progress callback and the device's name."""
        self.used = True
        description = f"{title(self.rows.target)}: {test}"
        with self.on_device() as device, terminal.progress(description) as progress:
            yield progress, device

    @contextmanager
    def on_device(self) -> Iterator[str]:
        """Wait for the GPU if there is one. Yields the device's name."""
        from ...symmetry.audit import device_name

        # Read the rows first: no GPU should sit idle, yet taken, during a download.
        _ = self.rows.loaded
        device = device_name(self.options)
        with ExitStack() as stack:
            if not device.startswith("cpu"):
                lock = f"gpu {socket.gethostname()} {gpu_id(self.options.device)}"
                stack.enter_context(taking_turns(self.home, lock, "the GPU"))
            yield device


def check_device(options: Options) -> None:
    from ...symmetry.audit import device_name

    device_name(options)


def gpu_id(device: str | None) -> str:
    """Which of the machine's GPUs a device such as `cuda` or `cuda:1` means in this process."""
    index = int((device or "").partition(":")[2] or 0)
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    return visible.split(",")[index].strip() if visible else str(index)


def global_test(bench: Bench) -> tuple[GlobalResult, str]:
    from ...symmetry.audit import run_global
    from .distilbert import distilbert_scorer

    scorer = distilbert_scorer if bench.options.scorer == "distilbert" else None
    with bench.running("global test") as (progress, device):
        return run_global(bench.rows.loaded.sample, bench.options, progress, scorer), device


def diagnose(bench: Bench, overall: GlobalResult | None) -> tuple[Diagnosis | None, str]:
    from ...symmetry.audit import run_diagnosis

    with bench.running("diagnosis") as (progress, device):
        return run_diagnosis(bench.rows.loaded.sample, bench.options, progress, overall), device


def portrait(bench: Bench, overall: GlobalResult) -> Portrait:
    from ...symmetry.audits.figures import portray

    loaded = bench.rows.loaded
    with bench.on_device():
        return portray(loaded.sample, bench.options, overall, loaded.row_numbers)


def storage_notes(bench: Bench) -> tuple[list[Caveat], int]:
    from ...symmetry import audit

    with bench.on_device():
        return audit.storage_notes(bench.rows.loaded.sample, bench.options)


def local_test(bench: Bench) -> tuple[list[LocalResult], str]:
    from ...symmetry.audit import run_local

    with bench.running("local test") as (progress, device):
        return run_local(bench.rows.loaded.sample, bench.options, progress), device


def task_test(bench: Bench, info: LabelInfo) -> tuple[TaskResult, str]:
    from ...symmetry.audit import run_task

    with bench.running(f"task test for {info.name}") as (progress, device):
        label = bench.rows.label(info.name, info.kind)
        return run_task(bench.rows.loaded.sample, label, bench.options, progress), device


def split_by_class(rows: Rows, overall: GlobalResult, info: LabelInfo) -> list[ClassResult]:
    from ...symmetry.audit import per_class

    return per_class(overall.rows, rows.label(info.name, info.kind))


def conclude(
    overall: GlobalResult | None, tasks: list[TaskResult], diagnosis: Diagnosis | None
) -> tuple[list[TaskResult], Advice]:
    from ...symmetry.audit import advise, correct_for_labels

    corrected = correct_for_labels(tasks)
    return corrected, advise(overall, corrected, diagnosis)
