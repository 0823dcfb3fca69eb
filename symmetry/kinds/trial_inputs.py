"""What a trial needs of a kind of data."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from torch import Tensor, nn


@dataclass(frozen=True, kw_only=True)
class Budget:
    """The same for the plain, the augmented and the equivariant model."""

    width: int
    steps: int
    batch: int
    learning_rate: float


class Examples(ABC):
    """Rows as the input of a network, in any pose."""

    @abstractmethod
    def budget(self, effort: str) -> Budget: ...

    @abstractmethod
    def posed(self, index: Tensor, elements: Tensor) -> tuple[Tensor, ...]:
        """A network's arguments for the rows `index`, each under its own element."""

    @abstractmethod
    def network(self, kind: str, outputs: int, width: int, *, equivariant: bool) -> nn.Module:
        """Gives `outputs` numbers per row, or per atom for a label of the kind atom-vector."""
