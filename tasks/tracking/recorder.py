"""Which process writes a command's runs. MLflow takes longer to load than a cached audit to run.

`symaudit ui` has it loaded already, and else a child process loads it while the audit runs. If
either is gone, or fails in a way that we have no words for, the call is made here.
"""

import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import partial
from typing import TypeVar

from ..servers import calls
from . import ui_recorder

T = TypeVar("T")
R = TypeVar("R")

_elsewhere: ContextVar[calls.Exchange | None] = ContextVar("recorder", default=None)


def call(function: Callable[[T], R], argument: T) -> R:
    """`function(argument)`. Both must pickle, as must the result."""
    if exchange := _elsewhere.get():
        with suppress(calls.NoReplyError):
            return calls.through(exchange, function, argument)
    return function(argument)


@contextmanager
def started() -> Iterator[None]:
    """Within the block, `call` spares this process the import of MLflow."""
    if "mlflow" in sys.modules:
        yield
        return
    with _running() as exchange:
        before = _elsewhere.set(exchange)
        try:
            yield
        finally:
            _elsewhere.reset(before)


@contextmanager
def _running() -> Iterator[calls.Exchange]:
    if exchange := ui_recorder.found():
        yield exchange
        return
    command = [sys.executable, "-P", "-m", f"{__package__}.child_recorder"]
    pipe = subprocess.PIPE
    child = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)
    try:
        yield partial(_ask, child)
    finally:
        child.terminate()
        child.communicate()


def _ask(child: subprocess.Popen[bytes], request: bytes) -> bytes:
    assert child.stdin and child.stdout
    pickle.dump(request, child.stdin)
    child.stdin.flush()
    reply: bytes = pickle.load(child.stdout)
    return reply
