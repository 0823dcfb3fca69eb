"""Locks between the processes that share a home. The system frees those of a killed process."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from . import terminal


def lock_named(home: Path, name: str) -> FileLock:
    return FileLock(home / "locks" / hashlib.sha256(name.encode()).hexdigest()[:32])


@contextmanager
def locked(home: Path, name: str, waiting_for: str) -> Iterator[None]:
    """Hold the lock `name`. If another process has it, say what we are `waiting_for`."""
    lock = lock_named(home, name)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        terminal.say(f"Waiting for {waiting_for}.")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()
