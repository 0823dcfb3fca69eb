"""Images as the tests see them."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import adaptive_avg_pool2d, normalize

from ...groups.base import MatrixGroup, turn
from ...groups.planar import PLANAR, pixel_grid, turn_images
from ...learning.learner import Learner, Recipe
from ...options import Options
from ...results import Caveat
from ...stats.copies import CopyDescriptor
from ...stats.ids import Ids
from ...stats.seeds import Seed, normal, uniform
from ..rows import Arrays, Frames, Patches, Rows, SubgroupSearch
from ..trial_inputs import TrialInputs
from ..vectors.rows import VectorRows
from ..whole_rows import WholeRows
from . import fingerprints
from .arrays import images_from
from .caveats import offset_caveat, storage_caveats
from .compression import has_corner_blocks
from .data import Images, pictures
from .frames import Surroundings
from .offset import find_offset, is_balanced, recentred
from .predictor import whole_images
from .subgroups import OF_IMAGES
from .trial import Pictures

EFFORTS = {
    "quick": (8, Recipe(epochs=2, batch=32, learning_rate=6e-3, max_steps=1000)),
    "standard": (16, Recipe(epochs=5, batch=32, learning_rate=4e-3, min_steps=120)),
    "thorough": (32, Recipe(epochs=15, batch=32, learning_rate=3e-3, min_steps=400)),
}
# As shares of the pixels' spread. Noise hides the marks that storage leaves on one side of an
# image, and it takes far more to hide JPEG blocks that were not shrunk.
_NOISE, _BLOCK_NOISE = 0.3, 1.5
# A crop that varies by less than this is all noise; a channel, all float32 rounding.
_BLANK, _CONSTANT = 0.1, 1e-5
_COARSE_SIDE = 4
_CROP_SIDES = (4, 8, 16)
_CROP_CANDIDATES = 4
_MAX_CROPS_PER_ROW = 8


def _standardized(pixels: Tensor) -> Tensor:
    # First by the largest value, whose square could leave the range of float32.
    pixels = pixels / pixels.abs().amax((0, 2, 3), keepdim=True).clamp(min=1e-37)
    spread, mean = torch.std_mean(pixels, (0, 2, 3), keepdim=True, correction=0)
    # All that varies in a constant channel, such as alpha, is the rounding error of resizing.
    return pixels.sub_(mean).div_(spread.where(spread > _CONSTANT * mean.abs(), torch.inf))


class ImageScorer(nn.Module):
    def __init__(self, channels: int, side: int, width: int) -> None:
        super().__init__()
        stride = 2 if side > 8 else 1
        last = math.ceil(math.ceil(side / stride) / 2)
        self.layers = nn.Sequential(
            nn.Conv2d(channels, width, 2 * stride + 1, stride, stride),
            nn.ReLU(),
            nn.Conv2d(width, 2 * width, 3, 2, 1),
            nn.ReLU(),
            nn.Flatten(),
            nn.Linear(2 * width * last**2, 4 * width),
            nn.SiLU(),
            nn.Linear(4 * width, 1),
        )
        # A plain lean of the light is learned in a few steps here, and slowly by the layers.
        self.coarse = nn.Parameter(torch.zeros(channels * min(_COARSE_SIDE, side) ** 2))

    def forward(self, pixels: Tensor, elements: Tensor) -> Tensor:
        turned = turn_images(pixels, elements).flatten(0, 1)
        small = adaptive_avg_pool2d(pixels, min(_COARSE_SIDE, pixels.shape[3]))
        small = small - small.mean((2, 3), keepdim=True)
        small = 2 * small / (small.square().mean((1, 2, 3), keepdim=True) + 1e-12).sqrt()
        lean = turn_images(small, elements).flatten(2) @ self.coarse
        return self.layers(turned).view(elements.shape[:2]) + lean


class ImageRows(Rows):
    groups = PLANAR
    subgroup_count = len(OF_IMAGES)
    group: MatrixGroup

    def __init__(self, pixels: Tensor, group: MatrixGroup, noise: float, seed: Seed) -> None:
        self.clean, self.group, self.device = pixels, group, pixels.device
        self.noise, self.seed = noise, seed
        self.pixels = normal(seed.on(self.device), *pixels.shape).mul_(noise).add_(pixels)
        # Before an offset was taken out of `clean`.
        self.stored = pixels
        self.surroundings: Surroundings | None = None
        self.shrinking = 1.0

    @classmethod
    def prepare(cls, images: Images, group: MatrixGroup, device: torch.device, seed: Seed) -> Self:
        pixels = _standardized(torch.as_tensor(images.pixels, device=device))
        blocky = images.seams is not None and has_corner_blocks(images.seams)
        rows = cls(pixels, group, _BLOCK_NOISE if blocky else _NOISE, seed)
        rows.surroundings = Surroundings.of(images, seed / "frames", device)
        rows.shrinking = images.typical_side / pixels.shape[3]
        rows.caveats = tuple(storage_caveats(images, blocky))
        return rows

    def _with(self, pixels: Tensor, caveats: tuple[Caveat, ...]) -> "ImageRows":
        rows = ImageRows(pixels, self.group, self.noise, self.seed)
        rows.stored, rows.surroundings, rows.caveats = self.stored, self.surroundings, caveats
        return rows

    def settled(self, units: Ids) -> Rows:
        """Turned about the centre of the contents, if that is all that makes them lopsided."""
        seed = self.seed / "offset"
        if (offset := find_offset(self.stored, units, self.group, seed)) is None:
            return self
        caveat = offset_caveat(*(part * self.shrinking for part in offset))
        rows = self._with(recentred(self.stored, offset), (*self.caveats, caveat))
        # With the noise that the tests see.
        return rows if is_balanced(rows.pixels, units, self.group, seed) else self

    def viewed(self, *, ordered: bool, stored_origin: bool) -> Rows:
        if not stored_origin or self.stored is self.clean:
            return self
        return self._with(self.stored, tuple(c for c in self.caveats if c.code != "offset"))

    def parts(self) -> dict[str, Rows]:
        directions = self.surroundings.directions(self.group) if self.surroundings else None
        return {} if directions is None else {"frame": VectorRows(directions, self.group)}

    @classmethod
    def from_arrays(cls, given: Arrays) -> tuple[Images, Any] | None:
        return images_from(given)

    def __len__(self) -> int:
        return len(self.pixels)

    def learner(self, effort: str) -> Learner:
        width, recipe = EFFORTS[effort]
        _, channels, side, _ = self.pixels.shape
        return Learner((self.pixels,), partial(ImageScorer, channels, side, width), recipe)

    def search_subgroups(self, search: SubgroupSearch) -> None:
        for subgroup in OF_IMAGES:
            search.holds(subgroup)

    def trial_inputs(self, seed: Seed) -> TrialInputs:
        return Pictures(self.stored, self.group)

    def pose_figures(
        self, data: Images, units: Ids, options: Options, seed: Seed
    ) -> dict[str, Any]:
        stored = torch.from_numpy(data.pixels.mean(0, np.float64, keepdims=True))
        assert self.group.members is not None
        turned = turn_images(stored, self.group.members[None]).mean(1)
        return {"means": pictures(torch.cat([stored, turned]).numpy())}

    def example(self, data: Images, row: int, seed: Seed) -> dict[str, Any]:
        return {"picture": pictures(data.pixels[[row]])[0]}

    def _pooled(self, pixels: Tensor, side: int) -> Tensor:
        return adaptive_avg_pool2d(pixels, min(side, pixels.shape[3]))

    def moments(self, index: Tensor, elements: Tensor) -> list[Tensor]:
        small = (self._pooled(self.pixels[index], side) for side in (3, 8))
        return [turn_images(pixels, elements).flatten(2) for pixels in small]

    def frames(self, seed: Seed) -> Frames:
        """The element whose inverse scores best under a random network on the blurred image."""
        small = self._pooled(self.clean, 4)
        members = self.group.whole(self.device)
        assert members is not None
        generator = seed.on("cpu")
        hidden = normal(generator, small[0].numel(), 32).to(small) / small[0].numel() ** 0.5
        views = turn_images(small, members.mT.expand(len(small), -1, -1, -1)).flatten(2)
        scores = (views @ hidden).tanh() @ normal(generator, 32).to(small)
        # A symmetric image ties; chance must settle that, not the order of the elements.
        noise = 1e-3 * uniform((seed / "ties").on(self.device), *scores.shape)
        best = scores.topk(2).values
        return Frames(members[(scores + noise).argmax(1)], best[:, 0] - best[:, 1] < 1e-3)

    def aligning_poses(self, seed: Seed) -> Tensor:
        """The light to one side, as the sky is in photos."""
        grid = pixel_grid(self.clean.shape[3], self.device)
        lean = self.pixels.mean(1).flatten(1) @ (grid * grid.norm(dim=1, keepdim=True))
        return self.group.pose_of(lean[:, None]).mT

    def whole_rows(self, index: Tensor, elements: Tensor, seed: Seed) -> WholeRows:
        found = whole_images(self.clean[index], self.group, elements, seed)
        if self.surroundings is None:
            return found
        around = self.surroundings.measures(index, elements)
        return replace(found, measures=torch.cat([found.measures, around], 2))

    def landmarks(self, elements: Tensor) -> Tensor:
        side = self.clean.shape[3]
        grid = pixel_grid(side, self.device) / side
        ink = self.clean.mean(1).flatten(1)
        ink = ink - ink.mean(1, keepdim=True)
        pointers = [ink @ (grid * grid.norm(dim=1, keepdim=True) ** n) for n in (0, 2)]
        directions = turn(normalize(torch.stack(pointers, 1), dim=2), elements).flatten(2)
        moment = normalize(ink @ (grid[:, :, None] * grid[:, None]).flatten(1), dim=1)
        turned = elements @ moment.view(-1, 1, 2, 2) @ elements.mT
        return torch.cat([directions, turned.flatten(2)], 2)

    def copy_descriptors(self, seed: Seed) -> list[CopyDescriptor]:
        return fingerprints.copy_descriptors(self.stored)

    def pose_free_descriptor(self, seed: Seed) -> CopyDescriptor:
        return fingerprints.pose_free_descriptor(self.stored)

    def patches(self, count: int, seed: Seed) -> Iterator[Patches]:
        side = self.clean.shape[3]
        per_row = min(_MAX_CROPS_PER_ROW, math.ceil(count / len(self)))
        owners = torch.arange(len(self), device=self.device).repeat_interleave(per_row)
        for crop in [crop for crop in _CROP_SIDES if crop < side] or [max(1, side - 1)]:
            windows = self.clean.unfold(2, crop, 1).unfold(3, crop, 1)
            generator = (seed / crop).on(self.device)
            corners = uniform(generator, 2, len(owners), _CROP_CANDIDATES) * (side - crop + 1)
            top, left = corners.long()
            crops = windows[owners[:, None], :, top, left]
            # The first candidate that is not blank: a rule that no turn or flip can change.
            chosen = (crops.std((3, 4), correction=0).amax(2) > _BLANK).int().argmax(1)
            crops = crops[torch.arange(len(owners), device=self.device), chosen]
            rows = ImageRows(crops, self.group, self.noise, seed / crop / "noise")
            yield Patches(crop, "pixels", rows, owners)


ROWS = ImageRows
