"""Images as the tests see them."""

from collections.abc import Iterator
from copy import copy
from dataclasses import replace
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from ...errors import InputError
from ...groups.base import MatrixGroup
from ...groups.planar import PLANAR, on_the_grid, spin_images
from ...learning.learner import FrozenModel, Learner
from ...options import Options
from ...stats.copies import CopyDescriptor
from ...stats.ids import Ids
from ...stats.seeds import Seed
from ..rows import Arrays, Frames, Patches, Rows, SubgroupSearch
from ..trial_inputs import TrialInputs
from ..vectors.rows import VectorRows
from ..whole_rows import WholeRows, over_orbit
from . import fingerprints
from .arrays import images_from
from .caveats import SMALL_SCORER, offset_caveat, storage_caveats
from .colours import standardize
from .compression import has_corner_blocks, hiding_shift
from .contents import DETAIL_SIDE
from .data import Images, pictures
from .edges import posed_edges
from .features import Features
from .frames import Surroundings
from .offset import find_offset, is_balanced, recentred
from .patches import cut_patches
from .pointers import harmonics_of, image_frames, image_landmarks, leans, pointers_of
from .predictor import whole_discs, whole_images
from .scorer import image_learner
from .sheet import LEAST_SIDE_OF_DISC, Sheet
from .subgroups import ALWAYS_TESTED, OF_IMAGES
from .trial import FeatureInputs, Pictures

# As shares of the pixels' spread. Noise hides the marks that storage leaves on one side of an
# image, and it takes far more to hide JPEG blocks that were not shrunk.
_NOISE, _BLOCK_NOISE = 0.3, 1.5
# Shrinking averages those marks away, as it would noise. What is left is kept this high.
_LEAST_NOISE = 0.05
_PATCH_SIDES = (4, 8, 16)
_SHOWN_POSES = 64


