"""The subgroups that a diagnosis tests on images."""

from collections.abc import Collection

import torch
from torch import Tensor

from ...groups.base import MatrixGroup
from ...groups.planar import C4, D4, FLIP, O2, SO2
from ...groups.subgroups import Subgroup, Words

_ROT90 = "image = image.rot90({turns}, (-2, -1))"
_FLIP = "image = image.flip({side}) if torch.rand(()) < 0.5 else image"
_QUARTER_TURN = _ROT90.format(turns="int(torch.randint(4, ()))")
_ANY_TURN = (
    "angle, (height, width) = 2 * torch.pi * torch.rand(()), image.shape[-2:]",
    "c, s, bands = angle.cos(), angle.sin(), image.reshape(1, -1, height, width).float()",
    "g = torch.tensor([[[c, -s * height / width, 0], [s * width / height, c, 0]]]).to(bands)",
    "grid = torch.nn.functional.affine_grid(g, bands.shape, align_corners=False)",
    "bands = torch.nn.functional.grid_sample(bands, grid, align_corners=False)",
    "image = bands.view(image.shape).to(image.dtype)",
)
_WORDS = {
    "o2": Words(
        "symmetric under turns by any angle and flips",
        "turns by any angle and flips",
        (*_ANY_TURN, _FLIP.format(side=-1)),
    ),
    "so2": Words("symmetric under turns by any angle", "turns by any angle", _ANY_TURN),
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
# A subgroup is all that holds once these are broken.
_ONLY_WITHOUT = {
    "d4": {"so2"},
    "c4": {"so2", "flip", "flip-vertical"},
    "flip": {"c2", "flip-vertical"},
    "flip-vertical": {"c2", "flip"},
}


class ImageSubgroup(Subgroup):
    def function(self, lines: list[str], stored_origin: bool) -> list[str]:
        return ["def augment(image):  # (..., height, width)", *lines, "return image"]

    def state(self, broken: Collection[str]) -> str:
        if self.name not in _ONLY_WITHOUT or not _ONLY_WITHOUT[self.name] <= set(broken):
            return self.words.state
        return f"{self.words.state} only" + ", not any angle" * ("so2" in _ONLY_WITHOUT[self.name])

    def holds(self, matrices: Tensor) -> Tensor:
        return super().holds(matrices) | (self.group is O2)


def _planar(name: str, second: list[list[float]]) -> MatrixGroup:
    members = torch.stack([torch.eye(2), torch.tensor(second)])
    return MatrixGroup(name=name, dimension=2, members=members)


# The costly ones come last, and are tested only if nothing within them is broken.
OF_IMAGES = tuple(
    ImageSubgroup(group.name, group, _WORDS[group.name])
    for group in (
        C4,
        _planar("c2", [[-1.0, 0.0], [0.0, -1.0]]),
        FLIP,
        _planar("flip-vertical", [[1.0, 0.0], [0.0, -1.0]]),
        D4,
        SO2,
        O2,
    )
)
