"""A few vectors per row, in any dimension: plain feature vectors, or the edges of a cell."""

from collections.abc import Iterator
from functools import partial
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from ...errors import InputError
from ...groups.base import MatrixGroup, check_dimension, turn
from ...groups.spatial import SPATIAL
from ...learning.learner import Learner, Recipe, mlp, pose_features
from ...options import Options
from ...stats.copies import CopyDescriptor
from ...stats.seeds import Seed, normal, uniform
from ..rows import Arrays, Frames, Patches, Rows
from ..whole_rows import WholeRows
from .data import Vectors
from .predictor import whole_vectors

_EPOCHS = {"quick": 4, "standard": 12, "thorough": 40}
_WIDTH = 64
_DRAWS = 4
# A few float32 errors of a vector of length 1.
_SAME = 2e-6


class VectorScorer(nn.Module):
    def __init__(self, count: int, dimension: int) -> None:
        super().__init__()
        self.layers = mlp(count * (2 * dimension + 1), _WIDTH, _WIDTH, 1)

    def forward(self, vectors: Tensor, elements: Tensor) -> Tensor:
        turned = turn(vectors, elements)
        features = pose_features(normalize(turned, dim=3).flatten(2))
        return self.layers(torch.cat([features, turned.norm(dim=3).log1p()], 2))[..., 0]


class VectorRows(Rows):
    groups = SPATIAL
    group: MatrixGroup

    def __init__(self, vectors: Tensor, group: MatrixGroup) -> None:
        """vectors: (rows, count, dimension)."""
        # First by the largest entry, whose square could leave the range of floats.
        vectors = vectors / vectors.abs().max().clamp(min=torch.finfo(vectors.dtype).tiny)
        self.vectors = (vectors / vectors.norm(dim=2).mean().clamp(min=1e-30)).float()
        self.group, self.device = group, vectors.device

    @classmethod
    def prepare(cls, data: Vectors, group: MatrixGroup, device: torch.device, seed: Seed) -> Self:
        return cls(torch.as_tensor(data.values[:, None], device=device), group)

    @classmethod
    def check(cls, data: Vectors, group: MatrixGroup, options: Options) -> None:
        check_dimension(group, data.values.shape[1])

    @classmethod
    def from_arrays(cls, given: Arrays) -> tuple[Vectors, Any] | None:
        if len(shape := np.shape(given.data[0])) != 1:
            return None
        if any(np.shape(row) != shape for row in given.data):
            raise InputError("The rows are flat and unequal; reshape each to (points, 3).")
        return Vectors(np.asarray(given.data, np.float64)), given.atom_vectors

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
        # Under ten times that noise, it is the noise that chooses the frame.
        return Frames(self.group.pose_of(mixed), self.vectors.norm(dim=(1, 2)) < 1e-2)

    def aligning_poses(self, seed: Seed) -> Tensor:
        # The best of many draws, which needs nothing more of a group that the user defined.
        candidates = self.group.orbits(1, 255, seed.on(self.device))[0]
        target = torch.linspace(1, 0.4, self.group.dimension, device=self.device)
        return candidates[(self.vectors[:, 0] @ (target @ candidates).T).argmax(1)]

    def whole_rows(self, index: Tensor, elements: Tensor, seed: Seed) -> WholeRows:
        return whole_vectors(self.vectors[index], elements, seed)

    def landmarks(self, elements: Tensor) -> Tensor:
        return torch.cat(self._polynomials(normalize(self.vectors, dim=2), elements), 2)

    def copy_descriptors(self, seed: Seed) -> list[CopyDescriptor]:
        return [CopyDescriptor(self.vectors.flatten(1), 1e-4)]

    def pose_free_descriptor(self, seed: Seed) -> CopyDescriptor:
        """How far the orbit reaches in a few directions; under an infinite group, the length."""
        generator = seed.on(self.device)
        stored = self.vectors[:, 0]
        # So few numbers also meet by chance, and on a grid often. Shuffled columns show how often.
        shuffled = stored.gather(0, uniform(generator, *stored.shape).argsort(0))
        vectors = torch.cat([stored, shuffled])
        if (members := self.group.members) is None:
            # What no element moves, such as the axis of a spin, is the same in all copies.
            drawn = self.group.draw(_DRAWS, generator)
            moved = (drawn - self.group.identity(self.device)).flatten(0, 1)
            _, sizes, axes = torch.linalg.svd(moved, full_matrices=False)
            fixed = vectors @ (axes * (sizes < 1e-3)[:, None]).T
            features = torch.cat([vectors.norm(dim=1, keepdim=True), fixed], 1)
        else:
            probes = members.to(vectors) @ normal(generator, self.group.dimension, _DRAWS)
            features = torch.stack([(vectors @ each.T).amax(1) for each in probes.unbind(2)], 1)
        return CopyDescriptor(features[: len(self)], _SAME, features[len(self) :])

    def patches(self, count: int, seed: Seed) -> Iterator[Patches]:
        raise InputError("A single vector has no patches; run the global test on it.")


ROWS = VectorRows
