"""Which rows to take from a table that is stored in blocks, each read whole or not at all."""

from dataclasses import dataclass
from math import ceil

import numpy as np
from numpy.typing import NDArray

from .table import ENOUGH_BLOCKS, Request, over_budget, spread

_MOST_GROUPS = 128
# Reading several times the rows that are kept thins out the runs of similar neighbours.
_ROWS_READ_PER_ROW_KEPT = 4
# The head of a group costs a few pages per column, whatever its length.
_SMALLEST_HEAD_BYTES = 8 << 20


@dataclass(frozen=True)
class GroupPlan:
    """rows: the row numbers to take, by group. share: how much of each group may be read."""

    rows: dict[int, NDArray[np.int64]]
    clustered: bool
    share: float = 1.0


def plan_groups(
    starts: NDArray[np.int64],
    sizes: NDArray[np.int64],
    costs: NDArray[np.float64],
    request: Request,
    budget: int,
) -> GroupPlan:
    """Give every row the same chance, within `budget` bytes. No group is empty."""
    wanted = max(
        ceil(_ROWS_READ_PER_ROW_KEPT * request.rows / sizes.mean()),
        min(_MOST_GROUPS, len(sizes) // 6),
        ENOUGH_BLOCKS,
    )
    if 2 * wanted >= len(sizes) and costs.sum() <= budget:
        chosen = request.choose(starts, sizes, request.rows, request.generator())
        parts = np.split(chosen, np.searchsorted(chosen, starts[1:]))
        return GroupPlan({group: part for group, part in enumerate(parts) if len(part)}, False)

    count = min(wanted, request.rows)
    affordable = count
    while affordable and (cost := costs[_hits(affordable, sizes, request) > 0].sum()) > budget:
        affordable = min(affordable - 1, ceil(affordable * budget / cost))
    heads = min(count, ENOUGH_BLOCKS, budget // _SMALLEST_HEAD_BYTES)
    if not affordable and not heads:
        raise over_budget("one row group", max(costs.max(), budget + 1), request.budget)
    # Whole groups are fair but few; below a handful, the heads of many groups tell more.
    use_heads = affordable < min(heads, len(sizes), ENOUGH_BLOCKS // 4)
    hits = _hits(heads if use_heads else affordable, sizes, request)
    share = min(1.0, 0.6 * budget / costs[hits > 0].sum()) if use_heads else 1.0
    room = np.where(hits > 0, np.ceil(sizes * share), 0).astype(np.int64)
    rng = np.random.default_rng([request.seed, 1])
    rows = {
        group: request.choose(starts[group], room[group], quota, rng)
        for group, quota in enumerate(_quotas(request.rows, hits, room).tolist())
        if quota
    }
    return GroupPlan({group: part for group, part in rows.items() if len(part)}, True, share)


def _hits(count: int, sizes: NDArray[np.int64], request: Request) -> NDArray[np.int64]:
    """How often each group is hit by one row drawn in each of `count` strata."""
    rows = spread(count, int(sizes.sum()), request.generator())
    return np.bincount(np.searchsorted(sizes.cumsum(), rows, "right"), minlength=len(sizes))


def _quotas(rows: int, hits: NDArray[np.int64], room: NDArray[np.int64]) -> NDArray[np.int64]:
    """Share out `rows` in proportion to `hits`; what a group has no room for goes to the rest."""
    quotas = np.zeros_like(room)
    while (left := min(rows, room.sum()) - quotas.sum()) > 0:
        weights = np.where(quotas < room, hits, 0).cumsum()
        quotas = np.minimum(room, quotas + np.diff(weights * left // weights[-1], prepend=0))
    return quotas
