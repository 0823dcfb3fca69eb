"""A plain and an equivariant network on sites. They share their inputs and their trunk.

Both take `features` (sites, 9, channels), each site's `species` and row (`owners`), and each
row's number of atoms over the mean (`bulk`).
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import layer_norm, silu

from ....groups.base import MatrixGroup
from ....learning.learner import mlp
from ....learning.targets import turned
from ....stats.seeds import Seed
from ..elements import COVALENT_RADII
from ..geometry.harmonics import harmonics
from .irreps import COMPONENTS, DEGREES, coupling, matrix_basis, wigner

_INVARIANT_KINDS = ("class", "scalar")
# An untrained network then guesses about zero, the centre of a standardized label.
_OUTPUT_GAIN, _SUM_GAIN = 0.2, 4


class Trunk(nn.Module):
    """Numbers per site in; `outputs` numbers per row, or per site in the light of its row, out."""

    def __init__(self, inputs: int, width: int, outputs: int, *, per_site: bool) -> None:
        super().__init__()
        self.elements = nn.Embedding(len(COVALENT_RADII), width)
        self.first = nn.Linear(inputs, width)
        self.deeper = mlp(width, width, width)
        self.context = mlp(3 * width, 2 * width, width)
        self.own = nn.Linear(width, width) if per_site else None
        self.last = nn.Linear(width, outputs)
        self.additive = None if per_site else nn.Linear(width, outputs, bias=False)

    def forward(self, numbers: Tensor, species: Tensor, owners: Tensor, bulk: Tensor) -> Tensor:
        width = self.first.out_features
        sites = silu(self.first(numbers) + width**0.5 * self.elements(species))
        sites = sites + self.deeper(layer_norm(sites, (width,)))
        mean, where = _row_means(sites, owners, len(bulk)), owners[:, None].expand_as(sites)
        peak = torch.zeros_like(mean).scatter_reduce(0, where, sites, "amax", include_self=False)
        total = mean * bulk[:, None]
        row = self.context(torch.cat([mean, total, peak / 2], 1))
        if self.own is not None:
            return _OUTPUT_GAIN * self.last(silu(self.own(sites) + row.index_select(0, owners)))
        assert self.additive is not None
        return _OUTPUT_GAIN * self.last(silu(row)) + self.additive(total)


def _row_means(values: Tensor, owners: Tensor, rows: int) -> Tensor:
    counts = owners.new_zeros(rows).index_add_(0, owners, torch.ones_like(owners))
    sums = values.new_zeros(rows, values.shape[1]).index_add(0, owners, values)
    return sums / counts[:, None]


def _summed(kind: str, shares: Tensor, owners: Tensor, bulk: Tensor) -> Tensor:
    """A label that turns is the sum of its sites' shares, unless each site has its own."""
    if kind == "atom-vector":
        return shares
    return _SUM_GAIN * _row_means(shares, owners, len(bulk)) * bulk[:, None]


class PlainNetwork(nn.Module):
    """Reads every component as an unrelated number, as a network on raw coordinates does."""

    def __init__(self, channels: int, width: int, kind: str, outputs: int) -> None:
        super().__init__()
        self.kind, self.turns = kind, kind not in _INVARIANT_KINDS
        self.trunk = Trunk(COMPONENTS * channels, width, outputs, per_site=self.turns)

    def forward(self, features: Tensor, species: Tensor, owners: Tensor, bulk: Tensor) -> Tensor:
        # Without the factor, the eight components that turn would drown the one that does not.
        numbers = torch.cat([2 * features[:, 0], 0.5 * features[:, 1:].flatten(1)], 1)
        outputs = self.trunk(numbers, species, owners, bulk)
        return _summed(self.kind, outputs, owners, bulk) if self.turns else outputs


