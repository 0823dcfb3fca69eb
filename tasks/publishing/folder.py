"""Publishing to a dataset folder on this machine."""

import os
from contextlib import suppress
from functools import cache
from pathlib import Path

from ...symmetry.errors import InputError, SetupError
from ..card import read_entries
from ..runtime.files import write_atomically
from .changes import CARD, Edit, FileReader
from .freshness import require_same_data
from .outcome import ConcurrentEditError, Published
from .proposed import changes_for


def reader(folder: Path) -> FileReader:
    """Reads each file once, so that a plan rests on one version of it."""

    @cache
    def read(name: str) -> bytes | None:
        try:
            return _inside(folder, name).read_bytes()
        except FileNotFoundError:
            return None
        except OSError as error:
            raise InputError(f"Cannot read {folder / name}: {error.strerror}.") from error

    return read


def check(folder: Path) -> None:
    if not folder.is_dir():
        raise InputError(f"The audited folder {folder} is not there; audit it where it is now.")
    read_entries(reader(folder)(CARD) or b"")
    for path in (folder, folder / CARD):
        if path.exists() and not os.access(path, os.W_OK):
            raise InputError(f"{path} is read-only; make it writable and publish again.")


def commit(folder: Path, edit: Edit) -> Published:
    """Write the hidden files and then the card, so that the card never links to a missing file."""
    check(folder)
    if not edit.remove:
        require_same_data(edit.datasets)
    read = reader(folder)
    changes = changes_for(edit, read)
    for name in sorted(changes, key=lambda name: (changes[name] is None, name == CARD)):
        if name == CARD and reader(folder)(CARD) != read(CARD):
            raise ConcurrentEditError(f"{folder / CARD} keeps changing; publish again later.")
        try:
            _write(folder, name, changes[name])
        except OSError as error:
            raise SetupError(f"Cannot write {folder / name}: {error.strerror}.") from error
    return Published.direct(str(folder / CARD), changed=bool(changes), removal=edit.remove)


def _write(folder: Path, name: str, content: bytes | None) -> None:
    path = _inside(folder, name)
    if content is not None:
        write_atomically(path, content)
        return
    path.unlink(missing_ok=True)
    with suppress(OSError):  # a folder that holds something else stays
        for parent in Path(name).parents[:-1]:
            (folder / parent).rmdir()


def _inside(folder: Path, name: str) -> Path:
    """Follow links, but not out of the folder: a dataset must not choose what we read or write."""
    path = (folder / name).resolve()
    if not path.is_relative_to(folder.resolve()):
        raise InputError(f"{folder / name} is a link out of its folder; replace it with a copy.")
    return path
