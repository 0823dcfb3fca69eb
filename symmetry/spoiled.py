"""Skipping the rows that hold a fill value, whether they came from files or from arrays."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from .errors import InputError
from .results import Caveat
from .sample import Sample


def skip_spoiled(
    sample: Sample, row_numbers: Sequence[int] | NDArray[np.int64]
) -> tuple[Sample, NDArray[np.int64], list[Caveat]]:
    """The usable rows, their `row_numbers`, and a warning if there were others."""
    spoiled, numbers = sample.data.spoiled(), np.asarray(row_numbers, np.int64)
    if not spoiled.any():
        return sample, numbers, []
    found = (
        f"{spoiled.sum():,} of {len(sample):,} rows hold a fill value, such as 1e20 or -9999, in "
        f"place of a number; the first is row {numbers[spoiled].min()}."
    )
    if spoiled.mean() > 0.5:
        raise InputError(f"{found} Mend those values, or drop the rows.")
    kept = np.flatnonzero(~spoiled)
    return sample.take(kept), numbers[kept], [Caveat("rows_skipped", f"{found} They were skipped.")]
