"""Finding sets of near-copies, such as frames and conformers, among the rows."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from ..kinds.rows import Likeness, Rows
from .ids import Ids, means_by, numbered
from .seeds import Seed

# With more of the rows than this in one set, no split by unit is balanced.
_DOMINANT_SHARE = 0.15
_SMALL_FAMILY_SHARE, _FEW_ROWS = 0.02, 5
_NEIGHBOURS = 6
_SEARCH_DIMENSIONS = 8
_CHANCE_Z = 4
_SEPARATED, _ISOLATED = 0.85, 0.97  # shares of the links that stay inside a set


def dominated(ids: Ids) -> bool:
    return bool(np.bincount(ids).max() > max(_DOMINANT_SHARE * len(ids), _FEW_ROWS))


def find_copies(rows: Rows, ids: Ids, seed: Seed) -> Ids:
    """Merge the sets `ids` until near-copies share a number."""
    for likeness in rows.likenesses(seed):
        ids = _joined_by(likeness, ids)
    if (identities := rows.identities()) is None:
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
class Search:
    """Near neighbours within a family: a tree proposes them, and the full distance decides."""

    axes: NDArray[np.floating]
    radius: float

    @classmethod
    def through(cls, points: NDArray[np.floating], radius: float) -> "Search":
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


def _joined_by(likeness: Likeness, ids: Ids) -> Ids:
    """Merge the sets that this likeness shows to be copies. One typical row stands for each."""
    points = likeness.stored.cpu().numpy()
    family = np.zeros(len(points), np.int64)
    if likeness.family is not None:
        family = numbered(likeness.family.cpu().numpy())
    order = np.lexsort((np.square(points - means_by(points, ids)[ids]).sum(1), ids))
    rows = order[np.unique(ids[order], return_index=True)[1]]
    # A row with no direction at all, such as a blank image, has no pose to share.
    rows = rows[np.abs(points[rows]).max(1) > 1e-3]
    rows = rows[np.bincount(family[rows])[family[rows]] > 1]
    if len(rows) < 2 or dominated(ids):
        return ids
    points, family = points[rows], family[rows]
    search = Search.through(points, likeness.radius)
    links, distances = search.links(points, family, _NEIGHBOURS)
    if not links.size:
        return ids
    if likeness.scrambled is not None:
        chance = search.links(likeness.scrambled.cpu().numpy()[rows], family, _NEIGHBOURS)
        excess = _closeness(links, distances, len(rows)) - _closeness(*chance, len(rows))
        if excess.mean() <= _CHANCE_Z * excess.std() / np.sqrt(len(excess)):
            return ids

    linked = np.unique(links)
    rows, links = rows[linked], np.searchsorted(linked, links)
    family = family[linked]
    crowded = family == np.bincount(family).argmax()
    if likeness.join == "run" and crowded.sum() > _DOMINANT_SHARE * len(ids):
        return _joined(ids, np.stack(np.broadcast_arrays(rows[crowded], rows[crowded][0])))
    sets = _clustered(points[linked], family, search)
    inside = sets[links[0]] == sets[links[1]]
    pairs = np.stack([rows, rows[np.unique(sets, return_index=True)[1]][sets]])
    if likeness.join == "isolated":
        ends = sets[links].ravel()
        apart = np.bincount(ends, np.tile(inside, 2)) >= _ISOLATED * np.bincount(ends)
        return _joined(ids, pairs[:, (apart & (np.bincount(sets) >= _FEW_ROWS))[sets]])
    # Sets that run into each other are one continuum, as in a tumbling trajectory.
    chained = _joined(ids, np.concatenate([pairs, rows[links]], 1))
    return chained if inside.mean() < _SEPARATED and dominated(chained) else _joined(ids, pairs)


def _closeness(links: Ids, distances: NDArray, count: int) -> NDArray:
    return np.bincount(links[0], -np.log(distances + 0.01), count)


def _clustered(points: NDArray[np.floating], family: Ids, search: Search) -> Ids:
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
