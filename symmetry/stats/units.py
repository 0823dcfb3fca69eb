"""Units: sets of rows that are not independent, and so stay on one side of every split."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from torch import Tensor

from ..results import Caveat
from .copies import CopyDescriptor, dominated, find_copies
from .ids import Ids
from .levels import MIN_UNITS

# A few look-alikes occur in any large set; they are kept together without a warning.
_NOTABLE_SHARE = 0.05


@dataclass(frozen=True)
class Units:
    """`ids` numbers each row's unit from 0. `independent` counts the poses that the data holds.

    Where those are too few to split by, `ids` are single rows and `runs` numbers the real units.
    """

    ids: Ids
    independent: int
    scope: str = "units"
    caveats: tuple[Caveat, ...] = ()
    runs: Ids | None = None


def find_units(
    start: Ids, descriptors: Iterable[CopyDescriptor], identities: Tensor | None
) -> Units:
    """The units `start`, merged where they are near-copies; single rows when there are too few."""
    ids, stated = find_copies(descriptors, identities, start), start.max() + 1
    # Real units that all look alike are what an alignment is. Ids of single rows prove nothing.
    real = 2 * stated <= len(start) or dominated(start)
    trusted = real and (dominated(ids) or ids.max() + 1 < MIN_UNITS)
    ids = start if trusted else ids
    sizes = np.bincount(ids)
    if len(sizes) < MIN_UNITS or (not trusted and dominated(ids)):
        message = (
            f"The rows hold few independent poses: {sizes.max() / len(ids):.0%} of them are "
            f"{'one unit' if trusted else 'near-copies of one another'}, as the frames of a "
            "trajectory are. They were split by row, so the result describes these rows and not "
            "a wider population."
        )
        caveats = (Caveat("few_independent_poses", message),)
        return Units(np.arange(len(ids)), len(sizes), "rows", caveats, runs=ids)
    if stated - len(sizes) > _NOTABLE_SHARE * stated:
        copied = sizes[sizes > 1].sum()
        message = (
            f"{copied:,} of {len(ids):,} rows are near-copies of others. Each set of copies was "
            f"kept together, which leaves {len(sizes):,} independent units."
        )
        return Units(ids, len(sizes), caveats=(Caveat("near_duplicates", message),))
    return Units(ids, len(sizes))
