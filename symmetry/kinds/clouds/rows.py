"""Clouds as the tests see them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import torch
from torch import Tensor
from torch.nn.functional import normalize

from ...groups.base import MatrixGroup, check_dimension, turn
from ...groups.spatial import SO3, SPATIAL
from ...groups.subgroups import about
from ...learning.learner import Learner
from ...options import Options
from ...results import Caveat
from ...stats.copies import CopyDescriptor, Identities
from ...stats.ids import Ids
from ...stats.seeds import Seed
from ..rows import Arrays, Frames, Patches, Rows, SubgroupSearch
from ..trial_inputs import TrialInputs
from ..vectors.rows import VectorRows
from ..whole_rows import WholeRows
from .arrays import clouds_from
from .axis import SUBGROUP_COUNT, find_axis, search_coordinate_axes
from .data import Clouds, check_coordinates
from .directions import direction_maps
from .geometry import fingerprints
from .geometry.axes import longest_axis, lopsidedness, plane_normal, second_moment, shortest_axis
from .geometry.blocks import Block, length_unit, make_blocks, per_row, take
from .geometry.harmonics import (
    DEGREES,
    harmonics,
    random_network,
    shape_irreps,
    summed_harmonics,
    turned_moments,
)
from .geometry.neighbours import bond_limit, gathered
from .geometry.patches import patch_blocks
from .geometry.tokens import Tokens, View, cell_directions, make_tokens
from .occupancy import occupancy_learner
from .predictor import whole_clouds
from .scorer import cloud_learner
from .sketches import sketch
from .transformer import transformer_learner

# Rounding steps, as shares of a row's radius. Finer ones are usual in text and not worth a warning.
_NOTABLE_STEP = 5e-4
# Coarser ones leave ten steps across a row, so the noise that hides them hides its shape too.
_BLURRING_STEP = 0.2
# Times the epochs of a patch. Whole rows have more to teach, and their m is the headline.
_WHOLE_ROW_EPOCHS = 1.5


class CloudRows(Rows):
    groups = SPATIAL
    subgroup_count = SUBGROUP_COUNT
    group: MatrixGroup

    def __init__(
        self, blocks: Sequence[Block], group: MatrixGroup, seed: Seed, bonds: float, view: View
    ) -> None:
        self.blocks, self.group, self.seed, self.view = blocks, group, seed, view
        # Copies share the way that they were wrapped into their cell, which no scorer may see.
        self.stored_blocks = blocks
        self.bond_limit = bonds
        self.device = blocks[0].rows.device
        # Kept, so that no test computes what another has, and fits of one learner can be stacked.
        self._views: dict[tuple[View, MatrixGroup], CloudRows] = {}
        self._learners: dict[str, Learner] = {}

    @classmethod
    def prepare(cls, clouds: Clouds, group: MatrixGroup, device: torch.device, seed: Seed) -> Self:
        blocks = make_blocks(clouds, (seed / "blocks").on(device))
        bonds = 0.0 if clouds.species is None else bond_limit(blocks)
        rows = cls(list(map(gathered, blocks)), group, seed, bonds, View())
        rows.stored_blocks = blocks
        lengths = per_row(
            blocks, lambda b: torch.stack([b.step, b.radius, b.centroid.norm(dim=1)], 1)
        )
        steps, radii, offsets = lengths.T.double() * length_unit(clouds)
        step = float((steps / radii).median())
        rows.blurred = step > _BLURRING_STEP
        if step > _NOTABLE_STEP:
            message = (
                f"Coordinates are stored in steps of about {float(steps.median()):.2g}. Noise of "
                "that size was added, so that rounding is not mistaken for alignment."
            )
            rows.caveats += (Caveat("rounded", message),)
        if clouds.cell is None and float((offsets / radii).median()) > 2:
            message = (
                f"Rows lie about {float(offsets.median()):.3g} from the origin. Each was centred, "
                "so that this offset is not mistaken for alignment."
            )
            rows.caveats += (Caveat("offset", message),)
        return rows

    @classmethod
    def check(cls, data: Clouds, group: MatrixGroup, options: Options) -> None:
        check_coordinates(data)
        check_dimension(group, 3)

    @classmethod
    def from_arrays(cls, given: Arrays) -> tuple[Clouds, Any]:
        return clouds_from(given)

    def __len__(self) -> int:
        return sum(map(len, self.blocks))

    def _with(self, view: View) -> "CloudRows":
        if view == self.view:
            return self
        if (view, self.group) not in self._views:
            rows = CloudRows(self.blocks, self.group, self.seed, self.bond_limit, view)
            rows.blurred = self.blurred
            centred = not view.stored_origin
            rows.caveats = tuple(c for c in self.caveats if centred or c.code != "offset")
            self._views[view, self.group] = rows
        return self._views[view, self.group]

    def subset(self, data: Clouds, index: Ids, units: Ids, seed: Seed) -> Rows:
        taken = torch.as_tensor(index, device=self.device)
        places = taken.new_full([len(self)], -1)
        places[taken] = torch.arange(len(taken), device=self.device)
        blocks = (replace(block, rows=places[block.rows]) for block in self.blocks)
        kept = [part for block in blocks if len(part := block[(block.rows >= 0).nonzero()[:, 0]])]
        rows = CloudRows(kept, self.group, seed, self.bond_limit, self.view)
        rows.blurred, rows.tokens = self.blurred, Tokens(*(part[taken] for part in self.tokens))
        return rows

    def viewed(self, *, ordered: bool, stored_origin: bool) -> Rows:
        return self._with(View(ordered=ordered, stored_origin=stored_origin))

    def parts(self) -> dict[str, Rows]:
        if self.blocks[0].cell is None:
            return {}
        cells = cell_directions(
            fingerprints.cells(self.blocks), (self.seed / "cell").on(self.device)
        )
        return {"cell": VectorRows(cells, self.group), "contents": self._with(View(outline=False))}

    @cached_property
    def tokens(self) -> Tokens:
        generator = (self.seed / "tokens").on(self.device)
        return make_tokens(self.blocks, self.view, self.bond_limit, generator)

    def learner(self, effort: str) -> Learner:
        if effort not in self._learners:
            self._learners[effort] = cloud_learner(self.tokens, effort)
        return self._learners[effort]

    def global_learner(self, options: Options) -> Learner:
        if options.scorer == "transformer" or options.protocol == "paper":
            return transformer_learner(self.blocks, self.view)
        learner = self.learner(options.effort)
        recipe = replace(learner.recipe, epochs=_WHOLE_ROW_EPOCHS * learner.recipe.epochs)
        return replace(learner, recipe=recipe)

    def pose_learner(self, effort: str) -> Learner | None:
        return occupancy_learner(self.blocks, self.tokens, effort)

    def search_subgroups(self, search: SubgroupSearch) -> None:
        families = search_coordinate_axes(search)
        if families and isinstance(scouts := search.set_aside(), CloudRows):
            irreps = scouts.irreps(torch.arange(len(scouts), device=self.device))
            axes = {family: find_axis(irreps, family, search.seed) for family in families}
            search.hold(*(about(family, axis, "axis") for family, axis in axes.items()))

    def trial_inputs(self, seed: Seed) -> TrialInputs:
        from .trial.sites import Sites  # imports e3nn, which takes seconds

        return Sites(self.blocks, self.group, seed)

    def pose_figures(
        self, data: Clouds, units: Ids, options: Options, seed: Seed
    ) -> dict[str, Any]:
        return {"directions": direction_maps(self.blocks, self.group, units, options, seed)}

    def example(self, data: Clouds, row: int, seed: Seed) -> dict[str, Any]:
        return {"sketch": sketch(data, row, seed)}

    def irreps(self, index: Tensor) -> Tensor:
        """(rows, channels, harmonics): the moments of the bonds, the surface and the outline."""
        vectors, mask = self.tokens.vectors[index], self.tokens.mask[index]
        local = summed_harmonics(vectors, mask)
        local /= mask.sum(1).sqrt()[:, None, None]
        whole = harmonics(self.tokens.summary_vectors[index], DEGREES)
        bonds = local[:, :3].sum(1, keepdim=True) / 3**0.5
        return torch.cat([bonds, local[:, 3:], whole], 1)

    def moments(self, index: Tensor, elements: Tensor) -> list[Tensor]:
        first, second, *higher = turned_moments(self.irreps(index), elements)
        return [first, second, torch.cat([second, *higher[1::2]], 2), torch.cat(higher[::2], 2)]

    def aligning_poses(self, seed: Seed) -> Tensor:
        if not self.view.outline:
            return self.group.pose_of(self.tokens.vectors[:, 0, :3]).mT
        axes, skew = self.tokens.summary_vectors[:, :3], self.tokens.summary_vectors[:, 3:4]
        signs = torch.where((axes * skew).sum(2, keepdim=True) < 0, -1, 1)
        finite = self.group.members is not None
        return self.group.pose_of(skew if finite else axes * signs).mT

    @cached_property
    def _shape_irreps(self) -> Tensor:
        return per_row(self.blocks, shape_irreps, cost=8)

    def frames(self, seed: Seed) -> Frames:
        vectors, degenerate = random_network(self._shape_irreps, seed)
        return Frames(self.group.pose_of(vectors), degenerate)

    @cached_property
    def _directions(self) -> Tensor:
        generator = (self.seed / "landmarks").on(self.device)

        def describe(block: Block) -> Tensor:
            moment = second_moment(block.positions)
            longest, shortest = longest_axis(moment, generator), shortest_axis(moment, generator)
            axes = torch.stack([longest, torch.linalg.cross(longest, shortest), shortest], 1)
            along = block.positions @ axes.mT / block.radius[:, None, None]
            # Each axis points to the row's longer tail, if it has one.
            axes = axes * lopsidedness(along, block.mask).sum(1)[..., None].sign()
            first = block.leading[:, :1]
            apart = (block.positions - first).norm(dim=2)
            closest = apart.masked_fill(~block.mask | (block.place == 0), torch.inf).argmin(1)
            bond = take(block.positions, closest[:, None]) - first
            return torch.cat([block.leading.diff(dim=1), first, bond, axes], 1)

        found = torch.cat([per_row(self.blocks, describe, 3), self._shape_irreps[:, 1:, :3]], 1)
        return normalize(found, dim=2)

    def whole_rows(self, index: Tensor, elements: Tensor, seed: Seed) -> WholeRows:
        return whole_clouds(self.blocks, index, elements, self.view.stored_origin, seed)

    def landmarks(self, elements: Tensor) -> Tensor:
        turned = turn(self._directions, elements)
        plane = plane_normal(turned[:, :, :1], turned[:, :, 1:2])
        return harmonics(torch.cat([turned, plane], 2), range(1, 3)).flatten(2)

    @cached_property
    def _graphs(self) -> Tensor | None:
        return fingerprints.bond_graphs(self.blocks, self.bond_limit)

    def identities(self) -> Identities | None:
        return fingerprints.identities(self.blocks, self._graphs)

    def copy_descriptors(self, seed: Seed) -> list[CopyDescriptor]:
        # Under a mirror, half the copies would still meet by chance.
        scrambling = self.group if self.group.members is None else SO3
        found = fingerprints.copy_descriptors(self.stored_blocks, self._graphs, scrambling, seed)
        # Molecules that share a box have nothing in common.
        if self.blocks[0].cell is not None and self._graphs is None:
            found += fingerprints.cell_descriptors(self.blocks, scrambling, seed)
        return found

    def pose_free_descriptor(self, seed: Seed) -> CopyDescriptor:
        return fingerprints.pose_free_descriptor(self.stored_blocks, self._graphs)

    def patches(self, count: int, seed: Seed) -> Iterator[Patches]:
        step = per_row(self.blocks, lambda block: block.step).median()
        for scale, unit, blocks, owners in patch_blocks(self.blocks, count, self.bond_limit, seed):
            rows = CloudRows(blocks, self.group, seed / scale, self.bond_limit, View())
            radius = per_row(blocks, lambda block: block.radius).median()
            rows.blurred = self.blurred or bool(step > _BLURRING_STEP * radius)
            yield Patches(scale, unit, rows, owners)


ROWS = CloudRows
