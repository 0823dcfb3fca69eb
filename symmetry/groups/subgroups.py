"""A subgroup to diagnose: what lies within it, and how it is put in words."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

from torch import Tensor

from ..stats.seeds import Seed
from .base import MatrixGroup
from .spatial import AXES, O3, SO3, mirror, spins, turns

# Well above the rounding error of a product of float32 matrices.
_TOLERANCE = 1e-4


class Words(NamedTuple):
    """What the rows are, and what the augmentation is."""

    state: str
    augmentation: str


_WORDS = {
    "o3": Words("free to rotate and reflect", "random rotations and reflections"),
    "so3": Words("free to rotate", "random rotations"),
    "so2": Words("free to spin about {axis}", "spins about {axis}"),
    "c4": Words("symmetric under quarter turns about {axis}", "quarter turns about {axis}"),
    "c2": Words("symmetric under half turns about {axis}", "half turns about {axis}"),
    "mirror": Words("mirror-symmetric in {axis}", "mirroring in {axis}"),
}


@dataclass(frozen=True, eq=False)
class Subgroup:
    """`family` is the name without its axis. For a mirror, `axis` is the normal."""

    family: str
    group: MatrixGroup
    words: Words
    axis: Tensor | None = None

    @property
    def name(self) -> str:
        return self.group.name

    def state(self, broken: Collection[str]) -> str:
        """What the rows are, if this subgroup is preserved and those are `broken`."""
        if self.family == "so2" and ROTATIONS.name in broken:
            upright = self.words.state.replace("free to spin about", "upright along")
            return f"{upright}, free to spin about it"
        return self.words.state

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
    if family in ("c2", "c4"):
        group = turns(name, axis, int(family[1]))
    else:
        group = {"so2": spins, "mirror": mirror}[family](name, axis)
    if axis_name not in AXES:
        rounded = (f"{round(value, 3) + 0.0:.3f}" for value in axis.tolist())
        axis_name = f"the direction ({', '.join(rounded)})"
    words = Words(*(text.format(axis=axis_name) for text in _WORDS[family]))
    return Subgroup(family, group, words, axis)


ROTATIONS = Subgroup("so3", SO3, _WORDS["so3"])
ROTATIONS_AND_MIRRORS = Subgroup("o3", O3, _WORDS["o3"])
