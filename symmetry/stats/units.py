"""Units: sets of rows that are not independent, and so stay on one side of every split."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..results import Caveat
from .copies import (
    CopyDescriptor,
    Identities,
    dominated,
    find_copies,
    find_identical,
    find_turned_copies,
)
from .ids import Ids
from .levels import MIN_UNITS

# A few look-alikes occur in any set; they are kept together without a warning.
_NOTABLE_SHARE, _FEW_MERGES = 0.05, 2


@dataclass(frozen=True)
class Units:
    """`ids` numbers each row's unit from 0. `independent` counts the poses that the data holds.

    Where those are too few to split by, `ids` are single rows and `runs` numbers the real units,
    which the data `stated` or which were found by their likeness.
    """

    ids: Ids
    independent: int
    scope: str = "units"
    caveats: tuple[Caveat, ...] = ()
    runs: Ids | None = None
    stated: bool = False


def find_units(
    start: Ids,
    descriptors: Sequence[CopyDescriptor],
    pose_free: CopyDescriptor | None,
    identities: Identities | None,
) -> Units:
    """The units `start`, merged where they are copies; single rows when there are too few."""
    near = find_copies([each for each in descriptors if not each.alike], start)
    turned = near if pose_free is None else find_turned_copies(pose_free, near)
    caveats = []
    # Rows that all have one shape, as unit vectors do, were not made by augmentation.
    of_one_shape = 2 * np.bincount(turned).max() >= len(start)
    if _is_notable(_count(near) - _count(turned), start) and not of_one_shape:
        message = (
            f"{_merged_rows(near, turned):,} of {len(start):,} rows are turned, mirrored or "
            "shifted copies of others, so the data is already augmented, at least in part."
        )
        if not _are_too_few(turned):
            message += f" Each set of copies is one unit, which leaves {_count(turned):,}."
        caveats.append(Caveat("turned_copies", message))
    # A few objects in many poses still hold as many poses.
    turned = near if _are_too_few(turned) else turned
    ids = turned if identities is None else find_identical(identities.codes, turned)

    # Real units that all look alike are what an alignment is. Ids of single rows prove nothing.
    real = 2 * _count(start) <= len(start) or dominated(start)
    if trusted := real and _are_too_few(ids):
        ids = near = turned = start
    sizes = np.bincount(ids)
    if len(sizes) < MIN_UNITS or (not trusted and dominated(ids)):
        message = (
            f"The rows hold few independent poses: {sizes.max() / len(ids):.0%} of them are "
            f"{'one unit' if trusted else 'near-copies of one another'}, as the frames of a "
            "trajectory are. They were split by row, so the result describes these rows and not "
            "a wider population."
        )
        caveats.append(Caveat("few_independent_poses", message))
        return Units(np.arange(len(ids)), len(sizes), "rows", tuple(caveats), ids, trusted)

    identical = _count(turned) - len(sizes) if identities and identities.certain else 0
    is_notable = _is_notable(_count(start) - _count(near) + identical, start)
    # Likewise, different objects that all look alike. Likeness comes before identity, which it
    # could chain into one set: a shared pose is what would mislead the tests.
    ids = turned
    for descriptor in descriptors:
        if descriptor.alike and not _are_too_few(alike := find_copies([descriptor], ids)):
            ids = alike
    if identities is not None and not _are_too_few(same := find_identical(identities.codes, ids)):
        ids = same
    if is_notable:
        message = (
            f"{sizes[sizes > 1].sum():,} of {len(ids):,} rows are near-copies of others. Each set "
            f"of copies was kept together, which leaves {_count(ids):,} independent units."
        )
        caveats.append(Caveat("near_duplicates", message))
    return Units(ids, _count(ids), caveats=tuple(caveats))


def _count(ids: Ids) -> int:
    return int(ids.max()) + 1


def _are_too_few(ids: Ids) -> bool:
    return dominated(ids) or _count(ids) < MIN_UNITS


def _is_notable(merges: int, start: Ids) -> bool:
    return merges > max(_NOTABLE_SHARE * _count(start), _FEW_MERGES)


def _merged_rows(before: Ids, after: Ids) -> int:
    return int((np.bincount(after)[after] > np.bincount(before)[before]).sum())
