"""Failures that are not the input's fault, and any failure as one line."""

from urllib.parse import urlsplit


class ServiceError(RuntimeError):
    """A server that we depend on failed. The message is one line that says what to do."""


class HubUnavailableError(ServiceError):
    """The Hub is down, unreachable or limiting requests. The same call may work later."""


class OutageError(ServiceError):
    """A failure that says nothing about the dataset, so `watch` does not hold it against it."""


def one_line(error: BaseException) -> str:
    """Our own errors as they are, and anyone else's under their type's name."""
    text = printable(" ".join(str(error).split()))
    if not is_explained(error):
        return f"{type(error).__name__}: {text}"[:400]
    # In a batch, a note names the dataset.
    return ": ".join([*map(printable, getattr(error, "__notes__", ())), text])


def is_explained(error: BaseException) -> bool:
    """Whether `error` is one of ours, whose message makes a traceback needless."""
    return type(error).__module__.startswith("symaudit.")


def without_password(url: str) -> str:
    credentials, at, _ = urlsplit(url).netloc.rpartition("@")
    return url.replace(credentials + at, "", 1).rstrip("/")


def printable(text: str) -> str:
    """A name from a dataset must not reach the terminal as an escape sequence."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)
