"""Seeds at the edge, generators inside. Nothing here touches global random state."""

import hashlib
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor


@dataclass(frozen=True)
class Seed:
    """A named stream: `Seed(0) / "split"` is the same whatever else was drawn before."""

    path: int | str

    def __truediv__(self, name: object) -> "Seed":
        return Seed(f"{self.path}/{name}")

    def __int__(self) -> int:
        return int.from_bytes(hashlib.sha256(str(self.path).encode()).digest()[:7])

    def on(self, device: torch.device | str) -> torch.Generator:
        return torch.Generator(device).manual_seed(int(self))

    def numpy(self) -> np.random.Generator:
        return np.random.default_rng(int(self))


def normal(generator: torch.Generator, *shape: int) -> Tensor:
    return torch.randn(shape, generator=generator, device=generator.device)


def uniform(generator: torch.Generator, *shape: int) -> Tensor:
    return torch.rand(shape, generator=generator, device=generator.device)
