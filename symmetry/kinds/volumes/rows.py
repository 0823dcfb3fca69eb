"""Volumes as the tests see them."""

import math
from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import adaptive_avg_pool3d, normalize

from ...groups.base import MatrixGroup
from ...groups.cubic import CUBIC, swaps_axes, turn_volumes
from ...learning.learner import Learner, Recipe
from ...options import Options
from ...stats.copies import CopyDescriptor
from ...stats.ids import Ids
from ...stats.seeds import Seed, normal, uniform
from ..rows import Arrays, Frames, Patches, Rows, SubgroupSearch
from ..trial_inputs import TrialInputs
from ..vectors.rows import VectorRows
from ..whole_rows import WholeRows
from . import fingerprints
from .arrays import volumes_from
from .caveats import offset_caveat, storage_caveats
from .data import Volumes
from .frames import Framing
from .offset import find_offset, recentred
from .predictor import whole_volumes
from .scorer import COARSE_SIDE, VolumeScorer
from .subgroups import OF_VOLUMES
from .summaries import NOISE, Bearings, pooled
from .trial import VolumeInputs
from .views import pictures

_recipe = partial(Recipe, batch=16, max_scored_draws=15)
EFFORTS = {
    "quick": (4, _recipe(epochs=2, learning_rate=8e-3, max_steps=1000)),
    "standard": (8, _recipe(epochs=3, learning_rate=5e-3, min_steps=200)),
    "thorough": (16, _recipe(epochs=12, learning_rate=3e-3, min_steps=600)),
}
# Shares of a volume's spread and of its range: a patch that is all noise, a cube all rounding.
_BLANK, _CONSTANT = 0.1, 1e-4
# In spreads. One small bright object would otherwise be many times the largest input.
_BRIGHTEST = 8
# Where nine rows in ten have ranges within this factor, values mean the same in all, as in CT.
_ONE_SCALE = 4
_CROP_SIDES, _CROP_CANDIDATES, _MAX_CROPS_PER_ROW = (4, 8), 6, 8
_ROWS_AT_ONCE = 512


def _standardized(voxels: Tensor, *, masks: bool) -> Tensor:
    """Each row on a scale of its own, since a scanner's is arbitrary."""
    spread, mean = torch.std_mean(voxels, (2, 3, 4), keepdim=True, correction=0)
    spread = spread[:, :1] if masks else spread
    return (voxels - mean).div_(spread + _CONSTANT).clamp_(-_BRIGHTEST, _BRIGHTEST)


@dataclass(frozen=True)
class _View:
    """Standardized voxels, with what is computed of them once for all groups."""

    clean: Tensor
    seed: Seed

    @cached_property
    def noisy(self) -> Tensor:
        return (
            normal(self.seed.on(self.clean.device), *self.clean.shape).mul_(NOISE).add_(self.clean)
        )

    @cached_property
    def bearings(self) -> Bearings:
        return Bearings.of(self.noisy)

    @cached_property
    def coarse(self) -> Tensor:
        small = adaptive_avg_pool3d(self.noisy, COARSE_SIDE)
        small = small - small.mean((2, 3, 4), keepdim=True)
        return 8 * normalize(small.flatten(1), dim=1).view_as(small)


