"""The group of a copy, and what its reader must know of the elements."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from ...symmetry.groups.exact import ExactGroup
from ...symmetry.kinds import choose_group
from ...symmetry.sample import Data
from .arrow_values import lists_of

# A group with reflections has them in half of its elements, so this many draws never miss them.
_DRAWS = 64


@dataclass(frozen=True)
class GroupFacts:
    """on_grid: it moves pixels without blending them. dimension: None if it reorders."""

    name: str
    dimension: int | None
    on_grid: bool
    mirrors: bool

    @property
    def reorders(self) -> bool:
        return self.dimension is None

    @property
    def stored(self) -> pa.DataType:
        return lists_of(pa.int32(), 1) if self.reorders else lists_of(pa.float64(), 2)

    @property
    def to_restore(self) -> str:
        """In Markdown."""
        if self.reorders:
            return (
                "The applied element `g` lists the new place of each atom, so `atoms[g]` are the "
                "atoms in their original order."
            )
        is_exact = self.on_grid or self.dimension == 3
        return (
            "The applied element is a matrix `g` that sent each point `x` to `g @ x`; its "
            "transpose undoes it. It acts on (right, up) of an image, and on the three axes of a "
            "scan."
            + " Turning by any angle blends pixels and cuts the corners, which stays so."
            * (not is_exact)
        )

    def notes(self) -> list[str]:
        mirrored = (
            "About half of the rows are mirror images. Text and classes that tell left from "
            "right, such as the chirality in a SMILES, still describe the original."
        )
        return [mirrored] * self.mirrors


def group_for(data: Data, asked: str | None) -> GroupFacts:
    """Found without importing torch, which would double time and memory."""
    _, name = choose_group(data.kind, asked or None)
    group, random = ExactGroup(name, None), np.random.default_rng(0)
    drawn = (group.draw(random) for _ in range(_DRAWS) if group.dimension)
    mirrors = any(np.linalg.det(element) < 0 for element in drawn)
    return GroupFacts(name, group.dimension, group.on_grid, mirrors)
