"""Calls to the Hugging Face Hub: passing faults are retried, and every failure is one line.

The client retries listings and downloads by itself, but not `dataset_info`, `whoami`, discussions
or commits.
"""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import sleep
from typing import TypeVar

import httpx2
from huggingface_hub import constants, errors, get_session
from huggingface_hub.utils import parse_ratelimit_headers

from ...symmetry.errors import InputError, SetupError
from .errors import HubUnavailableError

T = TypeVar("T")

PAUSES_S = (1.0, 2.0, 4.0, 8.0, 16.0)
# The Hub counts requests in windows of five minutes.
LONGEST_PAUSE_S = 310.0
LONGEST_SILENCE_S = 120.0
_PASSING_STATUSES = frozenset({408, 429, 500, 502, 503, 504})

_log = logging.getLogger(__name__)


def call(action: Callable[[], T], repo_id: str | None = None) -> T:
    """Run `action`, again after each passing fault, so it must be safe to repeat.

    Raises InputError when the Hub refuses, and HubUnavailableError when the faults outlast the
    retries. A lazy listing must be consumed inside `action`.
    """
    with one_line_errors(repo_id):
        for pause in PAUSES_S:
            try:
                return _attempt(action)
            except Exception as error:
                fault = _passing_fault(error)
                if fault is None or (wait := _retry_after(fault, pause)) > LONGEST_PAUSE_S:
                    raise
                _log.warning("The Hub %s; trying again in %.0f s.", _describe(fault), wait)
                sleep(wait)
        return _attempt(action)


@contextmanager
def one_line_errors(repo_id: str | None = None) -> Iterator[None]:
    """Turn the client's errors into InputError or HubUnavailableError, without retrying."""
    try:
        yield
    except (InputError, HubUnavailableError):
        raise
    except errors.LocalTokenNotFoundError as error:
        raise SetupError("There is no Hub token; set HF_TOKEN or run `hf auth login`.") from error
    except errors.OfflineModeIsEnabled as error:
        raise SetupError("HF_HUB_OFFLINE is set; unset it to reach the Hub.") from error
    except errors.HFValidationError as error:
        raise InputError(f"{repo_id!r} is not a Hub dataset id; write owner/name.") from error
    except Exception as error:
        if fault := _passing_fault(error):
            message = f"The Hub at {constants.ENDPOINT} {_describe(fault)}; try again later."
            raise HubUnavailableError(message) from error
        if isinstance(error, errors.HfHubHTTPError):
            raise InputError(_refusal(error, repo_id or "the dataset")) from error
        raise


def _attempt(action: Callable[[], T]) -> T:
    # Set each time, since the client replaces its session after some faults.
    hooks = get_session().event_hooks["request"]
    if _limit_silence not in hooks:
        hooks.append(_limit_silence)
    return action()


def _limit_silence(request: httpx2.Request) -> None:
    """The client would wait for ever on a dead connection, and a schedule with it."""
    limits = request.extensions["timeout"]
    request.extensions["timeout"] = {name: s or LONGEST_SILENCE_S for name, s in limits.items()}


def _passing_fault(error: BaseException | None) -> Exception | None:
    """The network or server fault behind `error`. The client wraps some of them in its own."""
    while error is not None and not isinstance(error, InputError | HubUnavailableError):
        if isinstance(error, httpx2.TransportError):
            return error
        if isinstance(error, errors.HfHubHTTPError | httpx2.HTTPStatusError):
            return error if error.response.status_code in _PASSING_STATUSES else None
        error = error.__cause__
    return None


def _retry_after(fault: Exception, default: float) -> float:
    """The Hub names its wait in either of two headers."""
    headers = getattr(getattr(fault, "response", None), "headers", {})
    if (seconds := headers.get("Retry-After", "")).isdecimal():
        return max(default, float(seconds))
    limit = parse_ratelimit_headers(headers)
    return max(default, limit.reset_in_seconds) if limit and not limit.remaining else default


def _describe(fault: Exception) -> str:
    response = getattr(fault, "response", None)
    if response is None:
        return f"did not answer ({type(fault).__name__})"
    if response.status_code == 429:
        return "is limiting requests (429)"
    return f"is not available ({response.status_code})"


def _refusal(error: errors.HfHubHTTPError, name: str) -> str:
    if isinstance(error, errors.GatedRepoError):
        return f"{name} is gated; ask for access on its Hub page, then set HF_TOKEN."
    if isinstance(error, errors.RepositoryNotFoundError):
        return f"The Hub has no dataset {name}; check the name, or set HF_TOKEN if it is private."
    if isinstance(error, errors.RevisionNotFoundError):
        return f"{name} has no such revision; give a branch, tag or commit with --revision."
    if isinstance(error, errors.DisabledRepoError):
        return f"The Hub has disabled {name}."
    if error.response.status_code == 401:
        return "The Hub rejects the token; set a valid HF_TOKEN or run `hf auth login`."
    cause = " ".join((error.server_message or error.response.reason_phrase).split()).rstrip(".")
    return f"The Hub refused a request for {name} ({error.response.status_code}: {cause})."
