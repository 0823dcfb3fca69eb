"""One row's atoms or points."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ....symmetry.results import Caveat
from ..errors import BadRowError

MIXED_SITES = Caveat(
    "mixed_sites", "Some sites are shared by several elements; each is read as its main one."
)


@dataclass(frozen=True)
class Structure:
    """`kept` indexes the `stored` points of `frame`, one of the `frames` that the row holds.

    That is what a per-atom label needs to follow the points that were dropped. `notes` say what
    its parser left out, and a protein has a `sequence`.
    """

    positions: NDArray[Any]
    species: NDArray[np.int64] | None = None
    cell: NDArray[Any] | None = None
    pbc: NDArray[np.bool_] | None = None
    oriented: bool = True
    stored: int = 0
    kept: NDArray[np.int64] | None = None
    frame: int = 0
    frames: int = 1
    notes: tuple[Caveat, ...] = ()
    sequence: str | None = None

    def __post_init__(self) -> None:
        if self.kept is None:
            object.__setattr__(self, "stored", len(self.positions))

    def take(self, indices: NDArray[np.int64]) -> Self:
        if len(indices) == len(self.positions):
            return self
        return replace(
            self,
            positions=self.positions[indices],
            species=None if self.species is None else self.species[indices],
            kept=indices if self.kept is None else self.kept[indices],
        )

    def follow(self, values: NDArray[Any], width: int = 1) -> NDArray[Any] | None:
        """(points, width) from values stored per point; None if they are not one per point."""
        if values.size == self.frames * self.stored * width:
            lines = values.reshape(self.frames, self.stored, width)[self.frame]
        elif values.size and values.size % width == 0 and values.size <= self.stored * width:
            lines = values.reshape(-1, width)  # shared by the frames, or without the padding
            if len(lines) != self.stored and (self.kept is None or len(lines) <= self.kept.max()):
                return None
        else:
            return None
        return lines if self.kept is None else lines[self.kept]


def cell_from_parameters(parameters: Sequence[float]) -> NDArray[np.float64]:
    import gemmi

    if not all(value > 0 for value in parameters) or max(parameters[3:]) >= 180:
        raise BadRowError("has no valid cell lengths and angles")
    return np.array(gemmi.UnitCell(*parameters).orth.mat.tolist()).T


def main_species(elements: Sequence[Any], shares: Sequence[Any]) -> tuple[list[Any], bool]:
    """Of each site's elements the one with the largest share, and whether any site had several."""
    try:
        sites = zip(elements, shares, strict=True)
        main = [site[np.argmax(share) if len(site) > 1 else 0] for site, share in sites]
    except (TypeError, ValueError, IndexError):
        raise BadRowError("has a site without an element and its occupancy") from None
    return main, any(len(site) > 1 for site in elements)
