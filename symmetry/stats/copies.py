"""Finding sets of near-copies, such as frames and conformers, among the rows."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree
from torch import Tensor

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
# Standard errors. Chance passes 4 in 1 of 30,000 searches, and a false merge costs many units.
_CHANCE_Z = 4
# The share of links that stay inside a set. In a continuum, those at each set's edge lead out.
_SEPARATED = 0.85
# Stricter, for the loose descriptors under which whole classes look alike: only stray links out.
_ISOLATED = 0.97


@dataclass(frozen=True)
class CopyDescriptor:
    """Rows of one `family` whose `stored` descriptors lie within `radius` may be copies.

    `scrambled` describes the rows in independent random poses, to show how close chance gets.
    `join` says which become one set: all `close` rows; only sets that are `isolated` from all
    other rows; or, where one family's close rows are many, all of those as one `run`.
    """

    stored: Tensor
    radius: float
    scrambled: Tensor | None = None
    family: Tensor | None = None
    join: Literal["close", "isolated", "run"] = "close"


def dominated(ids: Ids) -> bool:
    return bool(np.bincount(ids).max() > max(_DOMINANT_SHARE * len(ids), _FEW_ROWS))


def find_copies(descriptors: Iterable[CopyDescriptor], identities: Tensor | None, ids: Ids) -> Ids:
    """Merge the sets `ids` until near-copies, and a few rows of one identity, share a number."""
    for descriptor in descriptors:
        ids = _joined_by(descriptor, ids)
    if identities is None:
        return ids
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
        found = KDTree(keys, balanced_tree=False).query(
            keys, count + 1, eps=2, distance_upper_bound=self.radius, workers=-1
        )[1]
        first, slot = np.nonzero((found < len(keys)) & (found != np.arange(len(keys))[:, None]))
        second = found[first, slot]
        distances = np.linalg.norm(points[first] - points[second], axis=1) / self.radius
        order = np.lexsort((distances, first))
        order = order[distances[order] < 1]
        return np.stack([first[order], second[order]]), distances[order]


def _joined_by(descriptor: CopyDescriptor, ids: Ids) -> Ids:
    """Merge the sets that this descriptor shows to be copies. One typical row stands for each."""
    points = descriptor.stored.cpu().numpy()
    family = np.zeros(len(points), np.int64)
    if descriptor.family is not None:
        family = numbered(descriptor.family.cpu().numpy())
    order = np.lexsort((np.square(points - means_by(points, ids)[ids]).sum(1), ids))
    rows = order[np.unique(ids[order], return_index=True)[1]]
    # A row with no direction at all, such as a blank image, has no pose to share.
    rows = rows[np.abs(points[rows]).max(1) > 1e-3]
    rows = rows[np.bincount(family[rows])[family[rows]] > 1]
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
    if descriptor.join == "run" and crowded.sum() > _DOMINANT_SHARE * len(ids):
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
