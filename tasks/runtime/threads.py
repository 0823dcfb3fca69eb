"""Threads that never hold up Ctrl-C, as a ThreadPoolExecutor's do, even at the process's exit."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, wait
from contextvars import ContextVar, copy_context
from queue import SimpleQueue
from threading import Event, Lock, Thread
from typing import Any, Generic, TypeVar

T = TypeVar("T")
R = TypeVar("R")

# For work under way to end, before the files that it uses are deleted.
_GRACE_S = 0.3
_POLL_S = 0.05
_abandoned: ContextVar[Event] = ContextVar("abandoned")


def sleep(seconds: float) -> None:
    """Raises CancelledError as soon as nobody waits for this thread's result any more."""
    if _abandoned.get(Event()).wait(seconds):
        raise CancelledError


def awaited(future: Future[R], meanwhile: Callable[[], None] = lambda: None) -> R:
    """Its result. Like `sleep`, it raises CancelledError in a thread that is abandoned."""
    while not wait([future], _POLL_S).done:
        sleep(0)
        meanwhile()
    return future.result()


class Background:
    """Work that starts at once, in a thread of its own."""

    def __init__(self, work: Callable[[], None]) -> None:
        self._abandoned = Event()
        context = copy_context()
        context.run(_abandoned.set, self._abandoned)
        self._thread = Thread(target=context.run, args=(work,), daemon=True)
        self._thread.start()

    def abandon(self) -> None:
        self._abandoned.set()
        self._thread.join(_GRACE_S)


class Once(Generic[T, R]):
    """`function`, called once for each argument by the first thread to ask. Errors are kept too."""

    def __init__(self, function: Callable[[T], R]) -> None:
        self._function, self._lock = function, Lock()
        self._outcomes: dict[T, Future[R]] = {}

    def __call__(self, argument: T) -> R:
        with self._lock:
            if argument not in self._outcomes:
                outcome = Future[R]()
                try:
                    outcome.set_result(self._function(argument))
                except CancelledError:
                    raise
                except Exception as error:
                    outcome.set_exception(error)
                self._outcomes[argument] = outcome
        return self._outcomes[argument].result()


def in_threads(
    work: Callable[[T], R], items: Iterable[T], threads: int, lead: float = float("inf")
) -> Iterator[R]:
    """Map in order, at most `lead` items ahead of the consumer."""
    queue, abandoned = SimpleQueue[Any](), Event()

    def serve() -> None:
        _abandoned.set(abandoned)
        while (job := queue.get()) and not abandoned.is_set():
            future, item = job
            try:
                future.set_result(work(item))
            except BaseException as error:
                future.set_exception(error)

    workers: list[Thread] = []
    pending: deque[Future[R]] = deque()
    try:
        for item in items:
            if len(workers) < threads:
                workers.append(Thread(target=copy_context().run, args=(serve,), daemon=True))
                workers[-1].start()
            pending.append(Future())
            queue.put((pending[-1], item))
            if len(pending) >= lead:
                yield awaited(pending.popleft())
        while pending:
            yield awaited(pending.popleft())
    finally:
        abandoned.set()
        deadline = time.monotonic() + _GRACE_S
        for _ in workers:
            queue.put(None)
        for worker in workers:
            worker.join(max(0, deadline - time.monotonic()))


def ahead(work: Callable[[T], R], items: Iterable[T], threads: int) -> Iterator[R]:
    """Map in order, at most `threads` items ahead of the consumer, so that memory is bounded.

    The first item goes alone: a consumer that refuses the data has then paid for one.
    """
    remaining = iter(items)
    for item in remaining:
        yield work(item)
        if threads > 1:
            break
    yield from in_threads(work, remaining, threads, lead=threads)
