"""A label as a network's goal: its scale, its loss and its score."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import cross_entropy

from ..learning.targets import turned


@dataclass(frozen=True)
class Goal:
    """values: (n, components), one line per row or atom; one-hot for classes, else standardized.

    weights: (n,) in the loss; 0 where the label is missing. scale: (components,) to stored units.
    """

    kind: str
    values: Tensor
    weights: Tensor
    scale: Tensor

    @classmethod
    def of(
        cls, kind: str, values: NDArray[np.float64], train: NDArray[np.bool_], device: torch.device
    ) -> "Goal":
        """A missing value is NaN. Only the lines `train` decide the scale and the class weights."""
        known = np.asarray(np.isfinite(values).all(1))
        seen, weights = values[known & train], known.astype(float)
        centre, scale = np.zeros(values.shape[1]), np.ones(values.shape[1])
        if kind == "class":
            weights = np.nan_to_num(values) @ (len(seen) / seen.sum(0).clip(1) / seen.shape[1])
        else:
            # A label that turns may only be shifted and scaled in ways that no pose changes.
            if kind == "scalar":
                centre = np.median(seen, 0)
            elif kind == "tensor":
                centre = np.median(seen[:, ::4].mean(1)) * np.eye(3).flatten()
            spread = np.abs(seen - centre).mean(0 if kind == "scalar" else None)
            scale = np.where(spread > 0, spread, scale)
        standard = np.where(known[:, None], (values - centre) / scale, 0)
        on_device = partial(torch.as_tensor, device=device, dtype=torch.float32)
        return cls(kind, on_device(standard), on_device(weights), on_device(scale))

    def loss(self, outputs: Tensor, lines: Tensor, elements: Tensor) -> Tensor:
        truth = turned(self.kind, self.values[lines], elements)
        if self.kind == "class":
            each = cross_entropy(outputs, truth, reduction="none")
        else:
            each = (outputs - truth).abs().mean(1)
        return (each * self.weights[lines]).mean()

    def guesses(self, outputs: Tensor, elements: Tensor) -> Tensor:
        """The outputs turned back to the stored pose, where those of all poses can be compared."""
        if self.kind == "class":
            return outputs.softmax(1)
        return turned(self.kind, outputs, elements.mT)

    def scores(self, guesses: Tensor, lines: Tensor, owners: Tensor) -> Tensor:
        """One value per row, whose mean is the balanced accuracy or the mean absolute error.

        guesses: (poses, lines, components). owners: (lines,) numbers each line's row from 0.
        """
        truth = self.values[lines].double()
        if self.kind == "class":
            return _balanced((guesses.argmax(2) == truth.argmax(1)).double().mean(0), truth)
        errors = ((guesses - truth).abs() * self.scale).mean((0, 2))
        known = self.weights[lines].double()
        return owners.bincount(errors * known) / owners.bincount(known)


def _balanced(hits: Tensor, members: Tensor) -> Tensor:
    """Each row's pull on the mean recall, so that the values' spread gives its sampling error."""
    members = members[:, members.any(0)]
    counts = members.sum(0)
    recalls = hits @ members / counts
    weights = members @ (len(hits) / counts / len(counts))
    return recalls.mean() + weights * (hits - members @ recalls)
