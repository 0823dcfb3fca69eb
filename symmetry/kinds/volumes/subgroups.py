"""The subgroups that a diagnosis tests on volumes."""

import torch

from ...groups.cubic import CUBE, CUBE_MIRROR
from ...groups.spatial import AXES
from ...groups.subgroups import Subgroup, Words, about

_PLANES = {"x": (-2, -1), "y": (-1, -3), "z": (-3, -2)}
_DIMENSIONS = {"x": -3, "y": -2, "z": -1}
_LINES = {
    "c4": "volume = volume.rot90(int(torch.randint(4, ())), {plane})",
    "c2": "volume = volume.flip({plane}) if torch.rand(()) < 0.5 else volume",
    "mirror": "volume = volume.flip({dimension}) if torch.rand(()) < 0.5 else volume",
}


def _line(family: str, axis: str) -> str:
    return _LINES[family].format(plane=_PLANES[axis], dimension=_DIMENSIONS[axis])


class VolumeSubgroup(Subgroup):
    def function(self, lines: list[str], stored_origin: bool) -> list[str]:
        head = "def augment(volume):  # (..., x, y, z); stack a scan and its mask to move both"
        return [head, *lines, "return volume"]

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
    words = found.words._replace(lines=(_line(family, axis),))
    return VolumeSubgroup(family, found.group, words, found.axis)


# Each of the 24 turns is one product of these three.
_ANY_TURN = (
    _line("c4", "z"),
    _line("c2", "x"),
    "for _ in range(torch.randint(3, ())):",
    "    volume = volume.movedim(-1, -3)",
)
_TURNS = Words("symmetric under quarter turns about any axis", "quarter turns", _ANY_TURN)
_TURNS_AND_FLIPS = Words(
    "symmetric under quarter turns and flips",
    "quarter turns and flips",
    (*_ANY_TURN, _line("mirror", "x")),
)
# The smallest first: a group around a broken one needs no test.
OF_VOLUMES = (
    *(_about(family, axis) for family in ("mirror", "c2", "c4") for axis in AXES),
    VolumeSubgroup(CUBE.name, CUBE, _TURNS),
    VolumeSubgroup(CUBE_MIRROR.name, CUBE_MIRROR, _TURNS_AND_FLIPS),
)
