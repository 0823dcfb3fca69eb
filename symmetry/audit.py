"""The tests on a `Sample`, as the flows call them."""

from .audits.advice import advise
from .audits.diagnosis import run_diagnosis
from .audits.global_ import per_class, run_global
from .audits.local import run_local
from .audits.task import correct_for_labels, run_task
from .kinds.preparing import check_options, device_name, storage_notes

__all__ = [
    "advise",
    "check_options",
    "correct_for_labels",
    "device_name",
    "per_class",
    "run_diagnosis",
    "run_global",
    "run_local",
    "run_task",
    "storage_notes",
]
