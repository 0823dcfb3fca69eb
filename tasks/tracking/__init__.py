"""MLflow: one run per audit.

MLflow is imported only once a store is opened. The names of `runs` load on first use, since they
need Prefect, and a process that only writes runs does not.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ..runtime.environment import configured_imports
from .store import TrackingError, warm_up

if TYPE_CHECKING:
    from .runs import Occasion, link_pull_request, record, report_of_run, run_address

__all__ = [
    "Occasion",
    "TrackingError",
    "link_pull_request",
    "record",
    "report_of_run",
    "run_address",
    "warm_up",
]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    with configured_imports():
        return getattr(import_module(".runs", __name__), name)
