"""AdamW on one flat tensor.

`torch.optim` imports the compiler stack on first use, which takes longer than a quick audit, and
its bookkeeping is a large share of a step on networks this small.
"""

import torch
from torch import Tensor, nn

_MOMENTUM, _SQUARE_MOMENTUM = 0.9, 0.98
_WARM_UP = 0.08


class FlatAdam:
    """Holds a module's trainable weights. The schedule lives on the device: a step never syncs."""

    def __init__(self, module: nn.Module, steps: int, rate: float, weight_decay: float) -> None:
        trained = [weight for weight in module.parameters() if weight.requires_grad]
        self.trained = trained
        self.weights = torch.cat([weight.detach().flatten() for weight in trained])
        views = self.weights.split([weight.numel() for weight in trained])
        for weight, view in zip(trained, views, strict=True):
            weight.data = view.view_as(weight)
        self.mean, self.square = torch.zeros_like(self.weights), torch.zeros_like(self.weights)
        self.weight_decay = weight_decay
        done = torch.arange(1, steps + 1, device=self.weights.device)
        rates = rate * torch.minimum(done / (_WARM_UP * steps), (1.01 - done / steps))
        unbias = (1 - _SQUARE_MOMENTUM**done).sqrt() / (1 - _MOMENTUM**done)
        self.schedule = torch.stack([rates, rates * unbias], 1)
        self.done = torch.zeros(1, dtype=torch.long, device=self.weights.device)

    def step(self, loss: Tensor) -> None:
        gradients = torch.autograd.grad(loss, self.trained)
        rate, unbiased_rate = self.schedule.index_select(0, self.done)[0]
        self.weights.mul_(1 - rate * self.weight_decay)
        self.descend(gradients, unbiased_rate)
        self.done.add_(1)

    def descend(self, gradients: tuple[Tensor, ...], rate: Tensor) -> None:
        self.remember(torch.cat([part.flatten() for part in gradients]))
        self.weights.addcdiv_(self.mean * -rate, self.square.sqrt().add_(1e-8))

    def remember(self, gradient: Tensor) -> None:
        """It overwrites the gradient."""
        self.mean.lerp_(gradient, 1 - _MOMENTUM)
        self.square.lerp_(gradient.square_(), 1 - _SQUARE_MOMENTUM)

    def skip(self, steps: int) -> None:
        self.done.add_(steps)

    def adapt(self) -> None:
        """Upkeep that is done now and then between steps, and may wait for the device."""
