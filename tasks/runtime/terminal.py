"""What the user reads while a flow runs.

Every message goes to the log of the Prefect run. Under the command line it also goes to stderr,
beside progress bars. The choice is an environment variable because `watch --cron` runs each pass
in a child process.
"""

import logging
import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import TYPE_CHECKING

from .names import printable

if TYPE_CHECKING:
    from rich.console import Console

_MODE = "SYMAUDIT_TERMINAL"
_printing = threading.Lock()


class _LogHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


def turn_on(*, as_json: bool) -> None:
    os.environ[_MODE] = "json" if as_json else "text"
    forward_warnings()


def forward_warnings() -> None:
    """Show what our own modules log, such as a retried Hub call, like any other message."""
    logger = logging.getLogger("symaudit")
    if _MODE in os.environ and not logger.handlers:
        logger.addHandler(_LogHandler(logging.WARNING))
        logger.propagate = False


def is_interactive() -> bool:
    return _MODE in os.environ and _stderr().is_terminal


def say(message: str) -> None:
    _log(message)
    if _MODE in os.environ:
        _stderr().out(printable(message), highlight=False)


def show_result(summary: str, json_line: str | None = None) -> None:
    """The summary on stdout, or with --json the line there and the summary on stderr."""
    mode = os.environ.get(_MODE)
    if mode == "text":
        _log(summary)
    else:
        say(summary)
    if mode and (text := json_line if mode == "json" else printable(summary)):
        with _printing:
            try:
                print(text, flush=True)
            except BrokenPipeError:
                # A reader such as `head` has had enough, which is no reason to stop the audits.
                os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@contextmanager
def progress(description: str) -> Iterator[Callable[[float], None]]:
    """A bar that lasts as long as the block. Yields the function that sets its fraction."""
    if not is_interactive():
        say(f"{description} ...")
        yield lambda _: None
        return
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    _log(description)
    label = TextColumn("{task.description}", markup=False)
    columns = (label, BarColumn(), TaskProgressColumn(), TimeElapsedColumn())
    with Progress(*columns, console=_stderr(), transient=True, redirect_stdout=False) as bar:
        step = bar.add_task(printable(description), total=None)
        yield lambda fraction: bar.update(step, total=1, completed=fraction)


def _log(message: str) -> None:
    if "prefect.context" in sys.modules:
        from prefect.exceptions import MissingContextError
        from prefect.logging import get_run_logger

        with suppress(MissingContextError):
            get_run_logger().info("%s", printable(message))


@cache
def _stderr() -> "Console":
    from rich.console import Console

    return Console(stderr=True)
