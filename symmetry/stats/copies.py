"""Finding sets of near-copies, such as frames and conformers, among the rows."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree
from torch import Tensor
from torch.nn.functional import pad

from .ids import Ids, means_by, numbered

# With more of the rows than this in one set, no split by unit is balanced.
_DOMINANT_SHARE = 0.15
# Keeping a family of this size together still leaves 50 units.
_SMALL_FAMILY_SHARE = 0.02
# Up to this many rows can meet by chance, however small the sample.
_FEW_ROWS = 5
# More than `_FEW_ROWS`, so that the links of a small set can reach outside it.
_NEIGHBOURS = 6
# In more dimensions, a k-d tree is hardly faster than comparing all pairs.
_SEARCH_DIMENSIONS = 8
# Both fit in the processor's cache.
_LINKS_AT_ONCE, _NUMBERS_AT_ONCE = 2**12, 2**17
# Standard errors. Chance passes 4 in 1 of 30,000 searches, and a false merge costs many units.
_CHANCE_Z = 4
# The share of links that stay inside a set. In a continuum, those at each set's edge lead out.
_SEPARATED = 0.85
# Stricter, for the loose descriptors under which whole classes look alike: only stray links out.
_ISOLATED = 0.97
# Among distinct rows in ten dimensions, one neighbour is this much nearer than the next 1 in 1,000.
_GAP = 2
# A share of the radius, within which rows are copies however many they are.
_IDENTICAL = 0.02
# All quarter turns and flips of three noisy copies.
_MOST_COPIES = 24
# Steps along the file. Rows further on are past most copies, but mostly of the same class still.
_ADJACENT, _FURTHER_ON = range(1, 5), range(21, 46)
# Adjacent rows are linked if fewer of those 50 are closer. That also joins up to half the
# strangers, which costs some power; a copy left out would cost a false claim.
_CLOSER = 3


@dataclass(frozen=True)
class Identities:
    """Rows that show one object, in any pose, share a code. Unless `certain`, so may others."""

    codes: Tensor
    certain: bool


@dataclass(frozen=True)
class CopyDescriptor:
    """Rows of one `family` whose `stored` descriptors lie within `radius` may be copies.

    `scrambled` describes the rows in independent random poses, to show how close chance gets.
    `join` says which become one set: all `close` rows; only sets that are `isolated` from all
    other rows; or, where one family's close rows are many, all of those as one `run`; or rows
    that are `adjacent` in the file and closer than those a little further on, at any distance.
    Rows that are only `alike`, as two compounds of one shape are, are not called copies.
    """

    stored: Tensor
    radius: float
    scrambled: Tensor | None = None
    family: Tensor | None = None
    join: Literal["close", "isolated", "run", "adjacent"] = "close"
    alike: bool = False

    @classmethod
    def of_adjacent(cls, views: Sequence[Tensor]) -> Self:
        """From (rows, features) views, of which any one may show the likeness."""
        width = max(view.shape[1] for view in views)
        stored = torch.stack([pad(view, (0, width - view.shape[1])) for view in views], 1)
        return cls(stored, np.inf, join="adjacent", alike=True)


def dominated(ids: Ids) -> bool:
    return bool(np.bincount(ids).max() > max(_DOMINANT_SHARE * len(ids), _FEW_ROWS))


def find_copies(descriptors: Iterable[CopyDescriptor], ids: Ids) -> Ids:
    """Merge the sets `ids` until near-copies in one pose share a number."""
    for descriptor in descriptors:
        ids = (_joined_in_order if descriptor.join == "adjacent" else _joined_by)(descriptor, ids)
    return ids


def find_turned_copies(descriptor: CopyDescriptor, ids: Ids) -> Ids:
    """Merge the sets `ids` whose rows have one pose-free descriptor.

    Unlike frames, whose shapes form a continuum, copies lie far closer than any other row does.
    """
    points, family = descriptor.stored.cpu().numpy(), _families(descriptor)
    rows = _typical(points, family, ids)
    if len(rows) < 2:
        return ids
    search = NeighbourSearch.through(points[rows], _GAP * descriptor.radius)

    def links_of(values: NDArray[np.floating]) -> Ids:
        # A tree is slow on equal points, so one stands for all of them.
        keys = np.column_stack(
            [(values[rows] / (_IDENTICAL * descriptor.radius)).round(), family[rows]]
        )
        _, first, same = np.unique(keys + 0.0, axis=0, return_index=True, return_inverse=True)
        equal = np.stack([np.arange(len(rows)), first[same]])
        links, distances = search.links(values[rows[first]], family[rows[first]], _MOST_COPIES)
        last = np.diff(links[0], append=-1) != 0
        # Beyond the last neighbour lies the end of the search, unless that was cut short.
        cut_short = np.bincount(links[0], minlength=len(rows))[links[0]] >= _MOST_COPIES
        following = np.where(last, ~cut_short, np.roll(distances, -1))
        before_gap = (following > _GAP * distances) | (_GAP * distances < _IDENTICAL)
        reach = np.full(len(rows), -1.0)
        np.maximum.at(reach, links[0, before_gap], distances[before_gap])
        close = first[links[:, distances <= reach[links].min(0)]]
        return np.concatenate([equal[:, equal[0] != equal[1]], close], 1)

    links = links_of(points)
    if descriptor.scrambled is not None:
        chance = links_of(descriptor.scrambled.cpu().numpy()).shape[1]
        if links.shape[1] <= 2 * chance + _CHANCE_Z * chance**0.5:
            return ids
    return _joined(ids, rows[links])


def find_identical(identities: Tensor, ids: Ids) -> Ids:
    """Merge the sets `ids` that hold the few rows of one identity."""
    _, first, family, sizes = np.unique(
        identities.cpu().numpy(), return_index=True, return_inverse=True, return_counts=True
    )
    # A large family, such as one molecule's trajectory, stays divided by pose.
    small = sizes[family] <= max(_SMALL_FAMILY_SHARE * len(ids), _FEW_ROWS)
    return _joined(ids, np.stack([np.arange(len(ids)), first[family]])[:, small])


def _joined(ids: Ids, pairs: Ids) -> Ids:
    """`ids` after merging the sets of each of the (2, pairs) rows."""
    graph = coo_array((np.ones(pairs.shape[1], bool), tuple(ids[pairs])), (ids.max() + 1,) * 2)
    return connected_components(graph, directed=False)[1].astype(np.int64)[ids]


@dataclass(frozen=True)
class NeighbourSearch:
    """Near neighbours within a family: a tree proposes them, and the full distance decides."""

    axes: NDArray[np.floating]
    radius: float

    @classmethod
    def through(cls, points: NDArray[np.floating], radius: float) -> "NeighbourSearch":
        spread = np.atleast_2d(np.cov(points[:: 1 + len(points) // 2000].T))
        return cls(np.linalg.eigh(spread)[1][:, -_SEARCH_DIMENSIONS:].astype(points.dtype), radius)

    def links(self, points: NDArray[np.floating], family: Ids, count: int) -> tuple[Ids, NDArray]:
        """(2, links) pairs, each point's nearest first, and their distances over the radius."""
        keys = np.column_stack([points @ self.axes, 4 * self.radius * family])
        tree = KDTree(keys, balanced_tree=False)
        found = np.empty((len(keys), count + 1), np.int64)
        # In the tree's own order, each query finds what it needs in the cache.
        found[tree.indices] = tree.query(
            keys[tree.indices], count + 1, eps=2, distance_upper_bound=self.radius, workers=-1
        )[1]
        first, slot = np.nonzero((found < len(keys)) & (found != np.arange(len(keys))[:, None]))
        second = found[first, slot]
        pieces = np.array_split(np.stack([first, second]), 1 + len(first) // _LINKS_AT_ONCE, 1)
        apart = [np.linalg.norm(points[one] - points[other], axis=1) for one, other in pieces]
        distances = np.concatenate(apart) / self.radius
        near = np.flatnonzero(distances < 1)
        order = near[np.argsort(first[near] + distances[near], kind="stable")]
        return np.stack([first[order], second[order]]), distances[order]


def _families(descriptor: CopyDescriptor) -> Ids:
    if descriptor.family is None:
        return np.zeros(len(descriptor.stored), np.int64)
    return numbered(descriptor.family.cpu().numpy())


def _typical(points: NDArray[np.floating], family: Ids, ids: Ids) -> Ids:
    """One row to stand for each set, unless it can have no copy."""
    alone = np.bincount(ids)[ids] == 1
    rest = np.flatnonzero(~alone)
    if len(rest):
        sets = numbered(ids[rest])
        order = np.lexsort(
            (np.square(points[rest] - means_by(points[rest], sets)[sets]).sum(1), sets)
        )
        rest = rest[order[np.unique(sets[order], return_index=True)[1]]]
    rows = np.concatenate([np.flatnonzero(alone), rest])
    rows = rows[ids[rows].argsort(kind="stable")]
    # A row with no direction at all, such as a blank image, has no pose to share.
    rows = rows[np.logical_or.reduce(np.abs(points) > 1e-3, axis=1)[rows]]
    return rows[np.bincount(family[rows])[family[rows]] > 1]


def _joined_in_order(descriptor: CopyDescriptor, ids: Ids) -> Ids:
    """Crops and resamplings of one row resemble each other little, but are saved side by side."""
    rows = np.sort(np.unique(ids, return_index=True)[1])
    points = descriptor.stored if len(rows) == len(ids) else descriptor.stored[rows]
    if len(points) < 2 * _FURTHER_ON.start:
        return ids

    lags = [*_ADJACENT, *_FURTHER_ON]
    apart = dict(zip(lags, _apart(points, lags).cpu().numpy(), strict=True))
    further = [np.roll(apart[lag], by) for lag in _FURTHER_ON for by in (0, lag)]
    close = np.sort(further, 0)[_CLOSER - 1]
    linked = {lag: apart[lag] ** 2 < close * np.roll(close, -lag) for lag in _ADJACENT}
    chance = len(rows) * _CLOSER / len(further)
    # Turned copies can lie between two in one pose, so any of the steps may be the telling one.
    lags = [lag for lag in _ADJACENT if linked[lag].sum() > 2 * chance + _CHANCE_Z * chance**0.5]
    for count in range(len(lags), 0, -1):
        # A link also joins the rows that it passes over, which among few objects can be most rows.
        passed = [np.roll(linked[lag], by) for lag in lags[:count] for by in range(lag)]
        first = np.flatnonzero(np.any(passed, 0))
        if not dominated(joined := _joined(ids, rows[np.stack([first, (first + 1) % len(rows)])])):
            return joined
    return ids


def _apart(points: Tensor, lags: Sequence[int]) -> Tensor:
    """(lags, rows): how far each row's views are from those that much further on, in a ring."""
    step = 1 + _NUMBERS_AT_ONCE // points[0].numel() if points.device.type == "cpu" else len(points)
    apart = points.new_empty(len(lags), len(points))
    for start in range(0, len(points), step):
        some = points[start : start + step]
        places = torch.arange(start, start + len(some) + max(lags), device=points.device)
        onward = points.index_select(0, places % len(points))
        distances = [(some - onward[lag : lag + len(some)]).norm(dim=2) for lag in lags]
        apart[:, start : start + step] = torch.stack(distances).prod(2)
    return apart


def _joined_by(descriptor: CopyDescriptor, ids: Ids) -> Ids:
    """Merge the sets that this descriptor shows to be copies."""
    points, family = descriptor.stored.cpu().numpy(), _families(descriptor)
    rows = _typical(points, family, ids)
    if len(rows) < 2 or dominated(ids):
        return ids
    points, family = points[rows], family[rows]
    search = NeighbourSearch.through(points, descriptor.radius)
    links, distances = search.links(points, family, _NEIGHBOURS)
    if not links.size:
        return ids
    if descriptor.scrambled is not None:
        chance = search.links(descriptor.scrambled.cpu().numpy()[rows], family, _NEIGHBOURS)
        excess = _closeness(links, distances, len(rows)) - _closeness(*chance, len(rows))
        if excess.mean() <= _CHANCE_Z * excess.std() / np.sqrt(len(excess)):
            return ids

    linked = np.unique(links)
    rows, links = rows[linked], np.searchsorted(linked, links)
    family = family[linked]
    crowded = family == np.bincount(family).argmax()
    in_crowd = np.bincount(ids)[ids[rows[crowded]]].sum()
    if descriptor.join == "run" and in_crowd > _DOMINANT_SHARE * len(ids):
        return _joined(ids, np.stack(np.broadcast_arrays(rows[crowded], rows[crowded][0])))
    sets = _clustered(points[linked], family, search)
    inside = sets[links[0]] == sets[links[1]]
    pairs = np.stack([rows, rows[np.unique(sets, return_index=True)[1]][sets]])
    if descriptor.join == "isolated":
        ends = sets[links].ravel()
        apart = np.bincount(ends, np.tile(inside, 2)) >= _ISOLATED * np.bincount(ends)
        return _joined(ids, pairs[:, (apart & (np.bincount(sets) >= _FEW_ROWS))[sets]])
    # Sets that run into each other are one continuum, as in a tumbling trajectory.
    chained = _joined(ids, np.concatenate([pairs, rows[links]], 1))
    return chained if inside.mean() < _SEPARATED and dominated(chained) else _joined(ids, pairs)


def _closeness(links: Ids, distances: NDArray, count: int) -> NDArray:
    return np.bincount(links[0], -np.log(distances + 0.01), count)


def _clustered(points: NDArray[np.floating], family: Ids, search: NeighbourSearch) -> Ids:
    """Merge each set with its nearest by their means, which a stray link cannot chain together."""
    sets = np.arange(len(points))
    while sets.max() > 0:
        leaders = np.unique(sets, return_index=True)[1]
        links = search.links(means_by(points, sets), family[leaders], 2)[0]
        if not links.size:
            break
        nearest = links[:, np.unique(links[0], return_index=True)[1]]
        sets = _joined(sets, leaders[nearest])
    return sets
