"""Every group that an audit or a diagnosis names, drawn in float64 and without torch."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import inf, prod
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError, unknown_name
from .phrases import ORDER_GROUPS

if TYPE_CHECKING:
    from .base import MatrixGroup

Matrix = NDArray[np.float64]

OBLIQUE = "axis"
_AXES = dict(zip("xyz", np.eye(3), strict=True))
_FAMILIES = ("so2", "c4", "c2", "mirror")
_IN_THE_PLANE = {"c4": "c4-z", "c2": "c2-z", "so2": "so2-z"}
_IN_THE_PLANE |= {"flip": "mirror-x", "flip-vertical": "mirror-y"}
_PRODUCTS = {
    "d4": ("c4", "flip"),
    "o2": ("so2", "flip"),
    "cube": ("c4-x", "c4-z"),
    "cube-mirror": ("c4-x", "c4-z", "mirror-x"),
}
NAMES = (
    *("so3", "o3"),
    *(f"{family}-{axis}" for family in _FAMILIES for axis in (*_AXES, OBLIQUE)),
    *_IN_THE_PLANE,
    *_PRODUCTS,
    *ORDER_GROUPS,
)
# The icosahedron's group with mirrors. Elements that make more than these make infinitely many.
_MOST_MEMBERS = 120
# A report states an axis with five decimals.
_TOLERANCE = 1e-4


@dataclass(frozen=True, eq=False)
class _Members:
    members: Matrix

    @property
    def dimension(self) -> int:
        return self.members.shape[1]

    def draw(self, generator: np.random.Generator) -> Matrix:
        return self.members[generator.integers(len(self.members))]


@dataclass(frozen=True, eq=False)
class _Spins:
    axis: Matrix
    dimension: int

    def draw(self, generator: np.random.Generator) -> Matrix:
        angle, size = generator.uniform(0, 2 * np.pi), self.dimension
        return _rotation(self.axis, np.cos(angle), np.sin(angle))[:size, :size]


class _Rotations:
    dimension = 3

    def draw(self, generator: np.random.Generator) -> Matrix:
        # A Gaussian quaternion points in a uniform direction, which is the Haar measure.
        w, x, y, z = generator.standard_normal(4).tolist()
        across = _crossing(x, y, z)
        return np.eye(3) + 2 * (w * across + across @ across) / (w * w + x * x + y * y + z * z)


@dataclass(frozen=True, eq=False)
class _Sampled:
    group: "MatrixGroup"

    @property
    def dimension(self) -> int:
        return self.group.dimension

    def draw(self, generator: np.random.Generator) -> Matrix:
        import torch

        drawn = self.group.draw(1, torch.Generator().manual_seed(int(generator.integers(2**63))))
        return _polished(drawn[0].numpy())


_Factor = _Members | _Spins | _Rotations | _Sampled


class ExactGroup:
    """The product of one element of each of several groups. It has no `dimension` if it reorders.

    It is `on_grid` if all its elements map the pixels or voxels of an array onto each other.
    """

    def __init__(self, group: "str | MatrixGroup | Sequence[str]", axis: Any = None) -> None:
        given: list[Any] = list(group) if isinstance(group, list | tuple) else [group]
        if not given or not all(isinstance(it, str) or hasattr(it, "sampler") for it in given):
            raise InputError(
                "Give the group as a name such as 'so3', a list of names, or a MatrixGroup."
            )
        self.name = ", ".join(getattr(it, "name", it) for it in given)
        if axis is not None and f"-{OBLIQUE}" not in self.name:
            raise InputError(
                f"`axis` goes with a group such as 'so2-{OBLIQUE}', not {self.name!r}."
            )
        reorders = len(given) == 1 and self.name in ORDER_GROUPS
        factors = [] if reorders else [it for each in given for it in _factors(each, axis)]
        if len(dimensions := {factor.dimension for factor in factors}) > 1:
            raise InputError(f"The groups {self.name} act in different dimensions; give one sort.")
        self.dimension = max(dimensions, default=None)
        finite = [factor for factor in factors if isinstance(factor, _Members)]
        # Quarter turns about two axes make up all 24, but only in products of several.
        if len(finite) > 1 and (members := _closure(finite)) is not None:
            factors = [*(it for it in factors if it not in finite), _Members(members)]
        self._factors = factors
        self.on_grid = all(isinstance(it, _Members) and is_on_grid(it.members) for it in factors)

    def draw(self, generator: np.random.Generator) -> Matrix:
        element = np.eye(self.dimension or 0)
        for factor in self._factors:
            element = element @ factor.draw(generator)
        return element + 0.0

    @property
    def size(self) -> float:
        return prod(len(it.members) if isinstance(it, _Members) else inf for it in self._factors)

    def covers(self, other: "ExactGroup") -> bool:
        """Whether symmetry under this named group implies that under the other."""
        generator = np.random.default_rng(0)
        return all(
            self._holds(
                factor.members if isinstance(factor, _Members) else factor.draw(generator)[None]
            )
            for factor in other._factors
        )

    def _holds(self, elements: Matrix) -> bool:
        size, factors = elements.shape[1], self._factors
        # What is left of each element, after each way of undoing the finite factors.
        rests = elements[:, None]
        for factor in factors[::-1]:
            if isinstance(factor, _Members):
                rests = (rests[:, :, None] @ factor.members.mT).reshape(
                    len(elements), -1, size, size
                )
        axes = [it.axis[:size] for it in factors if isinstance(it, _Spins)]
        # Spins about two different axes make up every rotation.
        is_free = any(isinstance(it, _Rotations) for it in factors) or len(axes) > 1
        fixed = np.zeros((size, 1)) if is_free else axes[0][:, None] if axes else np.eye(size)
        is_still = np.abs(rests @ fixed - fixed).max((2, 3)) < _TOLERANCE
        return bool((is_still & (np.linalg.det(rests) > 0)).any(1).all())


def is_on_grid(elements: Matrix) -> bool:
    """Whether orthogonal matrices only swap and reverse axes, up to float32's rounding."""
    return bool(np.abs(elements - elements.round()).max() < 1e-6)


