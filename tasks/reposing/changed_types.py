"""The types of the columns that move. Each keeps its own, unless the new values do not fit that."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

import numpy as np
import pyarrow as pa

from ...symmetry.posing.field_kinds import GRIDS, FieldKind
from ..loading.columns.turning import ColumnTurning
from ..loading.errors import BadRowError
from ..loading.records import Row
from .arrow_values import innermost, lists_of, loosened
from .moving import Mover, one_array

# Half of all quarter turns change an oblong shape, so this many draws miss that once in 65,000.
_TRIAL_DRAWS = 16
_ONLY_SWAPPED = (*GRIDS, FieldKind.SIZE, FieldKind.FACES)


def moved_types(
    moving: Sequence[ColumnTurning], types: Mapping[str, pa.DataType], mover: Mover, rows: list[Row]
) -> dict[str, pa.DataType]:
    found = {}
    for each in moving:
        for name in each.columns:
            item = innermost(types[name])
            is_whole = pa.types.is_integer(item) or pa.types.is_decimal(item)
            is_blended = not mover.group.reorders and each.kind not in _ONLY_SWAPPED
            found[name] = (
                loosened(types[name], pa.float64()) if is_whole and is_blended else types[name]
            )
    draw = mover.drawing(0)
    for row in rows + rows[:1] * _TRIAL_DRAWS if moving else ():
        with suppress(BadRowError):
            for name, new in mover.moved_numbers(row, draw(row)).items():
                old = one_array(row.values[name])
                if name in found and isinstance(old, np.ndarray) and np.shape(new) != old.shape:
                    found[name] = lists_of(innermost(found[name]), np.ndim(new))
    return found
