"""Independent pieces of work on the cores of a CPU.

Our operations are too small for torch to share one among cores: its threads then mostly wait for
each other, spinning, and on a busy machine they take several times as long as one thread would.
"""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, CancelledError, ThreadPoolExecutor, wait
from typing import TypeVar

import torch

from ..groups.base import Group
from .progress import Progress, share

T = TypeVar("T")
# Beyond this, the threads queue for the interpreter.
_MOST_AT_ONCE = 4
_REPORT_EVERY = 0.2


def on_cores(
    jobs: Sequence[Callable[[Progress], T]],
    device: torch.device,
    progress: Progress,
    group: Group | None = None,
) -> list[T]:
    """The jobs' results, in order. They share out torch's threads, and may draw from `group`."""
    threads = torch.get_num_threads()
    workers = min(len(jobs), threads, _MOST_AT_ONCE)
    if workers < 2 or device.type != "cpu" or (group and not group.suits_threads):
        return [job(share(progress, number, len(jobs))) for number, job in enumerate(jobs)]
    done, stop = [0.0] * len(jobs), threading.Event()

    def run(number: int) -> T:
        def note(fraction: float) -> None:
            if stop.is_set():
                raise CancelledError
            done[number] = fraction

        note(0)
        # A thread takes up the process's count on first use, which would undo the line after.
        torch.get_num_threads()
        torch.set_num_threads(threads // workers)
        return jobs[number](note)

    pool = ThreadPoolExecutor(workers)
    try:
        # Later jobs tend to be the longer ones.
        futures = [pool.submit(run, number) for number in reversed(range(len(jobs)))][::-1]
        while (state := wait(futures, _REPORT_EVERY, FIRST_EXCEPTION)).not_done:
            for future in state.done:
                future.result()
            progress(sum(done) / len(jobs))
        return [future.result() for future in futures]
    finally:
        stop.set()
        pool.shutdown()
        torch.set_num_threads(threads)
