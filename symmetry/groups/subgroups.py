"""The subgroups that a diagnosis tests, and which lie within which."""

from dataclasses import dataclass

import torch
from torch import Tensor

from ..stats.seeds import Seed
from . import MatrixGroup
from .planar import C4, D4, FLIP
from .spatial import O3, SO3, mirror, spins, turns

_TOLERANCE = 1e-4


@dataclass(frozen=True, eq=False)
class Subgroup:
    """`family` is the name without its axis. For a mirror, `axis` is the normal."""

    family: str
    group: MatrixGroup
    axis: Tensor | None = None

    @property
    def name(self) -> str:
        return self.group.name

    def holds(self, matrices: Tensor) -> Tensor:
        """Which of the (..., d, d) orthogonal matrices are elements."""
        if (members := self.group.members) is not None:
            gaps = (matrices[..., None, :, :] - members).abs().amax((-2, -1))
            return gaps.amin(-1) < _TOLERANCE
        held = (matrices.det() > 0) | (self.family == "o3")
        if self.axis is None:
            return held
        return held & ((matrices @ self.axis - self.axis).norm(dim=-1) < _TOLERANCE)

    def within(self, first: "Subgroup", second: "Subgroup | None" = None) -> bool:
        """Whether symmetry under `first`, and under `second` if given, implies this symmetry."""
        drawn = self.group.draw(64, Seed("within").on("cpu"))
        if second is None:
            return bool(first.holds(drawn).all())
        if second.group.members is not None:
            return bool(first.holds(drawn[:, None] @ second.group.members).any(1).all())
        if first.group.members is not None:
            return self.within(second, first)
        # Spins about two different axes make up every rotation.
        return self.within(ROTATIONS) or self.within(first) or self.within(second)


def about(family: str, axis: Tensor, axis_name: str) -> Subgroup:
    """The spins (so2), quarter turns (c4), half turns (c2) or the mirror of one unit axis."""
    name = f"{family}-{axis_name}"
    if family == "so2":
        return Subgroup(family, spins(name, axis), axis)
    if family == "mirror":
        return Subgroup(family, mirror(name, axis), axis)
    return Subgroup(family, turns(name, axis, {"c2": 2, "c4": 4}[family]), axis)


def _planar(name: str, second: list[list[float]]) -> MatrixGroup:
    members = torch.stack([torch.eye(2), torch.tensor(second)])
    return MatrixGroup(name=name, dimension=2, members=members)


ROTATIONS, ROTATIONS_AND_MIRRORS = Subgroup("so3", SO3), Subgroup("o3", O3)
OF_IMAGES = tuple(
    Subgroup(group.name, group)
    for group in (
        D4,
        C4,
        _planar("c2", [[-1.0, 0.0], [0.0, -1.0]]),
        FLIP,
        _planar("flip-vertical", [[1.0, 0.0], [0.0, -1.0]]),
    )
)
