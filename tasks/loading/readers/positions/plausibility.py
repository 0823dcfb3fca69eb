"""Whether rows can be the atoms that they are read as."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .....symmetry.kinds.clouds.elements import COVALENT_RADII, SYMBOLS
from .....symmetry.results import Caveat
from ...errors import listed
from ...records.structure import Structure

# In angstroms. The shortest bond, of H2, is 0.74, and the longest, of Cs2, is 4.65.
_SHORTEST_BOND, _LONGEST_BOND = 0.7, 4.7
# A triple bond has 0.77 of the length of a single one.
_TIGHTEST_BOND = 0.75
# The alpha carbons of a protein, on their own, are 2.5 bonds apart.
_LOOSEST_BOND = 3
_BOHRS_PER_ANGSTROM = 1.8897
# Enough for a median, at a cost that does not grow with the sample.
_ROWS, _ATOMS = 64, 16
_SINGLE_ATOMS = Caveat(
    "single_atoms",
    "Every row is one atom. If rows belong together, give them columns x, y, z and molecule_id.",
)


def look_like_types(rows: Sequence[NDArray[np.int64]]) -> bool:
    """Programs number their types from 1, and hardly any real row has helium among other atoms."""
    found = set(np.concatenate([[0], *map(np.ravel, rows)]).tolist()) - {0}
    helium = 2 * sum(2 in row for row in rows) > len(rows)
    counted = max(found, default=0) == len(found) < 10
    return len(found) > 1 and (counted or (helium and max(found) <= 2 * len(found)))


def are_crowded(rows: Sequence[Structure]) -> bool:
    """Whether most atoms are far closer to the next than their sizes allow."""
    distances, expected = _nearest(rows)
    return not len(distances) or bool(np.median(distances / expected) < _TIGHTEST_BOND)


def doubts(rows: Sequence[Structure]) -> list[Caveat]:
    """A listing without a pose may hold just one part of its crystal, and so is not measured."""
    rows = rows[:: max(1, len(rows) // _ROWS)]
    species = [row.species for row in rows if row.species is not None]
    if not species:
        return []
    caveats = [_SINGLE_ATOMS] * all(len(row.positions) == 1 and row.cell is None for row in rows)
    if look_like_types(species):
        symbols = listed((SYMBOLS[number] for number in np.unique(np.concatenate(species))), 6)
        message = (
            f"The elements are {symbols}, as when types of atom are taken for atomic numbers. "
            "If so, read the atoms as points with --column species=none."
        )
        caveats.append(Caveat("implausible_elements", message))
    distances, expected = _nearest([row for row in rows if row.oriented])
    if not len(distances):
        return caveats
    bond, stretch = np.median(distances), np.percentile(distances / expected, [25, 75])
    in_bohr = np.allclose(stretch, _BOHRS_PER_ANGSTROM, rtol=0.1)
    # Rows that were scaled a little, or jittered, keep their shape and pose.
    if in_bohr or stretch[0] > _LOOSEST_BOND or not _SHORTEST_BOND / 2 < bond < _LONGEST_BOND:
        message = (
            f"An atom's nearest neighbour is typically {bond:.3g} away, which is no bond in "
            f"angstroms{' but is one in bohr' * in_bohr}. Lengths are not converted. If these "
            "are not the positions, use --column positions=NAME or --coordinates."
        )
        caveats.append(Caveat("implausible_bonds", message))
    return caveats


def _nearest(rows: Sequence[Structure]) -> tuple[NDArray[Any], NDArray[Any]]:
    """For some atoms of each row, the distance to the nearest, and the sum of the two radii."""
    distances, expected = [np.zeros(0)], [np.zeros(0)]
    for row in (row for row in rows if len(row.positions) > 1):
        points = row.positions.astype(float)
        some = np.arange(0, len(points), -(-len(points) // _ATOMS))
        steps, own_image = points[some, None] - points, np.inf
        cell = np.zeros((3, 3)) if row.cell is None else np.nan_to_num(row.cell.astype(float))
        if len(cell := cell[cell.any(1) & (True if row.pbc is None else row.pbc)]):
            steps = steps - np.round(steps @ np.linalg.pinv(cell)) @ cell
            own_image = np.linalg.norm(cell, axis=1).min()
        lengths = np.linalg.norm(steps, axis=2)
        lengths[np.arange(len(some)), some] = own_image
        radii = np.ones(len(points)) if row.species is None else COVALENT_RADII[row.species]
        distances.append(lengths.min(1))
        expected.append(radii[some] + radii[lengths.argmin(1)])
    return np.concatenate(distances), np.concatenate(expected)
