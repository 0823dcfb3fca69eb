"""The subgroups that a diagnosis tests on images."""

import torch

from ...groups.base import MatrixGroup
from ...groups.planar import C4, D4, FLIP
from ...groups.subgroups import Subgroup, Words

_ROT90 = "image = image.rot90({turns}, (-2, -1))"
_FLIP = "image = image.flip({side}) if torch.rand(()) < 0.5 else image"
_QUARTER_TURN = _ROT90.format(turns="int(torch.randint(4, ()))")
_WORDS = {
    "d4": Words(
        "symmetric under quarter turns and flips",
        "quarter turns and flips",
        (_QUARTER_TURN, _FLIP.format(side=-1)),
    ),
    "c4": Words("symmetric under quarter turns", "quarter turns", (_QUARTER_TURN,)),
    "c2": Words(
        "symmetric under half turns",
        "half turns",
        (_ROT90.format(turns="2 * int(torch.randint(2, ()))"),),
    ),
    "flip": Words("left-right symmetric", "left-right flips", (_FLIP.format(side=-1),)),
    "flip-vertical": Words("up-down symmetric", "up-down flips", (_FLIP.format(side=-2),)),
}


class ImageSubgroup(Subgroup):
    def function(self, lines: list[str], stored_origin: bool) -> list[str]:
        return ["def augment(image):  # (..., height, width)", *lines, "return image"]


def _planar(name: str, second: list[list[float]]) -> MatrixGroup:
    members = torch.stack([torch.eye(2), torch.tensor(second)])
    return MatrixGroup(name=name, dimension=2, members=members)


OF_IMAGES = tuple(
    ImageSubgroup(group.name, group, _WORDS[group.name])
    for group in (
        D4,
        C4,
        _planar("c2", [[-1.0, 0.0], [0.0, -1.0]]),
        FLIP,
        _planar("flip-vertical", [[1.0, 0.0], [0.0, -1.0]]),
    )
)
