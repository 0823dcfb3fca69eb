"""The sample that confirms a finding. Another frame of a known trajectory would confirm nothing."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from ...symmetry.kinds.preparing import prepare
from ...symmetry.options import Options
from ...symmetry.stats.levels import MIN_UNITS, MIN_UNITS_FOR_ABSENCE
from ...symmetry.torch_state import torch_defaults
from ..loading import Loaded, NoRowsError


@torch_defaults()
def fresh_units(both: Loaded, first_rows: Collection[int], options: Options) -> Loaded:
    """Of two samples that were read as one, the rows that share no unit with the first.

    Units are found as in an audit, from a column or as near-copies. Where there are too few to
    split by, a finding describes rows, and so other rows confirm it.
    """
    # On the CPU, as no GPU is held for this. Units are the same for every scorer.
    units = prepare(both.sample, replace(options, device="cpu", scorer=Options.scorer)).units.ids
    numbers = np.array(both.row_numbers)
    known = np.unique(units[np.isin(numbers, list(first_rows))])
    kept = np.flatnonzero(~np.isin(units, known))
    # Far fewer units than the first sample had could fail to confirm even a strong bias.
    if len(set(units[kept])) < np.clip(len(known) // 2, MIN_UNITS, MIN_UNITS_FOR_ABSENCE):
        raise NoRowsError("Nearly every unit within reach has been drawn already.")
    return replace(
        both, sample=both.sample.take(kept), rows_used=len(kept), row_numbers=numbers[kept].tolist()
    )
