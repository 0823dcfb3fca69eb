"""The folder of a copy. It appears whole, in one step, or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ...symmetry.errors import InputError
from ..loading.sources.address import Address
from ..runtime.claims import abandoned, claimed, discard
from ..runtime.files import usable_folder
from ..runtime.names import as_path

_UNFINISHED = ".part"


def check_destination(out: Path, address: Address) -> Path:
    """Where `out` leads, if a copy may be put there."""
    out = Path(os.path.realpath(os.path.expanduser(out)))  # noqa: PTH111 - raises on no "~typo"
    try:
        # By the files themselves, since a mount or another letter case gives a second spelling.
        places = [place for place in (out, *out.parents) if place.exists()]
        if address.location != "hub" and any(map(as_path(address.source).samefile, places)):
            raise InputError(
                f"--out {out} is the source or lies within it, and the source is never changed; "
                "give a new folder elsewhere."
            )
        if places[0] == out and (not out.is_dir() or any(out.iterdir())):
            raise _taken(out)
        if places[0] == out and (out.is_mount() or out.samefile(".")):
            raise InputError(
                f"--out {out} is in use, and the finished copy could not be moved there in one "
                "step; give a new folder within it."
            )
        if not places[0].is_dir():
            raise InputError(f"Cannot use --out {out}: {places[0]} is a file; give a folder.")
    except OSError as error:
        raise InputError(f"Cannot use --out {out}: {error.strerror}; give another.") from error
    return out


def _taken(out: Path) -> InputError:
    return InputError(f"--out {out} exists already, and is never overwritten; give a new folder.")


class Draft:
    """Until the end, its files lie under names that no reader takes for data."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._files: list[Path] = []

    def new_file(self) -> Path:
        self._files.append(self._folder.with_name(f".{len(self._files)}{_UNFINISHED}"))
        return self._files[-1]

    def finish(self, names: dict[str, Path], out: Path) -> None:
        for file in names.values():
            with file.open("rb+") as written:
                os.fsync(written.fileno())
        for name, file in names.items():
            (self._folder / name).parent.mkdir(parents=True, exist_ok=True)
            file.rename(self._folder / name)
        try:
            self._folder.rename(out)  # The system refuses to replace all but an empty folder.
        except OSError as error:
            if out.exists():
                raise _taken(out) from error
            raise


@contextmanager
def drafting(out: Path) -> Iterator[Draft]:
    """Beside `out`, and so on its disk. What a killed run left there is deleted first."""
    parent = usable_folder(out.parent)
    for leftover in abandoned(parent):
        discard(leftover)
    with claimed(parent) as folder:
        try:
            yield Draft(folder)
        except OSError as error:
            error.filename = error.filename or str(out)  # a failed write names none
            raise
