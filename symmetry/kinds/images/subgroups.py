"""The subgroups that a diagnosis tests on images."""

from collections.abc import Collection

import torch
from torch import Tensor

from ...groups.base import MatrixGroup
from ...groups.planar import C4, D4, FLIP, O2, SO2
from ...groups.subgroups import Subgroup, Words

_WORDS = {
    "o2": Words("symmetric under turns by any angle and flips", "turns by any angle and flips"),
    "so2": Words("symmetric under turns by any angle", "turns by any angle"),
    "d4": Words("symmetric under quarter turns and flips", "quarter turns and flips"),
    "c4": Words("symmetric under quarter turns", "quarter turns"),
    "c2": Words("symmetric under half turns", "half turns"),
    "flip": Words("left-right symmetric", "left-right flips"),
    "flip-vertical": Words("up-down symmetric", "up-down flips"),
}
# A subgroup is all that holds once these are broken.
_ONLY_WITHOUT = {
    "d4": {"so2"},
    "c4": {"so2", "flip", "flip-vertical"},
    "flip": {"c2", "flip-vertical"},
    "flip-vertical": {"c2", "flip"},
}


class ImageSubgroup(Subgroup):
    def state(self, broken: Collection[str]) -> str:
        if self.name not in _ONLY_WITHOUT or not _ONLY_WITHOUT[self.name] <= set(broken):
            return self.words.state
        return f"{self.words.state} only" + ", not any angle" * ("so2" in _ONLY_WITHOUT[self.name])

    def holds(self, matrices: Tensor) -> Tensor:
        return super().holds(matrices) | (self.group is O2)


def _planar(name: str, second: list[list[float]]) -> MatrixGroup:
    members = torch.stack([torch.eye(2), torch.tensor(second)])
    return MatrixGroup(name=name, dimension=2, members=members)


# The costly ones come after these, and are tested only if nothing within them is broken.
ALWAYS_TESTED = 4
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
