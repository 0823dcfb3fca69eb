"""Whose fault a failure is, and any failure as one line.

An InputError blames the data or an option, its subclass SetupError the user's machine or account,
and a ServiceError a server.
"""

import errno
import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlsplit

from ...symmetry.errors import InputError, SetupError
from .names import printable

_LONGEST_LINE = 900
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT)
_MACHINE_FAULTS = {
    *(errno.EACCES, errno.EPERM, errno.EROFS, errno.EIO, errno.ESTALE),
    *(errno.EFBIG, errno.EMFILE, errno.ENFILE, errno.ENOMEM),
}
# As SQLite and HDF5 put it, which pass on no number.
_SAYS_NO_ROOM = re.compile("No space left on device|database or disk is full")


class RefusalError(SetupError):
    """The Hub refuses a request about one dataset, though it may grant others."""


class NoAccessError(RefusalError):
    """The dataset is gated, private, disabled or gone."""


class ServiceError(RuntimeError):
    """A server that we depend on failed. The message is one line that says what to do."""


class HubUnavailableError(ServiceError):
    """The Hub failed to answer, perhaps only about one dataset. The same call may work later."""


class OutageError(ServiceError):
    """A failure that every other dataset would meet too."""


class FailOnError(RuntimeError):
    """Nothing went wrong, but the user asked to be stopped by such a result."""


def explained(error: Exception) -> Exception:
    """A SetupError if the machine is behind `error`, whatever a library or parser made of that."""
    if isinstance(error, SetupError):
        return error
    for cause in _causes(error):
        if isinstance(cause, OSError) and cause.errno in _MACHINE_FAULTS:
            told = f"The system failed ({cause}); mend that, and run this again."
            return SetupError(str(error) if is_explained(error) else told)
        says_so = not is_explained(cause) and _SAYS_NO_ROOM.search(str(cause))
        if says_so or (isinstance(cause, OSError) and cause.errno in _NO_ROOM):
            return disk_full(getattr(cause, "filename", None))
    if isinstance(error, ImportError):
        return SetupError(
            f"A package is missing or broken ({error}); install it, or run "
            "`python bootstrap.py install` in the clone."
        )
    return error


def is_fault_of_data(error: Exception) -> bool:
    return isinstance(error, InputError) and not isinstance(explained(error), SetupError)


def disk_full(path: str | Path | None) -> SetupError:
    return SetupError(
        f"There is no space left on the disk{f' of {path}' if path else ''}; free some, or move "
        "SYMAUDIT_HOME, --out or TMPDIR (for downloads) to a larger one."
    )


def one_line(error: BaseException) -> str:
    """Our own errors as they are, and anyone else's under their type's name."""
    text = " ".join(str(error).split())
    if not is_explained(error):
        return printable(f"{type(error).__name__}: {text}"[:400])
    # In a batch, a note names the dataset.
    return printable(_shortened(": ".join([*getattr(error, "__notes__", ()), text])))


def _shortened(text: str) -> str:
    """Without its middle: a message starts with the cause and ends with the remedy."""
    half = _LONGEST_LINE // 2
    return text if len(text) <= _LONGEST_LINE else f"{text[:half]} ... {text[-half:]}"


def is_explained(error: BaseException) -> bool:
    """Whether `error` is one of ours, whose message makes a traceback needless."""
    return type(error).__module__.startswith("symaudit.")


def without_password(url: str) -> str:
    credentials, at, _ = urlsplit(url).netloc.rpartition("@")
    return url.replace(credentials + at, "", 1).rstrip("/")


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__
