"""Reading the next audit's rows while this one is tested. At most one sample is held ahead."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from contextvars import ContextVar, copy_context
from functools import partial
from typing import TYPE_CHECKING

from ...symmetry.learning.progress import Progress
from ..loading import Loaded
from ..runtime.errors import is_explained
from ..runtime.threads import Background, awaited, sleep
from .sample import LazySample

if TYPE_CHECKING:
    from .job import Job

NextJob = Callable[[], "Job | None"]
"""Finds the job that follows, in the background. If it fails, nothing is read."""

_current: ContextVar[ReadAhead | None] = ContextVar("read ahead", default=None)


class _EarlySample(LazySample):
    """Its progress, and any failure, show only once its own audit asks for the rows."""

    def __init__(self, job: Job) -> None:
        super().__init__(job.target, job.settings.data_options())
        self.job, self._rows, self._fraction = job, Future[Loaded](), 0.0

    def read(self) -> None:
        try:
            self._rows.set_result(super()._load(self._note))
        except BaseException as error:
            self._rows.set_exception(error)

    def _note(self, fraction: float) -> None:
        sleep(0)
        self._fraction = fraction

    def _load(self, progress: Progress) -> Loaded:
        try:
            return awaited(self._rows, lambda: progress(self._fraction))
        except Exception as error:
            if is_explained(error):
                raise
        # It may have come of the company: too little memory, or two threads in one import.
        return super()._load(progress)


class ReadAhead:
    def __init__(self) -> None:
        self._begin: Callable[[], None] | None = None
        self._reading: Background | None = None
        self._found: Future[_EarlySample | None] | None = None

    def expect(self, following: NextJob | None) -> None:
        """Name the job after the next. Its reading waits for `go_on`."""
        # In the caller's context, or Prefect would file its messages under another's task.
        self._begin = following and partial(copy_context().run, self.start, following)

    def go_on(self) -> None:
        """The audit under way has its rows."""
        begin, self._begin = self._begin, None
        if begin:
            begin()

    def start(self, following: NextJob) -> None:
        self.drop()
        self._found = Future()
        self._reading = Background(partial(_read, following, self._found))

    def take(self, job: Job) -> LazySample | None:
        """Its sample, if that is the one being read."""
        if self._found and not job.fresh and (sample := awaited(self._found)) and sample.job == job:
            self._found = None
            return sample
        return None

    def drop(self) -> None:
        if self._reading:
            self._reading.abandon()
        self._reading = self._found = None


def _read(following: NextJob, found: Future[_EarlySample | None]) -> None:
    sample = None
    try:
        # The job will meet the same error, in its own turn.
        with suppress(Exception):
            if (job := following()) and job.must_read:
                sample = _EarlySample(job)
    finally:
        found.set_result(sample)
    if sample:
        sample.read()


@contextmanager
def reading_ahead() -> Iterator[ReadAhead]:
    """Within another such block it is the same, so a command can begin to read for its flow."""
    if outer := _current.get():
        yield outer
        return
    before = _current.set(ahead := ReadAhead())
    try:
        yield ahead
    finally:
        _current.reset(before)
        ahead.drop()
