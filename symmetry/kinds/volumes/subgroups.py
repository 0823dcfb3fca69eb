"""The subgroups that a diagnosis tests on volumes."""

import torch

from ...groups.cubic import CUBE, CUBE_MIRROR
from ...groups.spatial import AXES
from ...groups.subgroups import Subgroup, Words, about


class VolumeSubgroup(Subgroup):
    def within(self, first: Subgroup, second: Subgroup | None = None) -> bool:
        """Quarter turns about two axes make up all 24, but only in products of several."""
        reached = torch.zeros(len(_ALL), dtype=torch.bool)
        for subgroup in (first, second or first):
            reached |= subgroup.holds(_ALL)
        while not (closed := _products(reached)).equal(reached):
            reached = closed
        return bool(reached[self.holds(_ALL)].all())


assert CUBE_MIRROR.members is not None
_ALL = CUBE_MIRROR.members
_PRODUCTS = torch.einsum("gij,hjk,nik->ghn", _ALL, _ALL, _ALL).argmax(2)


def _products(members: torch.Tensor) -> torch.Tensor:
    return _PRODUCTS[members][:, members].flatten().bincount(minlength=len(_ALL)) > 0


def _about(family: str, axis: str) -> VolumeSubgroup:
    found = about(family, AXES[axis], axis)
    return VolumeSubgroup(family, found.group, found.words, found.axis)


_TURNS = Words("symmetric under quarter turns about any axis", "quarter turns")
_TURNS_AND_FLIPS = Words("symmetric under quarter turns and flips", "quarter turns and flips")
# The smallest first: a group around a broken one needs no test.
OF_VOLUMES = (
    *(_about(family, axis) for family in ("mirror", "c2", "c4") for axis in AXES),
    VolumeSubgroup(CUBE.name, CUBE, _TURNS),
    VolumeSubgroup(CUBE_MIRROR.name, CUBE_MIRROR, _TURNS_AND_FLIPS),
)
