"""The table of the tests. Each module says how its test is run and how it is shown.

They import nothing heavy, since `--help` lists them and a cached run never loads torch.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from .base import SymmetryTest
from .diagnosis import DiagnosisTest
from .global_ import GlobalTest
from .local import LocalTest
from .shift import ShiftTest
from .task import TaskTest
from .trial import TrialTest

if TYPE_CHECKING:
    from ..report import Report

# A test may use the results of those before it.
TESTS: list[SymmetryTest] = [
    GlobalTest(),
    LocalTest(),
    TaskTest(),
    DiagnosisTest(),
    ShiftTest(),
    TrialTest(),
]
# What `watch --fail-on` takes besides the grades: another global verdict than the last time.
CHANGED = "changed"


def grades() -> list[str]:
    return list(dict.fromkeys(grade for test in TESTS for grade in test.grades))


def tests_in(*reports: Report) -> list[SymmetryTest]:
    return [test for test in TESTS if any(map(test.results, reports))]
