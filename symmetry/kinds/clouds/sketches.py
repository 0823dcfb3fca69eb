"""Rows made small enough to be drawn in a report."""

from base64 import b64encode
from itertools import product

import numpy as np
from numpy.typing import NDArray

from ...stats.seeds import Seed
from ..figures import Sketch
from .data import Clouds
from .elements import COVALENT_RADII, SYMBOLS
from .geometry.neighbours import BOND_TOLERANCE

MOST_POINTS = 512
_MOST_BONDS_PER_ATOM = 3


def sketch(clouds: Clouds, row: int, seed: Seed) -> Sketch:
    size, start = clouds.sizes[row], clouds.sizes[:row].sum()
    kept = start + np.sort(seed.numpy().permutation(size)[:MOST_POINTS])
    points = clouds.positions[kept]
    frame = corners = np.empty((0, 3))
    if clouds.cell is not None and clouds.cell[row].any():
        frame = np.vstack([np.zeros(3), clouds.cell[row]])
        corners = np.array(list(product((0, 1), repeat=3))) @ clouds.cell[row]
    everything = np.vstack([points, corners])
    centre = (everything.max(0) + everything.min(0)) / 2
    reach = np.abs(everything - centre).max() or 1.0

    def scaled(values: NDArray[np.float64]) -> NDArray[np.uint8]:
        return np.rint(127.5 + 127.5 * (values - centre) / reach).astype(np.uint8)

    species = np.empty(0, np.int64) if clouds.species is None else clouds.species[kept]
    return Sketch(
        points=b64encode(scaled(points).tobytes()).decode(),
        elements=[SYMBOLS[number] for number in species],
        bonds=_bonds(points, species) if len(species) == size and not len(frame) else [],
        cell=scaled(frame).flatten().tolist(),
    )


def _bonds(points: NDArray[np.float64], species: NDArray[np.int64]) -> list[int]:
    radii = COVALENT_RADII[species]
    apart = np.linalg.norm(points[:, None] - points, axis=2)
    pairs = np.argwhere(np.triu(apart < BOND_TOLERANCE * (radii[:, None] + radii), 1))
    # So many would mean that the lengths are not in angstrom.
    return [] if len(pairs) > _MOST_BONDS_PER_ATOM * len(points) else pairs.flatten().tolist()
