"""MLflow: one run per audit."""

from contextlib import suppress

from ..runtime.environment import configured_imports

with configured_imports():
    from .runs import Occasion, link_pull_request, record, report_of_run
    from .store import TrackingError, connection, is_served, run_address

__all__ = [
    "Occasion",
    "TrackingError",
    "link_pull_request",
    "record",
    "report_of_run",
    "run_address",
    "warm_up",
]


def warm_up() -> None:
    """Open a local store, which takes seconds, while there is something else to wait for."""
    if not is_served():
        # A failure shows again when the run is recorded, once the results are safe.
        with suppress(TrackingError), connection():
            pass
