from functools import partial

import torch
from torch import nn
from torch.nn.functional import normalize

from symaudit.symmetry.groups.base import MatrixGroup
from symaudit.symmetry.kinds.rows import Frames, Patches, Rows
from symaudit.symmetry.learning.learner import Learner, Recipe, mlp
from symaudit.symmetry.stats.copies import CopyDescriptor
from symaudit.symmetry.stats.seeds import normal, uniform

REVERSE = MatrixGroup(name="reverse", dimension=1, members=torch.tensor([[[1.0]], [[-1.0]]]))
EPOCHS = {"quick": 8, "standard": 16, "thorough": 40}


def posed(values, elements):
    """(rows, steps) under (rows, poses, 1, 1): (rows, poses, steps)."""
    return torch.where(elements[..., 0] > 0, values[:, None], values.flip(1)[:, None])


class SignalScorer(nn.Module):
    def __init__(self, steps):
        super().__init__()
        self.layers = mlp(steps, 32, 1)

    def forward(self, values, elements):
        return self.layers(posed(values, elements))[..., 0]


class SignalRows(Rows):
    groups = (REVERSE,)

    def __init__(self, values, group):
        self.values, self.group, self.device = values, group, values.device

    @classmethod
    def prepare(cls, data, group, device, seed):
        values = torch.as_tensor(data.values, device=device)
        return cls((values - values.mean()) / (values.std() + 1e-9), group)

    def __len__(self):
        return len(self.values)

    def learner(self, effort):
        recipe = Recipe(epochs=EPOCHS[effort], batch=32, learning_rate=1e-2)
        return Learner((self.values,), partial(SignalScorer, self.values.shape[1]), recipe)

    def moments(self, index, elements):
        return [posed(self.values[index], elements)]

    def frames(self, seed):
        weights = normal(seed.on("cpu"), self.values.shape[1]).to(self.device)
        # Reversing a row changes the sign of this.
        pointer = (self.values - self.values.flip(1)) @ weights
        return Frames(self.group.pose_of(pointer[:, None, None]), pointer.abs() < 1e-3)

    def landmarks(self, elements):
        return posed(self.values - self.values.flip(1), elements)

    def copy_descriptors(self, seed):
        return [CopyDescriptor(normalize(self.values, dim=1), 0.01)]

    def patches(self, count, seed):
        owners = torch.arange(count, device=self.device) % len(self)
        for size in (4, 8):
            windows = self.values.unfold(1, size, 1)
            starts = uniform((seed / size).on(self.device), count) * windows.shape[1]
            rows = SignalRows(windows[owners, starts.long()], self.group)
            yield Patches(size, "steps", rows, owners)


ROWS = SignalRows
