"""What the three tests need of a kind of data."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import torch
from torch import Tensor, nn

from ..groups import Group, MatrixGroup
from ..results import Caveat
from ..stats.seeds import Seed, normal

_POSE_FEATURES = 64


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """How to train a scorer. The steps follow the rows, between two bounds."""

    epochs: float
    batch: int
    learning_rate: float
    min_steps: int = 60
    max_steps: int = 10**9
    draws: int = 1
    weight_decay: float = 0.01
    stop_early: bool = True
    max_scored_draws: int = 31


@dataclass(frozen=True)
class Learner:
    """A scorer's inputs, each with one line per row, and how to build and train it.

    `build()` returns a module that maps a batch of the inputs and its (rows, poses, ...) group
    elements to (rows, poses) logits that the pose is the stored one. A frozen, costly first
    stage goes in `encode(index, elements)`: the module then gets its output in place of the
    elements, and training keeps one set of draws per row, so that it runs only once.
    """

    inputs: tuple[Tensor, ...]
    build: Callable[[], nn.Module]
    recipe: Recipe
    encode: Callable[[Tensor, Tensor], Tensor] | None = None


@dataclass(frozen=True)
class Frames:
    """c(x) per row, with c(gx) = g c(x). A degenerate row has no clear frame."""

    elements: Tensor
    degenerate: Tensor


@dataclass(frozen=True)
class Likeness:
    """Rows of one `family` whose `stored` descriptors lie within `radius` may be copies.

    `scrambled` describes the rows in independent random poses, to show how close chance gets.
    `join` says which become one set: all `close` rows; only sets that are `isolated` from all
    other rows; or, where one family's close rows are many, all of those as one `run`.
    """

    stored: Tensor
    radius: float
    scrambled: Tensor | None = None
    family: Tensor | None = None
    join: Literal["close", "isolated", "run"] = "close"


@dataclass(frozen=True)
class Patches:
    """Patches of `scale` `unit`s; `owners` holds the row that each was cut from."""

    scale: int
    unit: str
    rows: "Rows"
    owners: Tensor


class Rows(ABC):
    """Rows of one kind, prepared on a device for one group."""

    group: Group
    device: torch.device
    caveats: tuple[Caveat, ...] = ()
    # Rounding so coarse that hiding it may also hide a real alignment.
    blurred = False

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
    def likenesses(self, seed: Seed) -> list[Likeness]: ...

    @abstractmethod
    def patches(self, count: int, seed: Seed) -> Iterator[Patches]:
        """About `count` patches per scale, smallest scale first, chosen blind to the pose."""

    def aligning_poses(self, seed: Seed) -> Tensor:
        """Per row, the element that brings it into a standard pose."""
        return self.group.inverse(self.frames(seed).elements)

    def viewed(self, *, ordered: bool, stored_origin: bool) -> "Rows":
        """The same rows, with the order of their points or their origin in sight."""
        return self

    def under(self, group: MatrixGroup) -> "Rows":
        """The same rows, and all that was computed of them, for another group of one dimension."""
        rows = copy(self)
        rows.group = group
        return rows

    def parts(self) -> dict[str, "Rows"]:
        """Parts of a row that can be aligned on their own."""
        return {}

    def identities(self) -> Tensor | None:
        """Per row, a number that rows share when they show one object in any pose."""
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
        return torch.cat([entries, 0.5 * phases.cos(), 0.5 * phases.sin()], -1)


def mlp(*widths: int) -> nn.Sequential:
    """Linear layers with a SiLU between each two."""
    layers: list[nn.Module] = []
    for inputs, outputs in pairwise(widths):
        layers += [nn.Linear(inputs, outputs), nn.SiLU()]
    return nn.Sequential(*layers[:-1])


def standardized(values: Tensor, mask: Tensor | None = None) -> Tensor:
    """Each feature (last axis) with mean 0 and spread about 1 over the unmasked entries."""
    seen = values.flatten(0, -2) if mask is None else values[mask]
    spread, mean = torch.std_mean(seen[:: 1 + len(seen) // 20_000], 0, correction=0)
    return ((values - mean) / (spread + 0.05)).clamp_(-5, 5)
