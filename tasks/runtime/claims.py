"""Folders that a process holds while it works, so that others can tell what a killed one left."""

import os
import shutil
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from filelock import FileLock

_PREFIX = "symaudit-held-"


@contextmanager
def claimed(parent: Path) -> Iterator[Path]:
    """An empty folder for as long as the block lasts."""
    folder = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=parent), "content")
    # It also runs at exit, where an abandoned thread never leaves the block.
    discarded = weakref.finalize(claimed, discard, folder)
    try:
        with FileLock(folder.parent / "lock", thread_local=False):
            folder.mkdir()
            yield folder
    finally:
        discarded()


def abandoned(parent: Path) -> list[Path]:
    """This user's, whose process is gone."""
    found = []
    for content in parent.glob(f"{_PREFIX}*/content"):
        # Its process is alive (Timeout), or has just deleted it.
        with suppress(OSError):
            if content.parent.lstat().st_uid == getattr(os, "getuid", int)():
                with FileLock(content.parent / "lock", blocking=False):
                    found.append(content)
    return found


def discard(folder: Path) -> None:
    shutil.rmtree(folder.parent, ignore_errors=True)


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """For downloads and unpacked files."""
    with claimed(_swept(tempfile.gettempdir())) as folder:
        yield folder


def sweep_scratch() -> None:
    for folder in abandoned(Path(tempfile.gettempdir())):
        discard(folder)


@cache
def _swept(temporary: str) -> Path:
    sweep_scratch()
    return Path(temporary)
