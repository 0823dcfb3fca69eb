"""The step after the global test that lists odd rows. It gives no verdict, and so is no test."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from ...symmetry.audits.odd.results import OddRows
from ...symmetry.learning.progress import Progress
from ...symmetry.options import Options
from ...symmetry.results import BiasVerdict, GlobalResult
from .base import SymmetryTest

if TYPE_CHECKING:
    from ...symmetry.sample import Sample
    from ..measuring.audit import Audit


def add_to(audit: Audit, test: SymmetryTest, overall: GlobalResult) -> None:
    """A set of which half is aligned gets halfway to the ceiling, which is less than `strong`."""
    # A sample that only confirms a finding is never shown.
    if overall.verdict != BiasVerdict.STRONG or audit.sample.without:
        return
    numbers = audit.described.row_numbers
    found = audit.run(test, odd_rows, numbers, doing="odd rows")
    places = dict(zip(numbers, audit.described.places, strict=True))
    audit.results["odd_rows"] = [replace(odd, where=places[odd.row]) for odd in found.listed]
    audit.figures = audit.figures and replace(audit.figures, odd=found.shown)


def odd_rows(
    sample: Sample, options: Options, progress: Progress, row_numbers: list[int]
) -> OddRows:
    from ...symmetry.audits.odd.search import find_odd_rows

    return find_odd_rows(sample, options, row_numbers, progress)
