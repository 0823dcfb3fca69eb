"""The axes that a diagnosis tries: x, y and z, and the one that changes the data least."""

from collections.abc import Iterable
from itertools import compress

import torch
from torch import Tensor
from torch.nn.functional import normalize

from ...groups.spatial import AXES, reflections, rotations
from ...groups.subgroups import ROTATIONS, ROTATIONS_AND_MIRRORS, Subgroup, about
from ...stats.seeds import Seed, normal
from ..rows import SubgroupSearch
from .geometry.harmonics import DEGREES, by_degree, turned_moments

# o3 and so3, four families about each coordinate axis, and two about a found axis.
SUBGROUP_COUNT = 2 + 4 * len(AXES) + 2
# Small enough that no harmonic in use comes back to itself.
_SPIN_ANGLE = 0.5
_FIRST_GUESSES, _GUESSES, _ROUNDS = 600, 48, 12
_FIRST_STEP, _SHRINK = 0.1, 0.55


def search_coordinate_axes(search: SubgroupSearch) -> list[str]:
    """Test these subgroups. Returns the families for which another axis is worth finding."""

    def family(name: str, axes: Iterable[str]) -> list[Subgroup]:
        return [about(name, AXES[axis], axis) for axis in axes]

    _, rotates, *spins = search.hold(ROTATIONS_AND_MIRRORS, ROTATIONS, *family("so2", AXES))
    # Where free spins are ruled out, half turns may be left, and then quarter turns.
    fixed = [axis for axis, holds in zip(AXES, spins, strict=True) if not holds]
    held = search.hold(*family("c2", fixed), *family("mirror", AXES))
    search.hold(*family("c4", compress(fixed, held)))
    standing = {"so2": any(spins), "mirror": any(held[len(fixed) :])}
    return [name for name, stands in standing.items() if not (stands or rotates)]


def find_axis(irreps: Tensor, family: str, seed: Seed) -> Tensor:
    """The best unit axis for the family so2 or mirror, from (rows, channels, harmonics) moments."""
    mean, generator = _whitened_mean(irreps.cpu())[None], seed.on("cpu")
    guesses = normalize(normal(generator, _FIRST_GUESSES, 3), dim=1)
    if family == "mirror":
        # Flat rows leave a dip too narrow for random guesses, at the best axis of a spin.
        guesses[0] = find_axis(irreps, "so2", seed)

    def best(axes: Tensor) -> Tensor:
        angles = torch.full((len(axes),), _SPIN_ANGLE)
        moves = rotations(axes, angles) if family == "so2" else reflections(axes)
        moved = torch.cat(turned_moments(mean, torch.cat([torch.eye(3)[None], moves])[None]), 2)[0]
        return axes[(moved[1:] - moved[0]).square().sum(1).argmin()]

    axis = best(guesses)
    for number in range(_ROUNDS):
        nearby = axis + _FIRST_STEP * _SHRINK**number * normal(generator, _GUESSES, 3)
        axis = best(normalize(torch.cat([axis[None], nearby]), dim=1))
    return axis * axis[axis.abs().argmax()].sign()


def _whitened_mean(irreps: Tensor) -> Tensor:
    """The mean over rows, with each degree's channels mixed so that their noise is equal."""
    means = []
    for part in by_degree(irreps.double(), DEGREES):
        centred = part - part.mean(0)
        noise = torch.einsum("rcm,rdm->cd", centred, centred) / centred[:, 0].numel()
        factor = torch.linalg.cholesky(noise + 1e-5 * torch.eye(len(noise)))
        means.append(torch.linalg.solve_triangular(factor, part.mean(0), upper=False))
    return torch.cat(means, 1).float()
