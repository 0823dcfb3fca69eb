"""A function call in another of our processes, over any channel that only they can use."""

import pickle
from collections.abc import Callable
from typing import Any, TypeVar, cast

from ..runtime.errors import is_explained

T = TypeVar("T")
R = TypeVar("R")

Exchange = Callable[[bytes], bytes]
"""Hands a request to `answer` in the other process, and returns the reply."""


class NoReplyError(Exception):
    """The other process is gone, or met an error that is not one of ours."""


def through(exchange: Exchange, function: Callable[[T], R], argument: T) -> R:
    request = pickle.dumps((function, argument))
    try:
        result, error = pickle.loads(exchange(request))
    except (OSError, EOFError, pickle.UnpicklingError) as lost:
        raise NoReplyError from lost
    if error:
        raise error
    return cast(R, result)


def answer(request: bytes) -> bytes:
    outcome: tuple[Any, Exception | None]
    try:
        function, argument = pickle.loads(request)
        outcome = function(argument), None
    except Exception as error:
        outcome = None, error if is_explained(error) else NoReplyError()
    return pickle.dumps(outcome)
