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


class TrialInputs(ABC):
    """Rows as the input of a network, in any pose."""

    def lines(self, index: Tensor) -> tuple[Tensor, Tensor]:
        """For a label per atom: the atoms that are read of the rows `index`, and for each the
        place of its row in `index`.
        """
        raise NotImplementedError

    def atoms(self) -> tuple[Tensor, Tensor]:
        """For each atom that is read, its row and its place in that row."""
        raise NotImplementedError

    @abstractmethod
    def budget(self, effort: str) -> Budget: ...

    @abstractmethod
    def posed(self, index: Tensor, elements: Tensor) -> tuple[Tensor, ...]:
        """A network's arguments for the rows `index`, each under its own element."""

    @abstractmethod
    def network(self, kind: str, outputs: int, width: int, *, equivariant: bool) -> nn.Module:
        """Gives `outputs` numbers per row, or per atom for a label of the kind atom-vector."""
