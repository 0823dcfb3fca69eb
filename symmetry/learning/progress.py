"""Progress as a callback that takes the finished fraction."""

from collections.abc import Callable

Progress = Callable[[float], None]


def silent(fraction: float) -> None:
    """Report nothing."""


def share(progress: Progress, number: int, count: int) -> Progress:
    """The callback for part `number` (from 0) of `count` equal parts."""
    return lambda fraction: progress((number + fraction) / count)
