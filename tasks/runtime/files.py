"""Output folders, and writing a file so that no reader, and no crash, ever sees half of it."""

import contextlib
import os
import shutil
import uuid
from pathlib import Path

from ...symmetry.errors import InputError


def usable_folder(out: Path) -> Path:
    """The folder of --out, made if need be."""
    out = out.expanduser().resolve()
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot use --out {out}: {error.strerror}; give a folder.") from error
    if not os.access(out, os.W_OK):
        raise InputError(f"Cannot write to --out {out}; give another folder.")
    return out


def write_atomically(path: Path, content: bytes, *, mode: int | None = None) -> None:
    """Replace or create `path` in one step. With no `mode`, an existing file keeps its own."""
    path.parent.mkdir(parents=True, exist_ok=True)
    # The leading dot hides a leftover from `datasets`, which would take it for a data file.
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex}")
    try:
        draft.touch(0o666 if mode is None else mode, exist_ok=False)
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if mode is None:
            with contextlib.suppress(FileNotFoundError):
                shutil.copymode(path, draft)
        draft.replace(path)
    except OSError as error:
        error.filename = error.filename or str(path)  # a failed write names none
        raise
    finally:
        draft.unlink(missing_ok=True)