class EquivariantNetwork(nn.Module):
    """Equivariant to `group`, and to nothing more.

    Tensor products make it equivariant to rotations. Fixed axes among its inputs narrow that to
    the rotations about them, and a mean over the `cosets` adds what the group has besides.
    """

    axes: Tensor
    cosets: Tensor
    paths: Tensor
    basis: Tensor

    def __init__(
        self, group: MatrixGroup, channels: int, width: int, kind: str, outputs: int
    ) -> None:
        super().__init__()
        self.kind, self.turns = kind, kind not in _INVARIANT_KINDS
        axes, cosets = _axes_and_cosets(group)
        self.register_buffer("axes", 2 * harmonics(axes, DEGREES).T[:, None])
        self.register_buffer("cosets", cosets)
        self.register_buffer("paths", _paths())
        self.register_buffer("basis", matrix_basis() if kind == "tensor" else torch.eye(9)[:, 1:4])
        channels, self.mixed = channels + len(axes), width // 4
        self.vectors = nn.Linear(channels, 3 * self.mixed, bias=False)
        self.quadrupoles = nn.Linear(channels, 3 * self.mixed, bias=False)
        gates = 1 + 2 * (channels + self.mixed)
        inputs = channels + 8 * self.mixed
        self.trunk = Trunk(inputs, width, gates if self.turns else outputs, per_site=self.turns)

    def forward(self, features: Tensor, *layout: Tensor) -> Tensor:
        views = [self._rotating(features, *layout)]
        for element, matrix in zip(self.cosets, wigner(self.cosets), strict=True):
            outputs = self._rotating(matrix @ features, *layout)
            views.append(turned(self.kind, outputs, element.T.expand(len(outputs), 3, 3)))
        return torch.stack(views).mean(0)

    def _rotating(self, features: Tensor, species: Tensor, owners: Tensor, bulk: Tensor) -> Tensor:
        parts = torch.cat([features.transpose(0, 1), self.axes.expand(-1, len(features), -1)], 2)
        scalars, vectors, quadrupoles = parts[0], parts[1:4], parts[4:]
        mixed = torch.cat([self.vectors(vectors), self.quadrupoles(quadrupoles)])
        first, second, third = mixed.chunk(3, 2)
        pairs = (first[:, None] * second[:3]).flatten(0, 1)
        product = (self.paths @ pairs.flatten(1)).view_as(first)
        dots = torch.cat([mixed.square(), third * product], 2)
        invariants = torch.cat([part.mean(0) for part in dots.split([3, 5])], 1)
        squashed = invariants * (1 + invariants.square()) ** -0.25
        outputs = self.trunk(torch.cat([2 * scalars, squashed], 1), species, owners, bulk)
        if not self.turns:
            return outputs
        carriers = torch.cat([parts[1:], product], 2).split([3, 5])
        gates = outputs[:, 1:].chunk(2, 1)
        gated = [
            (c * gate).sum(2) / c.shape[2] ** 0.5 for c, gate in zip(carriers, gates, strict=True)
        ]
        shares = torch.cat([outputs[:, :1].T, *gated]).T @ self.basis
        return _summed(self.kind, shares, owners, bulk)


def _paths() -> Tensor:
    """(8, 8 * 3): the tensor product of degrees 1 and 2 with degree 1, into degrees 1 and 2."""
    lines = [torch.cat([coupling(1, 1, result), coupling(2, 1, result)], 1) for result in (1, 2)]
    return torch.cat(lines).flatten(1) / 2


def _axes_and_cosets(group: MatrixGroup) -> tuple[Tensor, Tensor]:
    """The axes that the group's continuous rotations fix, and one element of each other coset."""
    if group.members is not None:
        return torch.eye(3), group.members[1:].float()
    drawn = group.draw(64, Seed("axes").on("cpu"))
    proper = torch.linalg.det(drawn) > 0
    _, moved, axes = torch.linalg.svd((drawn[proper] - torch.eye(3)).flatten(0, 1))
    return axes[moved < 1e-3], drawn[~proper][:1]
