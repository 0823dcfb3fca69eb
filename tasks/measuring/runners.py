"""Where jobs run: in this process, one at a time, or on the workers of a Dask cluster."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Protocol, TypeVar

from ..report import Report
from .ahead import NextJob, ReadAhead, reading_ahead
from .job import Job, measure

T = TypeVar("T")
R = TypeVar("R")


class Runner(Protocol):
    def measure(self, job: Job, then: NextJob | None = None) -> Report:
        """Run the job and wait for its report. The rows of `then` may be read meanwhile."""

    def map(self, function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        """Call `function`, which measures, on as many items at once as pays. Keeps the order."""


class LocalRunner:
    def __init__(self, ahead: ReadAhead) -> None:
        self._ahead = ahead

    def measure(self, job: Job, then: NextJob | None = None) -> Report:
        self._ahead.expect(then)
        return measure(job, self._ahead)

    def map(self, function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        return map(function, items)


@contextmanager
def runner_for(dask_address: str | None, device: str | None) -> Iterator[Runner]:
    if dask_address is None:
        with reading_ahead() as ahead:
            yield LocalRunner(ahead)
        return
    from .cluster import connected

    with connected(dask_address, device) as runner:
        yield runner