class ImageRows(Rows):
    groups = PLANAR
    subgroup_count = len(OF_IMAGES)
    group: MatrixGroup

    def __init__(self, square: Sheet, group: MatrixGroup) -> None:
        self.square, self.group, self.device = square, group, square.clean.device
        # Before an offset was taken out of `square`.
        self.stored = square
        self.surroundings: Surroundings | None = None
        self.shrinking = 1.0
        self.details: Tensor | None = None
        self.features: Features | None = None
        # Shared by all copies, so that no test computes what another has.
        self._features: dict[tuple[Sheet, FrozenModel], Features] = {}

    @classmethod
    def prepare(cls, images: Images, group: MatrixGroup, device: torch.device, seed: Seed) -> Self:
        given = (part for part in (images.pixels, images.details) if part is not None)
        pixels, *details = standardize(*(torch.as_tensor(part, device=device) for part in given))
        shrinking = images.typical_side / images.side
        blocky = images.seams is not None and has_corner_blocks(images.seams)
        noise = _BLOCK_NOISE if blocky else max(_NOISE / shrinking, _LEAST_NOISE)
        rows = cls(Sheet(pixels, noise, seed), group)
        rows.surroundings = Surroundings.of(images, seed / "frames", device)
        rows.shrinking, rows.details = shrinking, next(iter(details), None)
        rows.caveats = tuple(storage_caveats(images, blocky))
        return rows

    @classmethod
    def check(cls, data: Images, group: MatrixGroup, options: Options) -> None:
        if group.members is None and data.side < LEAST_SIDE_OF_DISC:
            raise InputError(
                f"Images of {data.side} pixels a side are too small to turn by any angle; "
                f"choose the group {on_the_grid(group).name}."
            )

    @property
    def sheet(self) -> Sheet:
        return self.square.disc if self.group.members is None else self.square

    @property
    def _shift(self) -> float:
        return hiding_shift(round(self.stored.side * self.shrinking)) / self.shrinking

    def _on(self, square: Sheet, model: FrozenModel | None) -> Self:
        rows = copy(self)
        rows.square = square
        if model is not None:
            # Small images were not shifted, so only their noise hides the marks of storage.
            features = Features(square, model, noisy=not self._shift)
            rows.features = self._features.setdefault((square, model), features)
        return rows

    def scored_by(self, options: Options) -> Rows:
        if options.scorer == "default":
            return self
        if options.model is None:
            raise InputError(
                "The pretrained scorer needs a download; use it through `symaudit run`."
            )
        rows = self._on(self.square, options.model)
        rows.caveats = tuple(each for each in self.caveats if each != SMALL_SCORER)
        return rows

    def settled(self, units: Ids) -> Rows:
        """Shifted against JPEG's blocks, now that the copies among the rows are known. And turned
        about the centre of the contents, if that is all that makes them lopsided.
        """
        exact, seed, group = self.square, self.square.seed / "offset", on_the_grid(self.group)
        rows = self._on(exact.shifted(self._shift), None)
        rows.stored = rows.square
        if (offset := find_offset(exact.clean, units, group, seed)) is None:
            return rows
        centred = Sheet(recentred(exact.clean, offset), exact.noise, exact.seed)
        # With the noise that the tests see.
        if is_balanced(centred.noisy, units, group, seed):
            rows.square = centred.shifted(self._shift)
            rows.caveats += (offset_caveat(*(part * self.shrinking for part in offset)),)
        return rows

    def viewed(self, *, ordered: bool, stored_origin: bool) -> Rows:
        if not stored_origin or self.stored is self.square:
            return self
        rows = self._on(self.stored, self.features.model if self.features else None)
        rows.caveats = tuple(each for each in self.caveats if each.code != "offset")
        return rows

    def subset(self, data: Images, index: Ids, units: Ids, seed: Seed) -> Rows:
        taken = torch.as_tensor(index, device=self.device)
        rows = ImageRows(Sheet(self.square.clean[taken], self.square.noise, seed), self.group)
        rows.features = self.features and self.features.take(taken)
        return rows

    def parts(self) -> dict[str, Rows]:
        group = on_the_grid(self.group)
        directions = self.surroundings.directions(group) if self.surroundings else None
        return {} if directions is None else {"frame": VectorRows(directions, group)}

    @classmethod
    def from_arrays(cls, given: Arrays) -> tuple[Images, Any] | None:
        return images_from(given)

    def __len__(self) -> int:
        return len(self.square.clean)

    def learner(self, effort: str) -> Learner:
        if self.features:
            return self.features.learner(self.group, effort)
        return image_learner(self.sheet, effort)

    def search_subgroups(self, search: SubgroupSearch) -> None:
        search.hold(*OF_IMAGES[:ALWAYS_TESTED])
        for subgroup in OF_IMAGES[ALWAYS_TESTED:]:
            if subgroup.group.members is not None or self.square.side >= LEAST_SIDE_OF_DISC:
                search.hold(subgroup)

    def trial_inputs(self, seed: Seed) -> TrialInputs:
        rows = self.viewed(ordered=False, stored_origin=True)
        assert isinstance(rows, ImageRows)
        frames = rows.frames(seed).elements if rows.sheet.is_disc else None
        if rows.features:
            return FeatureInputs(self.group, frames, rows.features)
        return Pictures(self.group, frames, rows.sheet)

    def pose_figures(
        self, data: Images, units: Ids, options: Options, seed: Seed
    ) -> dict[str, Any]:
        stored = torch.from_numpy(data.pixels.mean(0, np.float64, keepdims=True)).float()
        poses = self.group.orbits(1, _SHOWN_POSES, seed.on("cpu"))
        return {"means": pictures(torch.cat([stored, spin_images(stored, poses).mean(1)]).numpy())}

    def example(self, data: Images, row: int, seed: Seed) -> dict[str, Any]:
        return {"picture": pictures(data.pixels[[row]])[0]}

    def moments(self, index: Tensor, elements: Tensor) -> list[Tensor]:
        sheet = self.sheet
        tilted, pixels = sheet.tilted(elements, index), sheet.noisy[index]
        grain = posed_edges(sheet.edges[index].mean((2, 3), keepdim=True), tilted, sheet.move)
        tables = [*(sheet.coarse(pixels, tilted, side) for side in (3, 8)), grain.flatten(2)]
        if sheet.is_disc:
            tables.append(harmonics_of(pointers_of(sheet)[index], elements))
        return tables

    def frames(self, seed: Seed) -> Frames:
        return image_frames(self.sheet, self.group, seed)

    def aligning_poses(self, seed: Seed) -> Tensor:
        """The light to one side, as the sky is in photos; or what most sets the features apart."""
        if self.features:
            return self.features.aligning_poses(self.group)
        return (self.sheet.tilts @ self.group.pose_of(leans(self.sheet.noisy, (1, 3)))).mT

    def whole_rows(self, index: Tensor, elements: Tensor, seed: Seed) -> WholeRows:
        if self.sheet.is_disc:
            found = whole_discs(self.sheet, index, self.group, elements)
        else:
            found = whole_images(self.square.clean[index], self.group, elements, seed)
            if self.surroundings is not None:
                around = self.surroundings.measures(index, elements)
                found = replace(found, measures=torch.cat([found.measures, around], 2))
        if not self.features:
            return found
        posed = self.features.under(self.group)

        def seen(poses: Tensor) -> Tensor:
            return posed(index, poses)[:, :, 0].float()

        invariants = over_orbit(seen, self.group, len(index), seed, self.device)
        return WholeRows(
            torch.cat([found.invariants, invariants], 1),
            found.measures,
            [*found.details, seen(elements)],
        )

    def landmarks(self, elements: Tensor) -> Tensor:
        return image_landmarks(self.sheet, elements)

    def copy_descriptors(self, seed: Seed) -> list[CopyDescriptor]:
        return fingerprints.copy_descriptors(self.stored.clean)

    def pose_free_descriptor(self, seed: Seed) -> CopyDescriptor:
        return fingerprints.pose_free_descriptor(self.stored.clean)

    def patches(self, count: int, seed: Seed) -> Iterator[Patches]:
        """Of shrunk images, the small ones are cut from the details, and sizes are as stored."""
        largest = self.sheet.side - 1
        sides = [side for side in _PATCH_SIDES if side <= largest] or [max(1, largest)]
        unit = "stored pixels" if self.shrinking > 1 else "pixels"
        if self.details is not None and (known := ~self.details[:, :, 0, 0, 0].isnan()).any():
            noise = max(_NOISE, self.square.noise)
            stored = ImageRows(Sheet(self.details[known], noise, seed / "details"), self.group)
            for side in (_PATCH_SIDES[0], DETAIL_SIDE):
                wanted = min(count, len(stored) * (DETAIL_SIDE // side))
                sheet, places = cut_patches(stored.sheet, side, wanted, seed / "details" / side)
                owners = known.nonzero()[places, 0]
                yield Patches(side, unit, ImageRows(sheet, self.group), owners)
            sides = [side for side in sides[-2:] if round(side * self.shrinking) > DETAIL_SIDE]
        for side in sides:
            sheet, owners = cut_patches(self.sheet, side, count, seed / side)
            yield Patches(round(side * self.shrinking), unit, ImageRows(sheet, self.group), owners)


ROWS = ImageRows
