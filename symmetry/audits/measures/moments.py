"""The training-free test: do the rows' moments add up, where random poses would cancel?"""

import numpy as np
import torch

from ...kinds.rows import Rows
from ...stats.ids import Ids, numbered
from ...stats.levels import ALPHA, corrected
from ...stats.pvalues import norm_p_value
from ...stats.seeds import Seed
from ...stats.splits import spread_over_units

MAX_ROWS = 2000
# About the least that the resampling can show, so a further table could add nothing.
_FLOOR = 6e-5
_POSES_IN_ALL, _MIN_DRAWS, _MAX_DRAWS = 12_000, 7, 63


def moment_p_value(
    rows: Rows, units: Ids, seed: Seed, among: Ids | None = None, *, roughly: bool = False
) -> float:
    """Of all rows, or only those `among`. With `roughly`, it stops once it is within the level."""
    among = np.arange(len(units)) if among is None else among
    chosen = among[spread_over_units(units[among], MAX_ROWS, seed)]
    ids = torch.as_tensor(numbered(units[chosen]), device=rows.device)
    generator = seed.on(rows.device)
    draws = int(np.clip(_POSES_IN_ALL // len(chosen), _MIN_DRAWS, _MAX_DRAWS))
    elements = rows.group.orbits(int(ids.max()) + 1, draws, generator)[ids]
    tables = rows.moments(torch.as_tensor(chosen, device=rows.device), elements)
    p_values = []
    for table in tables:
        p_values.append(norm_p_value(table, generator, ids, roughly=roughly))
        if p_values[-1] <= (ALPHA / len(tables) if roughly else _FLOOR):
            break
    return corrected(min(p_values), 1 / len(tables))
