"""Putting rows in poses for a model, and turning its outputs back."""

import numpy as np
import torch
from numpy.typing import NDArray

from ...groups.base import MatrixGroup
from ...kinds.model_inputs import ModelInputs, Row
from ...posing.random_pose import RandomPose
from ...results import TURNING_KINDS
from ...stats.seeds import Seed
from .outputs import Output, Values

Element = NDArray[np.float64]

# The mean over this many poses keeps only an eighth of the variance over poses.
DRAWS = 8


class Poser:
    """A small group is gone through whole, and of any other each row gets its own draws."""

    def __init__(self, inputs: ModelInputs, group: MatrixGroup, seed: Seed) -> None:
        self.inputs, self.group, self.seed = inputs, group, seed
        fields = {**inputs.fields, **{kind: kind for kind in TURNING_KINDS}}
        self.pose = RandomPose(group, seed=int(seed / "poses"), fields=fields, batched=False)
        self.rng = (seed / "nudges").numpy()
        whole = group.whole(torch.device("cpu"))
        self.others = None if whole is None else whole[1:].double().numpy()
        self.interpolates = inputs.exact_part(group.name) is not None

    @property
    def count(self) -> int:
        """Of the poses that a row is put in, beside the stored one."""
        return DRAWS if self.others is None else len(self.others)

    def elements(self) -> Element:
        if self.others is not None:
            return self.others
        return np.array([np.asarray(self.pose.draw()) for _ in range(DRAWS)])

    def posed(self, row: Row, element: Element | None) -> Row:
        """None is the stored pose."""
        if element is None:
            return row
        present = {name: value for name, value in row.items() if value is not None}
        return row | self.pose.apply(present, element)

    def nudged(self, row: Row, element: Element | None) -> Row:
        return self.inputs.nudged(self.posed(row, element), self.rng)

    def back(self, output: Output, values: Values, element: Element | None) -> Values:
        if element is None or output.kind not in TURNING_KINDS:
            return values
        return self.pose.apply({output.kind: values}, element.T)[output.kind]


class DetourPoser(Poser):
    """Reaches every pose, the stored one too, by way of a random other, and within a disc.

    So all poses are interpolated alike, and what interpolation does to a model becomes noise.
    """

    def posed(self, row: Row, element: Element | None) -> Row:
        detour = np.asarray(self.pose.draw())
        halfway = super().posed(self.inputs.inscribed(row), detour)
        return super().posed(halfway, detour.T if element is None else element @ detour.T)
