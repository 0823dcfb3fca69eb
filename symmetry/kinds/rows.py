"""What the tests need of a kind of data."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Protocol, Self

import torch
from torch import Tensor

from ..groups.base import Group, MatrixGroup
from ..groups.subgroups import Subgroup
from ..learning.learner import PAPER_RECIPE, Learner
from ..options import Options
from ..results import Caveat
from ..sample import Data, Label
from ..stats.copies import CopyDescriptor, Identities
from ..stats.ids import Ids
from ..stats.seeds import Seed, normal
from .trial_inputs import TrialInputs
from .whole_rows import WholeRows, over_orbit

_POSE_FEATURES = 64
# A share of the moments' size, which allows for little more than storage's rounding.
_SAME_ORBIT = 0.01


@dataclass(frozen=True)
class Frames:
    """c(x) per row, with c(gx) = g c(x). A degenerate row has no clear frame."""

    elements: Tensor
    degenerate: Tensor


@dataclass(frozen=True)
class Patches:
    """Patches of `scale` `unit`s; `owners` holds the row that each was cut from."""

    scale: int
    unit: str
    rows: "Rows"
    owners: Tensor


@dataclass(frozen=True)
class Arrays:
    """What the array interface was given, as NumPy arrays and lists of them."""

    data: Any
    group: str | MatrixGroup | None = None
    species: Any = None
    cell: Any = None
    pbc: Any = None
    atom_vectors: Any = None


class SubgroupSearch(Protocol):
    seed: Seed

    def hold(self, *subgroups: Subgroup) -> list[bool]:
        """Test the subgroups side by side. True for each that nothing speaks against."""

    def set_aside(self) -> "Rows | None":
        """Rows to choose further subgroups on, if there are enough. No later test sees them."""


class Rows(ABC):
    """Rows of one kind, prepared on a device for one group."""

    groups: ClassVar[Sequence[Group]]
    # The most that `search_subgroups` may test. They share the level.
    subgroup_count: ClassVar[int] = 0

    group: Group
    device: torch.device
    caveats: tuple[Caveat, ...] = ()
    # Rounding so coarse that hiding it may also hide a real alignment.
    blurred = False

    @classmethod
    @abstractmethod
    def prepare(cls, data: Any, group: Any, device: torch.device, seed: Seed) -> Self:
        """From the kind's `Data`. Marks of storage are hidden here, and told as `caveats`."""

    @classmethod  # noqa: B027
    def check(cls, data: Any, group: Any, options: Options) -> None:
        """Raise InputError if the data does not fit the group or the options."""

    @classmethod
    def from_arrays(cls, given: Arrays) -> tuple[Data, Any] | None:
        """The data and the `atom_vectors` that go with it, if the arrays are of this kind."""
        return None

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def learner(self, effort: str) -> Learner: ...

    @abstractmethod
    def moments(self, index: Tensor, elements: Tensor) -> list[Tensor]:
        """Untrained (rows, poses, features) summaries of posed rows, the simplest first."""

    @abstractmethod
    def frames(self, seed: Seed) -> Frames:
        """The output of one frozen, randomly initialized equivariant network."""

    @abstractmethod
    def landmarks(self, elements: Tensor) -> Tensor:
        """(rows, poses, features): a richer view of the pose than one frame gives."""

    @abstractmethod
    def copy_descriptors(self, seed: Seed) -> list[CopyDescriptor]:
        """What shows that two rows are near-copies, which must not be split apart."""

    @abstractmethod
    def patches(self, count: int, seed: Seed) -> Iterator[Patches]:
        """About `count` patches per scale, smallest scale first, chosen blind to the pose."""

    def global_learner(self, options: Options) -> Learner:
        learner = self.learner(options.effort)
        if options.protocol == "paired":
            return learner
        rate = learner.recipe.learning_rate
        return replace(learner, recipe=replace(PAPER_RECIPE, learning_rate=rate))

    def pose_learner(self, effort: str) -> Learner | None:
        """For odd rows: a scorer that ranks the poses of one row better than the global one."""
        return None

    def search_subgroups(self, search: SubgroupSearch) -> None:
        """For a kind that is `diagnosed`."""
        raise NotImplementedError

    def trial_inputs(self, seed: Seed) -> TrialInputs:
        """For a kind that is `tried`."""
        raise NotImplementedError

    def pose_figures(self, data: Any, units: Ids, options: Options, seed: Seed) -> dict[str, Any]:
        """The `directions`, `profiles` or `means` of `FigureData`."""
        return {}

    def example(self, data: Any, row: int, seed: Seed) -> dict[str, Any]:
        """The `sketch` or `picture` of an `Example`."""
        return {}

    def whole_rows(self, index: Tensor, elements: Tensor, seed: Seed) -> WholeRows:
        """What the task test sees of the rows `index`, a rising one. By default their moments."""

        def simplest(poses: Tensor) -> Tensor:
            return self.moments(index, poses)[0]

        measures, *details = self.moments(index, elements)
        invariants = over_orbit(simplest, self.group, len(index), seed, self.device)
        return WholeRows(invariants, measures, details)

    def cannot_predict(self, label: Label) -> str | None:
        """Why no pose of this kind can tell the label, if that is so."""
        return None

    def aligning_poses(self, seed: Seed) -> Tensor:
        """Per row, the element that brings it into a standard pose."""
        return self.group.inverse(self.frames(seed).elements)

    def settled(self, units: Ids) -> "Rows":
        """The rows with those marks of storage hidden that only independent units can show."""
        return self

    def viewed(self, *, ordered: bool, stored_origin: bool) -> "Rows":
        """The same rows, with the order of their points or their origin in sight."""
        return self

    def scored_by(self, options: Options) -> "Rows":
        """The same rows, for a scorer that changes what every test sees of them."""
        return self

    def subset(self, data: Any, index: Ids, units: Ids, seed: Seed) -> "Rows":
        """The rows `index` of `data`, in their `units`, to diagnose. By default prepared anew."""
        return self.prepare(data.take(index), self.group, self.device, seed).settled(units)

    def under(self, group: MatrixGroup) -> "Rows":
        """The same rows, and all that was computed of them, for another group of one dimension."""
        rows = copy(self)
        rows.group = group
        return rows

    def parts(self) -> dict[str, "Rows"]:
        """Parts of a row that can be aligned on their own."""
        return {}

    def pose_free_descriptor(self, seed: Seed) -> CopyDescriptor | None:
        """What shows that a row is a turned copy of another. By default, for a small group only."""
        if (whole := self.group.whole(self.device)) is None:
            return None
        index = torch.arange(len(self), device=self.device)
        orbits = self.moments(index, whole.expand(len(self), *whole.shape))[-1]
        features = orbits.sort(1).values.flatten(1)
        return CopyDescriptor(features / features.norm(dim=1).mean().clamp(min=1e-30), _SAME_ORBIT)

    def identities(self) -> Identities | None:
        return None

    @property
    def ceiling(self) -> float:
        assert isinstance(self.group, MatrixGroup)
        return 1 - 1 / (2 * self.group.size)

    def frame_features(self, frames: Tensor, elements: Tensor, seed: Seed) -> Tensor:
        """(rows, poses, features) of c(gx): its entries and random waves of them."""
        entries = (elements @ frames[:, None]).flatten(2)
        waves = normal(seed.on("cpu"), entries.shape[-1], _POSE_FEATURES // 2).to(entries)
        phases = entries @ waves
        return torch.cat([entries, phases.cos().mul_(0.5), phases.sin_().mul_(0.5)], -1)
