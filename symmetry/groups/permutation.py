"""Reorderings of the atoms of a row."""

from dataclasses import dataclass

import torch
from torch import Tensor

from ..stats.seeds import uniform
from .base import Group


@dataclass(frozen=True)
class Permutations(Group):
    """An element lists the new place of each of `length` slots.

    A shorter row takes the relative order of its own slots, which is uniform too.
    """

    length: int = 2
    name: str = "permutation"

    def draw(self, count: int, generator: torch.Generator) -> Tensor:
        return uniform(generator, count, self.length).argsort(-1)

    def identity(self, device: torch.device) -> Tensor:
        return torch.arange(self.length, device=device)

    def compose(self, second: Tensor, first: Tensor) -> Tensor:
        second, first = torch.broadcast_tensors(second, first)
        return second.gather(-1, first)

    def inverse(self, elements: Tensor) -> Tensor:
        return elements.argsort(-1)
