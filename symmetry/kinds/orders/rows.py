"""Lists of atoms as the tests see them."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any, Self

import torch
from torch import Tensor
from torch.nn.functional import normalize, pad

from ...errors import InputError
from ...groups.base import Group
from ...groups.permutation import Permutations
from ...learning.learner import Learner, standardized
from ...options import Options
from ...sample import Label
from ...stats.copies import CopyDescriptor, Identities
from ...stats.ids import Ids
from ...stats.seeds import Seed, normal, uniform
from ..clouds.data import Clouds, check_coordinates
from ..clouds.elements import SYMBOLS
from ..clouds.geometry import fingerprints
from ..clouds.geometry.blocks import Block, make_blocks, per_row, take
from ..clouds.geometry.neighbours import bond_limit, fractional, nearest, search_cost
from ..clouds.sketches import sketch
from ..rows import Frames, Patches, Rows
from . import ORDERS
from .profiles import order_profiles
from .scorer import EFFORTS, Atoms, OrderScorer, reordered

MAX_ATOMS = 64
_RUN_LENGTHS = (2, 4, 8)
_MAX_RUNS_PER_ROW = 4
# More would leave a CPU's cache.
_ATOMS_AT_ONCE = {"cpu": 2**16, "cuda": 2**24}


def _describe(block: Block, length: int, generator: torch.Generator) -> Tensor:
    """(rows, length, fields) in stored order. A longer row keeps a random choice of its atoms."""
    kept = (uniform(generator, *block.mask.shape) + block.mask).topk(
        min(length, block.mask.shape[1])
    )
    places = block.place.gather(1, kept.indices).masked_fill(kept.values < 1, 2**30)
    atoms = kept.indices.gather(1, places.argsort(1))
    positions = take(block.positions, atoms)
    coordinates = 0.2 * positions / block.radius[:, None, None]
    if block.cell is not None and block.pbc is not None:
        along = fractional(block, positions + block.centroid[:, None])
        coordinates = along.where(block.pbc.all(1)[:, None, None], coordinates)
    distances = nearest(block, atoms, 4).distances
    site = torch.stack([distances[..., 0], distances.mean(2)], 2).add(1e-6).log()
    species = block.mask.long() if block.species is None else block.species
    flags = torch.stack([take(block.mask, atoms), take(species, atoms)], 2)
    fields = torch.cat([flags, coordinates, positions, site], 2) * flags[..., :1]
    return pad(fields, (0, 0, 0, length - fields.shape[1]))


class OrderRows(Rows):
    groups = (Permutations(),)
    group: Permutations

    def __init__(self, atoms: Atoms, clouds: Clouds | None = None) -> None:
        self.atoms, self.clouds, self.device = atoms, clouds, atoms.mask.device
        self.group = Permutations(atoms.mask.shape[1])
        self.sizes = atoms.mask.sum(1)
        self.same_bonds: Identities | None = None
        self.pose_free: CopyDescriptor | None = None

    @classmethod
    def prepare(cls, clouds: Clouds, group: Group, device: torch.device, seed: Seed) -> Self:
        generator = seed.on(device)
        blocks = make_blocks(clouds, generator)
        typical = int(torch.as_tensor(clouds.sizes).kthvalue(math.ceil(0.98 * len(clouds))).values)
        length = min(MAX_ATOMS, max(2, typical))
        cost = search_cost(blocks[0], length) // blocks[0].mask.shape[1]
        fields = per_row(blocks, lambda block: _describe(block, length, generator), cost)
        mask, positions = fields[..., 0] > 0, fields[..., 5:8]
        spacing = fields[..., 8][mask].median().exp()
        site = standardized(fields[..., 8:], mask)
        rows = cls(
            Atoms(mask, fields[..., 1].long(), fields[..., 2:5], positions / spacing, site), clouds
        )
        graphs = None
        if clouds.species is not None:
            graphs = fingerprints.bond_graphs(blocks, bond_limit(blocks))
        rows.same_bonds = fingerprints.identities(blocks, graphs)
        rows.pose_free = fingerprints.pose_free_descriptor(blocks, graphs)
        return rows

    @classmethod
    def check(cls, data: Clouds, group: Group, options: Options) -> None:
        check_coordinates(data)
        if data.sizes.max() < 2:
            raise InputError(
                "Every row is a single atom or point, which has no order to test; "
                "give rows of two or more."
            )
        if options.scorer in ORDERS.scorers and data.kind == "point-cloud":
            raise InputError(ORDERS.scorers[options.scorer])

    def __len__(self) -> int:
        return len(self.sizes)

    @property
    def ceiling(self) -> float:
        return float(1 - 0.5 * (-torch.lgamma(self.sizes.double() + 1)).exp().mean())

    def learner(self, effort: str) -> Learner:
        width, recipe = EFFORTS[effort]
        return Learner(self.atoms, partial(OrderScorer, width), recipe)

    def global_learner(self, options: Options) -> Learner:
        if options.scorer == "distilbert":
            raise InputError(
                "The distilbert scorer needs a download; use it through `symaudit run`."
            )
        return super().global_learner(options)

    def pose_figures(
        self, data: Clouds, units: Ids, options: Options, seed: Seed
    ) -> dict[str, Any]:
        return {"profiles": order_profiles(data, seed)}

    def example(self, data: Clouds, row: int, seed: Seed) -> dict[str, Any]:
        return {"sketch": sketch(data, row, seed)}

    def cannot_predict(self, label: Label) -> str | None:
        reason = "a per-atom label moves with its atom, so the order cannot predict it"
        return reason if label.kind == "atom-vector" else None

    def _summaries(self, atoms: Atoms, elements: Tensor) -> list[Tensor]:
        pieces = zip(
            *(part.split(self._at_once(elements)) for part in (*atoms, elements)), strict=True
        )
        found = [self._summarized(Atoms(*piece[:-1]), piece[-1]) for piece in pieces]
        return [torch.cat(table) for table in zip(*found, strict=True)]

    def _at_once(self, elements: Tensor) -> int:
        return max(1, _ATOMS_AT_ONCE[self.device.type] // elements[0].numel())

    def _summarized(self, atoms: Atoms, elements: Tensor) -> list[Tensor]:
        """How neighbours in the list differ, and how each quantity drifts along the list."""
        seen = reordered(atoms, elements)
        pairs = seen.mask[..., 1:, None]
        values = torch.cat(
            [(seen.species[..., None] + 1).log(), 3 * seen.coordinates, 0.3 * seen.site], 3
        )
        steps = values.diff(dim=2)
        same = (seen.species.diff(dim=2) == 0)[..., None]
        apart = seen.positions.diff(dim=2).norm(dim=3, keepdim=True).log1p()
        adjacent = (torch.cat([same, apart, steps.abs().tanh()], 3) * pairs).sum(2)
        sizes = seen.mask.sum(2, keepdim=True)
        along = (torch.arange(elements.shape[2], device=self.device) + 0.5) / sizes - 0.5
        drift = (values * (along * seen.mask)[..., None]).sum(2)
        return [adjacent / sizes.sqrt(), drift / sizes.sqrt()]

    def moments(self, index: Tensor, elements: Tensor) -> list[Tensor]:
        return self._summaries(Atoms(*(part[index] for part in self.atoms)), elements)

    def landmarks(self, elements: Tensor) -> Tensor:
        features = torch.cat(self._summaries(self.atoms, elements), 2)
        # Less what any order would give, which tells of the row and not of its order.
        chance = self.group.orbits(len(self), 4, Seed("chance").on(self.device))[:, 1:]
        baseline = torch.cat(self._summaries(self.atoms, chance), 2).mean(1, keepdim=True)
        first = elements.masked_fill(~self.atoms.mask[:, None], 2**30).argmin(2)
        ends = [take(self.atoms.site, first) - self.atoms.site.mean(1, keepdim=True)]
        return torch.cat([features - baseline, *ends], 2).tanh()

    def frames(self, seed: Seed) -> Frames:
        """The order that sorts the atoms by a random function of each."""
        generator = seed.on("cpu")
        by_species = normal(generator, len(SYMBOLS)).to(self.device)[self.atoms.species]
        by_place = self.atoms.coordinates @ normal(generator, 3).to(self.device)
        scores = (by_species + 0.3 * by_place).masked_fill(~self.atoms.mask, torch.inf)
        return Frames(scores.argsort(dim=1, stable=True), self.sizes < 2)

    def frame_features(self, frames: Tensor, elements: Tensor, seed: Seed) -> Tensor:
        mask = self.atoms.mask[:, None]
        keys = self.group.compose(elements, frames[:, None]).masked_fill(~mask, 2**30)
        slots, sizes = self.group.identity(self.device), self.sizes[:, None, None]
        places = torch.empty_like(keys).scatter_(2, keys.argsort(2), slots.expand_as(keys))
        angles = torch.pi * (slots[:, None] + 0.5) / sizes
        waves = (angles * torch.arange(1, 5, device=self.device)).cos() * mask.mT
        # Padding comes last in every order, so its waves are zero in all.
        overlaps = (take(waves, places).mT.flatten(1, 2) @ waves).view(*keys.shape[:2], -1) / sizes
        steps = places.diff(dim=2) * mask[..., 1:]
        runs = [(steps == step).sum(2, keepdim=True) / sizes for step in (1, -1)]
        return torch.cat([overlaps, *runs], 2)

    def identities(self) -> Identities | None:
        return self.same_bonds

    def copy_descriptors(self, seed: Seed) -> list[CopyDescriptor]:
        seen = reordered(self.atoms, self.group.orbits(len(self), 1, seed.on(self.device)))
        gaps = seen.positions.diff(dim=2).norm(dim=3).add(0.1).log()
        profile = torch.stack([gaps, (seen.species.diff(dim=2) / 4).tanh()], 3)
        pairs = seen.mask[..., 1:, None]
        mean = (profile * pairs).sum(2, keepdim=True) / pairs.sum(2, keepdim=True).clamp(min=1)
        stored, scrambled = normalize(((profile - mean) * pairs).flatten(2), dim=2).unbind(1)
        formula = fingerprints.sum_hash(self.atoms.species, self.atoms.mask)
        family = formula if self.same_bonds is None else self.same_bonds.codes
        return [CopyDescriptor(stored, 0.3, scrambled, family)]

    def pose_free_descriptor(self, seed: Seed) -> CopyDescriptor | None:
        return self.pose_free

    def patches(self, count: int, seed: Seed) -> Iterator[Patches]:
        for length in _RUN_LENGTHS:
            long_enough = (self.sizes >= length).nonzero()[:, 0]
            if 4 * len(long_enough) < len(self):
                return
            owners = long_enough.repeat_interleave(
                min(_MAX_RUNS_PER_ROW, math.ceil(count / len(long_enough)))
            )
            shares = uniform((seed / length).on(self.device), len(owners))
            starts = (shares * (self.sizes[owners] - length + 1)).long()
            run = starts[:, None] + torch.arange(length, device=self.device)
            atoms = Atoms(*(part[owners[:, None], run] for part in self.atoms))
            yield Patches(length, "atoms", OrderRows(atoms), owners)


ROWS = OrderRows