def _factors(group: "str | MatrixGroup", axis: Any) -> list[_Factor]:
    if not isinstance(group, str):
        if group.members is None:
            return [_Sampled(group)]
        return [_Members(_polished(group.members.numpy()))]
    if group not in NAMES:
        raise unknown_name("group", group, NAMES)
    if group in ORDER_GROUPS:
        raise InputError(f"{group} goes with no other group; apply one RandomPose after the other.")
    if group in _PRODUCTS:
        return [factor for part in _PRODUCTS[group] for factor in _factors(part, None)]
    if group in ("so3", "o3"):
        return [_Rotations(), *(_factors("mirror-z", None) if group == "o3" else ())]
    size = 2 if group in _IN_THE_PLANE else 3
    family, _, along = _IN_THE_PLANE.get(group, group).partition("-")
    unit = _AXES[along] if along in _AXES else _unit_axis(group, axis)
    if family == "so2":
        return [_Spins(unit, size)]
    if family == "mirror":
        members = [np.eye(3), np.eye(3) - 2 * np.outer(unit, unit)]
    else:
        quarters = [(1, 0), (0, 1), (-1, 0), (0, -1)][:: 1 if family == "c4" else 2]
        members = [_rotation(unit, cos, sin) for cos, sin in quarters]
    return [_Members(np.stack(members)[:, :size, :size])]


def _unit_axis(group: str, axis: Any) -> Matrix:
    try:
        vector = np.array(axis[group] if isinstance(axis, Mapping) else axis, np.float64)
    except (KeyError, TypeError, ValueError):
        vector = np.zeros(0)
    if vector.shape != (3,) or not 0 < (length := np.linalg.norm(vector)) < np.inf:
        raise InputError(
            f"The group {group!r} needs a direction, such as axis=[0.6, 0, 0.8]. A report has it "
            "in diagnosis.tests."
        )
    return vector / length


def _crossing(x: float, y: float, z: float) -> Matrix:
    return np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])


def _rotation(axis: Matrix, cos: float, sin: float) -> Matrix:
    along = np.outer(axis, axis)
    return along + cos * (np.eye(3) - along) + sin * _crossing(*axis)


def _polished(elements: NDArray[Any]) -> Matrix:
    """Orthogonal to float64's precision. Each step squares the error, and keeps exact zeros."""
    exact = elements.astype(np.float64)
    for _ in range(3):
        exact = 1.5 * exact - 0.5 * exact @ exact.mT @ exact
    return exact


def _closure(factors: Sequence[_Members]) -> Matrix | None:
    steps = np.concatenate([factor.members for factor in factors])
    members, known = steps[:1], 0
    while known < len(members) <= _MOST_MEMBERS:
        known = len(members)
        products = (members[:, None] @ steps).reshape(-1, *steps.shape[1:])
        members = products[np.unique(products.round(9) + 0.0, axis=0, return_index=True)[1]]
    return members if len(members) <= _MOST_MEMBERS else None
