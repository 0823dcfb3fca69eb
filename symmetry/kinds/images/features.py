"""Images as a frozen vision model sees them. Each row passes through it once in each pose."""

from collections.abc import Callable
from copy import copy
from functools import partial
from typing import Self

import torch
from torch import Tensor, nn

from ...groups.base import MatrixGroup
from ...groups.planar import D4, eighth_turns
from ...learning.learner import FrozenModel, Learner, Recipe, mlp
from ...stats.seeds import Seed
from .sheet import Sheet

_IMAGES_AT_ONCE = {"cpu": 16, "cuda": 256}
_REFERENCE_ROWS, _REFERENCE_DRAWS = 128, 8
# With thousands of inputs, a higher rate learns a few rows by heart in its first steps.
_recipe = partial(Recipe, batch=32, learning_rate=4e-4, draws=3)
_EFFORTS = {
    "quick": (32, _recipe(epochs=2, max_steps=1000)),
    "standard": (64, _recipe(epochs=5, min_steps=120)),
    "thorough": (128, _recipe(epochs=15, min_steps=400)),
}

# From rows and their elements to (rows, poses, parts, width). Part 0 tells of the whole image.
Posed = Callable[[Tensor, Tensor], Tensor]


class _PoseTable:
    """A square in its 8 poses; or a disc in 16, of which the nearest stands in for any other."""

    def __init__(self, sheet: Sheet, model: FrozenModel, noisy: bool) -> None:
        self.sheet, self.model, self.device = sheet, model, sheet.clean.device
        self.pixels = sheet.noisy if noisy else sheet.clean
        self.poses = self._poses_of(D4)
        self.known = self.poses.new_zeros(len(self.poses), len(sheet.clean), dtype=torch.bool)
        self.values: Tensor | None = None

    def _poses_of(self, group: MatrixGroup) -> Tensor:
        poses = eighth_turns(group) if self.sheet.is_disc else group.members
        assert poses is not None
        return poses.to(self.device)

    def _nearest(self, elements: Tensor) -> Tensor:
        return (elements.flatten(-2) @ self.poses.flatten(1).T).argmax(-1)

    def fill(self, group: MatrixGroup, rows: Tensor) -> None:
        wanted = torch.zeros_like(self.known)
        wanted[self._nearest(self._poses_of(group))[:, None], rows] = True
        if not len(new := (wanted & ~self.known).nonzero()):
            return
        batches = (some.T for some in new.split(_IMAGES_AT_ONCE[self.device.type]))
        move = self.sheet.move
        images = (move(self.pixels[row], self.poses[at, None])[:, 0] for at, row in batches)
        found = self.model(images, len(new)).half()
        if self.values is None:
            # Poses first, so that those which no test asks for are never given memory.
            self.values = found.new_empty(*self.known.shape, *found.shape[1:])
        self.values[new[:, 0], new[:, 1]] = found
        self.known |= wanted

    def look_up(self, rows: Tensor, elements: Tensor) -> Tensor:
        assert self.values is not None
        return self.values[self._nearest(self.sheet.tilted(elements, rows)), rows[:, None]]


class Features:
    """Of all rows of a square sheet, or of those that were taken from them."""

    def __init__(self, square: Sheet, model: FrozenModel, *, noisy: bool) -> None:
        self.square, self.model, self.noisy = square, model, noisy
        self.index = torch.arange(len(square.clean), device=square.clean.device)
        # The place of each row in the sheet.
        self.numbers = self.index
        self._tables: dict[bool, _PoseTable] = {}

    def take(self, index: Tensor) -> Self:
        taken = copy(self)
        taken.index, taken.numbers = self.index[: len(index)], self.numbers[index]
        return taken

    def under(self, group: MatrixGroup) -> Posed:
        """Runs the model on the poses of this group that it has not yet seen."""
        if (any_angle := group.members is None) not in self._tables:
            sheet = self.square.disc if any_angle else self.square
            self._tables[any_angle] = _PoseTable(sheet, self.model, self.noisy)
        table = self._tables[any_angle]
        table.fill(group, self.numbers)
        return lambda index, elements: table.look_up(self.numbers[index], elements)

    @property
    def _reference(self) -> Tensor:
        return self.index[:: 1 + len(self.index) // _REFERENCE_ROWS]

    def scale(self, group: MatrixGroup) -> "Standardized":
        """From rows in random poses, so that no stored pose can leak into it."""
        index = self._reference
        drawn = group.drawn_orbits(len(index), _REFERENCE_DRAWS, Seed("scale").on(index.device))
        return Standardized(self.under(group)(index, drawn[:, 1:]).flatten(0, 1).flatten(1))

    def aligning_poses(self, group: MatrixGroup) -> Tensor:
        """Per row, the pose that goes furthest along the way in which poses differ most."""
        members = eighth_turns(group) if group.members is None else group.members
        poses, posed, scale = members.to(self.index.device), self.under(group), self.scale(group)

        def orbits(index: Tensor) -> Tensor:
            found = scale(posed(index, poses.expand(len(index), -1, -1, -1)))
            return found - found.mean(1, keepdim=True)

        some = orbits(self._reference).flatten(0, 1)
        way = torch.linalg.eigh(some @ some.T).eigenvectors[:, -1] @ some
        return poses[torch.cat([orbits(i) @ way for i in self.index.split(1024)]).argmax(1)]

    def learner(self, group: MatrixGroup, effort: str) -> Learner:
        width, recipe = _EFFORTS[effort]
        build = partial(_FeatureScorer, self.under(group), self.scale(group), width)
        return Learner((self.index,), build, recipe)


class Standardized(nn.Module):
    """(..., parts, width) features as one line, with a mean of 0 and a spread of about 1."""

    mean: Tensor
    spread: Tensor

    def __init__(self, reference: Tensor) -> None:
        super().__init__()
        spread, mean = torch.std_mean(reference.float(), 0)
        self.register_buffer("mean", mean)
        self.register_buffer("spread", spread + 0.05 * spread.mean() + 1e-12)

    def forward(self, features: Tensor) -> Tensor:
        return (features.flatten(-2) - self.mean) / self.spread


class _FeatureScorer(nn.Module):
    def __init__(self, posed: Posed, scale: Standardized, width: int) -> None:
        super().__init__()
        self.posed, self.layers = posed, nn.Sequential(scale, mlp(len(scale.mean), width, 1))

    def forward(self, index: Tensor, elements: Tensor) -> Tensor:
        return self.layers(self.posed(index, elements))[..., 0]
