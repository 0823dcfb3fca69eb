"""Telling the residues of one protein from the frames or rows of a stack."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

_ATOMS_PER_RESIDUE = (3, 4, 5, 14, 37)
# In angstroms, between a protein's consecutive alpha carbons, each a residue's second atom.
_RESIDUE_STEP = 3.8


def is_protein(array: NDArray[Any]) -> bool:
    if array.ndim != 3 or len(array) < 4 or array.shape[1] not in _ATOMS_PER_RESIDUE:
        return False
    steps = np.linalg.norm(np.diff(array[:, 1].astype(float), axis=0), axis=1)
    steps = steps[steps > 0]
    near = np.isclose(steps[:, None], [_RESIDUE_STEP, _RESIDUE_STEP / 10], rtol=0.05)
    # Chain breaks and cis bonds spoil a few of the steps between alpha carbons.
    return bool(len(steps) and near.mean(0).max() > 0.8)
