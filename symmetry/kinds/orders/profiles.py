"""What a figure shows of an order: how atoms that are listed near each other are related."""

import numpy as np
from numpy.typing import NDArray

from ...stats.seeds import Seed
from ..clouds.data import Clouds
from ..figures import Comparison

_LAGS, _STRETCHES = 8, 5


def order_profiles(clouds: Clouds, seed: Seed) -> list[Comparison]:
    owner = np.repeat(np.arange(len(clouds)), clouds.sizes)
    shuffled = np.lexsort((seed.numpy().random(len(owner)), owner))
    stored, turned = (
        _profiles(clouds, owner, order) for order in (np.arange(len(owner)), shuffled)
    )
    return [Comparison(name, stored[name], turned[name]) for name in stored if stored[name]]


def _profiles(
    clouds: Clouds, owner: NDArray[np.int64], order: NDArray[np.int64]
) -> dict[str, list[float]]:
    positions = clouds.positions[order]
    # Farther apart than a typical row is long, a few large rows would make the whole curve.
    lags = range(1, min(_LAGS + 1, int(np.median(clouds.sizes))))
    pairs = {lag: np.flatnonzero(owner[lag:] == owner[:-lag]) for lag in lags}
    found = {}
    if clouds.species is not None and np.ptp(clouds.species):
        species = clouds.species[order]
        found["same-element"] = [species[at] == species[at + lag] for lag, at in pairs.items()]
        place = np.arange(len(owner)) - (clouds.sizes.cumsum() - clouds.sizes)[owner]
        stretch = ((place + 0.5) / clouds.sizes[owner] * _STRETCHES).astype(int)
        if len(set(stretch.tolist())) == _STRETCHES:
            excess = species - (np.bincount(owner, species) / clouds.sizes)[owner]
            found["atomic-number"] = [excess[stretch == part] for part in range(_STRETCHES)]
    found["distance"] = [
        np.linalg.norm(positions[at] - positions[at + lag], axis=1) for lag, at in pairs.items()
    ]
    return {name: [float(f"{v.mean():.4g}") for v in values] for name, values in found.items()}
