"""A few vectors per row, in any dimension: plain feature vectors, or the edges of a cell."""

from collections.abc import Iterator
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from ...errors import InputError
from ...groups import MatrixGroup
from ...groups.base import turn
from ...stats.seeds import Seed, normal
from ..clouds.scorer import pose_features
from ..rows import Frames, Learner, Likeness, Patches, Recipe, Rows, mlp

_EPOCHS = {"quick": 4, "standard": 12, "thorough": 40}
_WIDTH = 64


class VectorScorer(nn.Module):
    def __init__(self, count: int, dimension: int) -> None:
        super().__init__()
        self.layers = mlp(count * (2 * dimension + 1), _WIDTH, _WIDTH, 1)

    def forward(self, vectors: Tensor, elements: Tensor) -> Tensor:
        turned = turn(vectors, elements)
        features = pose_features(normalize(turned, dim=3).flatten(2))
        return self.layers(torch.cat([features, turned.norm(dim=3).log1p()], 2))[..., 0]


class VectorRows(Rows):
    group: MatrixGroup

    def __init__(self, vectors: Tensor, group: MatrixGroup) -> None:
        """vectors: (rows, count, dimension)."""
        self.vectors = (vectors / vectors.norm(dim=2).mean().clamp(min=1e-30)).float()
        self.group, self.device = group, vectors.device

    def __len__(self) -> int:
        return len(self.vectors)

    def learner(self, effort: str) -> Learner:
        recipe = Recipe(epochs=_EPOCHS[effort], batch=64, learning_rate=5e-3)
        return Learner((self.vectors,), partial(VectorScorer, *self.vectors.shape[1:]), recipe)

    def _polynomials(self, vectors: Tensor, elements: Tensor) -> list[Tensor]:
        turned = turn(vectors, elements)
        first, second = torch.triu_indices(*[turned.shape[3]] * 2, device=self.device)
        return [turned.flatten(2), (turned[..., first] * turned[..., second]).flatten(2)]

    def moments(self, index: Tensor, elements: Tensor) -> list[Tensor]:
        return self._polynomials(self.vectors[index], elements)

    def frames(self, seed: Seed) -> Frames:
        rows, count, dimension = self.vectors.shape
        mixed = normal(seed.on("cpu"), dimension, count).to(self.device) @ self.vectors
        # Too few vectors fix only part of a frame; chance settles the rest.
        mixed += 1e-3 * normal((seed / "rest").on(self.device), rows, dimension, dimension)
        return Frames(self.group.pose_of(mixed), self.vectors.norm(dim=(1, 2)) < 1e-2)

    def aligning_poses(self, seed: Seed) -> Tensor:
        # The best of many draws, which needs nothing more of a group that the user defined.
        candidates = self.group.orbits(1, 255, seed.on(self.device))[0]
        target = torch.linspace(1, 0.4, self.group.dimension, device=self.device)
        return candidates[(self.vectors[:, 0] @ (target @ candidates).T).argmax(1)]

    def landmarks(self, elements: Tensor) -> Tensor:
        return torch.cat(self._polynomials(normalize(self.vectors, dim=2), elements), 2)

    def likenesses(self, seed: Seed) -> list[Likeness]:
        return [Likeness(self.vectors.flatten(1), 1e-4)]

    def patches(self, count: int, seed: Seed) -> Iterator[Patches]:
        raise InputError("A single vector has no patches; run the global test on it.")
