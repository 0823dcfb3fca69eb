"""A subgroup to diagnose: what lies within it, and how it is put in words and in torch."""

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
    """What the rows are, what the augmentation is, and the lines that draw or apply it."""

    state: str
    augmentation: str
    lines: tuple[str, ...]


_ORTHOGONAL = ("q, r = torch.linalg.qr(torch.randn(3, 3))", "g = q * r.diagonal().sign()")
_TURN = "g = torch.matrix_exp(torch.linalg.cross(torch.eye(3), angle * axis[None])) @ g"
_AXIS = "axis = torch.tensor({numbers})"
_WORDS = {
    "o3": Words("free to rotate and reflect", "random rotations and reflections", _ORTHOGONAL),
    "so3": Words("free to rotate", "random rotations", (*_ORTHOGONAL, "g = g * g.det().sign()")),
    "so2": Words(
        "free to spin about {axis}",
        "spins about {axis}",
        (_AXIS, "angle = 2 * torch.pi * torch.rand(())", _TURN),
    ),
    "c4": Words(
        "symmetric under quarter turns about {axis}",
        "quarter turns about {axis}",
        (_AXIS, "angle = torch.pi / 2 * torch.randint(4, ())", _TURN),
    ),
    "c2": Words(
        "symmetric under half turns about {axis}",
        "half turns about {axis}",
        (_AXIS, "angle = torch.pi * torch.randint(2, ())", _TURN),
    ),
    "mirror": Words(
        "mirror-symmetric in {axis}",
        "mirroring in {axis}",
        (_AXIS, "g = g - 2 * torch.randint(2, ()) * torch.outer(axis, axis) @ g"),
    ),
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

    def function(self, lines: list[str], stored_origin: bool) -> list[str]:
        """The head and the body of `augment`, around the `lines` of this and smaller subgroups."""
        head = "def augment(points):  # (n, 3); turn a cell or a vector label by the same g"
        start = [] if self.axis is None else ["g = torch.eye(3)"]
        turned = "points" if stored_origin else "(points - points.mean(0))"
        back = "" if stored_origin else " + points.mean(0)"
        return [head, *start, *lines, f"return {turned} @ g.to(points).T{back}"]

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
    numbers = [round(value, 5) + 0.0 for value in axis.tolist()]
    state, augmentation, lines = _WORDS[family]
    filled = tuple(line.format(numbers=numbers) for line in lines)
    words = Words(state.format(axis=axis_name), augmentation.format(axis=axis_name), filled)
    return Subgroup(family, group, words, axis)


ROTATIONS = Subgroup("so3", SO3, _WORDS["so3"])
ROTATIONS_AND_MIRRORS = Subgroup("o3", O3, _WORDS["o3"])