class VolumeRows(Rows):
    groups = CUBIC
    subgroup_count = len(OF_VOLUMES)
    group: MatrixGroup
    # Patches have neither.
    volumes: Volumes
    framing: Framing | None = None
    # Before an offset was taken out.
    as_stored: "VolumeRows | None" = None

    def __init__(self, cubes: _View, wholes: _View, group: MatrixGroup) -> None:
        self.cubes, self.wholes, self.group, self.device = cubes, wholes, group, cubes.clean.device

    @classmethod
    def prepare(
        cls, volumes: Volumes, group: MatrixGroup, device: torch.device, seed: Seed
    ) -> Self:
        def view(voxels: NDArray[np.float32]) -> _View:
            stored = torch.as_tensor(voxels, device=device)
            return _View(_standardized(stored, masks=volumes.masks), seed)

        cubes = view(volumes.cubes)
        rows = cls(cubes, cubes if volumes.wholes is None else view(volumes.wholes), group)
        rows.volumes, rows.framing = volumes, Framing.of(volumes, seed / "frames", device)
        rows.caveats = tuple(storage_caveats(volumes, central=swaps_axes(group)))
        return rows

    @classmethod
    def from_arrays(cls, given: Arrays) -> tuple[Volumes, Any] | None:
        return volumes_from(given)

    @property
    def view(self) -> _View:
        """Stretching shows the frame's shape, but only to a group that swaps axes."""
        return self.cubes if swaps_axes(self.group) else self.wholes

    def __len__(self) -> int:
        return len(self.cubes.clean)

    def settled(self, units: Ids) -> Rows:
        """Turned about the centre of the contents, if that is up to half a voxel off."""
        seed, volumes = self.cubes.seed, self.volumes
        steps = np.median(volumes.frames, 0) / volumes.side
        if not any(offsets := find_offset(self.wholes.clean, steps, units, seed / "offset")):
            return self
        rows = copy(self)
        rows.wholes = _View(recentred(self.wholes.clean, offsets, steps, alike=False), seed)
        steps = np.median(volumes.steps, 0)
        rows.cubes = _View(recentred(self.cubes.clean, offsets, steps, alike=True), seed)
        rows.as_stored, rows.caveats = self, (*self.caveats, offset_caveat(offsets))
        return rows

    def viewed(self, *, ordered: bool, stored_origin: bool) -> Rows:
        return self.as_stored if stored_origin and self.as_stored else self

    def parts(self) -> dict[str, Rows]:
        parts = self.framing.parts(self.group) if self.framing else {}
        return {name: VectorRows(vectors, self.group) for name, vectors in parts.items()}

    def learner(self, effort: str) -> Learner:
        (width, recipe), view = EFFORTS[effort], self.view
        bearings = sum(part[0].numel() for part in view.bearings)
        channels, side = view.noisy.shape[1:3]
        build = partial(VolumeScorer, channels, side, bearings, width)
        return Learner((view.noisy, view.coarse, *view.bearings), build, recipe)

    def search_subgroups(self, search: SubgroupSearch) -> None:
        for subgroup in OF_VOLUMES:
            search.hold(subgroup)

    def moments(self, index: Tensor, elements: Tensor) -> list[Tensor]:
        voxels = self.view.noisy[index]
        coarse, fine = (turn_volumes(pooled(voxels, n), elements).flatten(2) for n in (3, 6))
        return [coarse, self.view.bearings.take(index).posed(elements), fine]

    def frames(self, seed: Seed) -> Frames:
        """The element whose inverse scores best under a random network on the blurred volume."""
        assert self.group.members is not None
        small, members = pooled(self.view.clean, COARSE_SIDE), self.group.members.to(self.device)
        generator = seed.on("cpu")
        hidden = normal(generator, 32, *small.shape[1:]).to(small) / small[0].numel() ** 0.5
        # Turning the weights forward is turning every row back.
        posed = turn_volumes(hidden, members.expand(32, -1, -1, -1)).flatten(2)
        last = normal(generator, 32).to(small)
        parts = small.flatten(1).split(_ROWS_AT_ONCE)
        scores = torch.cat([torch.einsum("rv,hgv->rgh", p, posed).tanh() @ last for p in parts])
        # A symmetric volume ties; chance must settle that, not the order of the elements.
        noise = 1e-3 * uniform((seed / "ties").on(self.device), *scores.shape)
        best = scores.topk(2).values
        return Frames(members[(scores + noise).argmax(1)], best[:, 0] - best[:, 1] < 1e-3)

    def aligning_poses(self, seed: Seed) -> Tensor:
        """The light to one corner. A blank row has only its noise, which would prove nothing."""
        is_seen = self.view.clean.std((2, 3, 4)).amax(1) > _BLANK
        return self.group.pose_of(self.view.bearings.pointers * is_seen[:, None, None]).mT

    @cached_property
    def _clean_bearings(self) -> Bearings:
        return Bearings.of(self.view.clean)

    def landmarks(self, elements: Tensor) -> Tensor:
        return self._clean_bearings.posed(elements)

    def whole_rows(self, index: Tensor, elements: Tensor, seed: Seed) -> WholeRows:
        assert self.framing is not None
        frames = self.volumes.frames / self.volumes.frames.mean()
        lengths = torch.as_tensor(frames.astype(np.float32), device=self.device)
        found = whole_volumes(self._comparable()[index], lengths[index], self.group, elements)
        around = self.framing.measures(index, elements)
        return replace(found, measures=torch.cat([found.measures, around], 2))

    def trial_inputs(self, seed: Seed) -> TrialInputs:
        return VolumeInputs(self._comparable(), self.group)

    def _comparable(self) -> Tensor:
        """Whole volumes on one scale if they share one, since a label may hang on the values."""
        volumes = self.volumes
        low, span = volumes.scales[..., 0], np.diff(volumes.scales)[..., 0]
        least, usual, most = np.quantile(span, [0.05, 0.5, 0.95], axis=0)
        if not ((least > 0) & (most <= _ONE_SCALE * least)).all():
            return (self.as_stored or self).wholes.clean
        shifts, factors, voxels = (
            torch.as_tensor(each.astype(np.float32, copy=False), device=self.device)
            for each in (
                ((low - np.median(low, 0)) / usual).clip(-_ONE_SCALE, _ONE_SCALE),
                (span / usual).clip(max=_ONE_SCALE),
                volumes.cubes if volumes.wholes is None else volumes.wholes,
            )
        )
        voxels = (voxels * factors[..., None, None, None]).add_(shifts[..., None, None, None])
        spread, mean = torch.std_mean(voxels, (0, 2, 3, 4), keepdim=True, correction=0)
        return voxels.sub_(mean).div_(spread + _CONSTANT)

    def pose_figures(
        self, data: Volumes, units: Ids, options: Options, seed: Seed
    ) -> dict[str, Any]:
        assert self.group.members is not None
        stored = self._shown(data).mean(0, np.float64, keepdims=True)
        turned = turn_volumes(torch.from_numpy(stored), self.group.members[None]).mean(1).numpy()
        return {"means": pictures(np.concatenate([stored, turned]), masks=data.masks)}

    def example(self, data: Volumes, row: int, seed: Seed) -> dict[str, Any]:
        return {"picture": pictures(self._shown(data)[[row]], masks=data.masks)[0]}

    def _shown(self, data: Volumes) -> NDArray[np.float32]:
        return data.cubes if data.wholes is None or swaps_axes(self.group) else data.wholes

    def copy_descriptors(self, seed: Seed) -> list[CopyDescriptor]:
        return fingerprints.copy_descriptors(self.wholes.clean)

    def pose_free_descriptor(self, seed: Seed) -> CopyDescriptor:
        return fingerprints.pose_free_descriptor(self.wholes.clean)

    def patches(self, count: int, seed: Seed) -> Iterator[Patches]:
        side = self.cubes.clean.shape[2]
        per_row = min(_MAX_CROPS_PER_ROW, math.ceil(count / len(self)))
        owners = torch.arange(len(self), device=self.device).repeat_interleave(per_row)
        for crop in sorted({min(_CROP_SIDES[0], side // 2), min(_CROP_SIDES[1], side - 1)}):
            generator = (seed / crop).on(self.device)
            crops = [
                _crops(self.view.clean, each, crop, generator)
                for each in owners.split(_ROWS_AT_ONCE)
            ]
            view = _View(torch.cat(crops), seed / crop / "noise")
            yield Patches(crop, "voxels a side", VolumeRows(view, view, self.group), owners)


def _crops(voxels: Tensor, owners: Tensor, crop: int, generator: torch.Generator) -> Tensor:
    windows = voxels.unfold(2, crop, 1).unfold(3, crop, 1).unfold(4, crop, 1)
    x, y, z = (uniform(generator, 3, len(owners), _CROP_CANDIDATES) * windows.shape[2]).long()
    crops = windows[owners[:, None], :, x, y, z]
    # The first candidate that is not blank: a rule that no turn or flip can change.
    chosen = (crops.std((3, 4, 5), correction=0).amax(2) > _BLANK).int().argmax(1)
    return crops[torch.arange(len(owners), device=voxels.device), chosen]


ROWS = VolumeRows
