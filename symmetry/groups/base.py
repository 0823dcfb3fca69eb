"""What the tests need of a group."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..errors import InputError
from ..torch_state import default_dtype, torch_defaults

# Up to this size, a row is scored under every element instead of under random draws.
_WHOLE_ORBIT_SIZE = 16


class Group(ABC):
    """Elements are tensors; leading axes are batch axes."""

    name: str

    @abstractmethod
    def draw(self, count: int, generator: torch.Generator) -> Tensor:
        """`count` independent elements from the Haar measure, on the generator's device."""

    @abstractmethod
    def identity(self, device: torch.device) -> Tensor: ...

    @abstractmethod
    def compose(self, second: Tensor, first: Tensor) -> Tensor: ...

    @abstractmethod
    def inverse(self, elements: Tensor) -> Tensor: ...

    def whole(self, device: torch.device) -> Tensor | None:
        """Every element, the identity first, if there are few."""
        return None

    @property
    def suits_threads(self) -> bool:
        """Whether one thread may draw from it while another computes."""
        return True

    def orbits(self, count: int, draws: int, generator: torch.Generator) -> Tensor:
        """(count, poses, ...): the identity, then `draws` draws or the rest of a small group."""
        if (whole := self.whole(generator.device)) is not None:
            return whole.expand(count, *whole.shape)
        return self.drawn_orbits(count, draws, generator)

    def drawn_orbits(self, count: int, draws: int, generator: torch.Generator) -> Tensor:
        """(count, poses, ...): the identity, then `draws` independent draws."""
        drawn = self.draw(count * draws, generator).unflatten(0, (count, draws))
        identity = self.identity(generator.device)
        return torch.cat([identity.expand(count, 1, *identity.shape), drawn], 1)


@dataclass(frozen=True, eq=False, kw_only=True)
class MatrixGroup(Group):
    """A group of orthogonal matrices g, which send a vector x to g @ x.

    Give `sampler(count, generator)`, which returns (count, dimension, dimension) matrices from
    the Haar measure, or the `members` of a finite group with the identity first. The task test
    on an infinite group also needs `frame(vectors)`, which turns (rows, dimension, dimension)
    vectors, one per line, into an element that turns along with them. Matrices may be tensors,
    NumPy arrays or lists.
    """

    name: str
    dimension: int
    sampler: Callable[[int, torch.Generator], Tensor] | None = None
    members: Tensor | None = field(default=None, repr=False)
    frame: Callable[[Tensor], Tensor] | None = None

    # The default that the group's functions were written under, and so are called under.
    _dtype: torch.dtype = field(default_factory=torch.get_default_dtype, init=False, repr=False)

    @torch_defaults()
    def __post_init__(self) -> None:
        if (self.sampler is None) == (self.members is None):
            raise InputError(f"Give the group {self.name!r} either a sampler or its members.")
        if self.members is not None:
            # A copy, since training cannot use a tensor that was made in inference mode.
            object.__setattr__(self, "members", self._matrices(self.members).cpu().clone())
        drawn, eye = self.draw(8, torch.Generator().manual_seed(0)), torch.eye(self.dimension)
        if drawn.shape[1:] != eye.shape or not torch.allclose(drawn @ drawn.mT, eye, atol=1e-3):
            raise InputError(
                f"The elements of {self.name!r} must be orthogonal "
                f"{self.dimension} x {self.dimension} matrices."
            )
        if self.members is not None and not torch.allclose(self.members[0], eye, atol=1e-6):
            raise InputError(f"List the identity first among the members of {self.name!r}.")

    def _matrices(self, given: Any) -> Tensor:
        try:
            if isinstance(given, list | tuple) and isinstance(given[0], Tensor):
                given = torch.stack(list(given))
            if not isinstance(given, Tensor):
                given = torch.from_numpy(np.array(given, np.float32))
        except (ValueError, TypeError, IndexError, RuntimeError):
            given = torch.empty(0)
        if given.ndim != 3 or not len(given):
            raise InputError(
                f"Give the elements of {self.name!r} as one array of the shape "
                f"(count, {self.dimension}, {self.dimension})."
            )
        return given.detach().float()

    @property
    def suits_threads(self) -> bool:
        # The default that its functions are called under is the whole process's.
        return self._dtype == torch.float32

    @property
    def size(self) -> float:
        return float("inf") if self.members is None else len(self.members)

    def draw(self, count: int, generator: torch.Generator) -> Tensor:
        device = generator.device
        if self.sampler is not None:
            with default_dtype(self._dtype):
                return self._matrices(self.sampler(count, generator)).to(device)
        assert self.members is not None
        chosen = torch.randint(len(self.members), (count,), generator=generator, device=device)
        return self.members.to(device)[chosen]

    def identity(self, device: torch.device) -> Tensor:
        return torch.eye(self.dimension, device=device)

    def compose(self, second: Tensor, first: Tensor) -> Tensor:
        return second @ first

    def inverse(self, elements: Tensor) -> Tensor:
        return elements.mT

    def whole(self, device: torch.device) -> Tensor | None:
        if self.members is None or len(self.members) > _WHOLE_ORBIT_SIZE:
            return None
        return self.members.to(device)

    def pose_of(self, vectors: Tensor) -> Tensor:
        """The element that (rows, dimension, dimension) equivariant vectors point out."""
        if self.members is not None:
            members = self.members.to(vectors)
            # No element but the identity fixes this direction, so no two are tied.
            probe = torch.linspace(1, 0.4, self.dimension).to(vectors)
            return members[(vectors[:, 0] @ (members @ probe).T).argmax(1)]
        if self.frame is None:
            raise InputError(f"The task test needs a `frame` function on the group {self.name!r}.")
        with default_dtype(self._dtype):
            return self._matrices(self.frame(vectors.to(self._dtype))).to(vectors)


def turn(vectors: Tensor, elements: Tensor) -> Tensor:
    """(rows, n, d) vectors under (rows, poses, d, d) matrices: (rows, poses, n, d)."""
    return torch.einsum("rnj,rpij->rpni", vectors, elements)


def check_dimension(group: MatrixGroup, dimension: int) -> None:
    if group.dimension != dimension:
        raise InputError(
            f"The group {group.name} acts in {group.dimension} dimensions and the data has "
            f"{dimension}; give a MatrixGroup that fits."
        )
