"""Rows numbered by the set that each belongs to."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

Ids = NDArray[np.int64]


def numbered(values: NDArray[Any]) -> Ids:
    """Equal values get equal numbers, from 0 without gaps."""
    comparable = values.astype(str) if values.dtype == object else values
    return np.unique(comparable, return_inverse=True)[1]


def means_by(values: NDArray[np.floating], sets: Ids) -> NDArray[np.floating]:
    """(sets, n) from (rows, n), for the sets that occur."""
    _, ids, sizes = np.unique(sets, return_inverse=True, return_counts=True)
    shares = (1 / sizes[ids]).astype(values.dtype)
    return csr_array((shares, (ids, np.arange(len(ids))))) @ values
