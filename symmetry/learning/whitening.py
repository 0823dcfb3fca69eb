"""Adam along the principal axes of each linear layer's inputs.

The inputs of our scorers are strongly correlated, and plain Adam spends most of its steps on that.
This is the input side of SOAP (Vyas et al., arXiv 2409.11321), and needs a quarter of the steps.
"""

import torch
from torch import Tensor, nn

from .optimizer import FlatAdam
from .stacking import StackedLinear

# Finding the axes of more inputs costs more than it saves.
_MOST_INPUTS = 256
_MEMORY = 0.95
# Along an axis that no input takes, the gradient is rounding, which must not be scaled up.
_LEAST_SQUARE = 1e-12


class WhitenedAdam(FlatAdam):
    """Its running `mean` and `square` are kept along the axes."""

    def __init__(self, module: nn.Module, steps: int, rate: float, weight_decay: float) -> None:
        super().__init__(module, steps, rate, weight_decay)
        linear = [m.weight for m in module.modules() if isinstance(m, nn.Linear | StackedLinear)]
        narrow = {id(weight) for weight in linear if weight.shape[-1] <= _MOST_INPUTS}
        self.gradient, self.change = torch.zeros_like(self.mean), torch.zeros_like(self.mean)
        flats = (self.weights, self.gradient, self.change, self.mean, self.square)
        sizes = [weight.numel() for weight in self.trained]
        self.parts = [
            (_TurnedShare if id(weight) in narrow else _Share)(weight.shape, *views)
            for weight, *views in zip(self.trained, *(f.split(sizes) for f in flats), strict=True)
        ]

    def descend(self, gradients: tuple[Tensor, ...], rate: Tensor) -> None:
        for part, gradient in zip(self.parts, gradients, strict=True):
            part.take(gradient)
        self.remember(self.gradient)
        torch.add(self.square, _LEAST_SQUARE, out=self.change).rsqrt_().mul_(self.mean).mul_(-rate)
        for part in self.parts:
            part.move()

    def adapt(self) -> None:
        for part in self.parts:
            part.adapt()


class _Share:
    """One tensor's share of the optimizer's flat ones."""

    def __init__(self, shape: torch.Size, *views: Tensor) -> None:
        self.weight, self.gradient, self.change, *self.moments = (v.view(shape) for v in views)

    def take(self, gradient: Tensor) -> None:
        self.gradient.copy_(gradient)

    def move(self) -> None:
        self.weight.add_(self.change)

    def adapt(self) -> None:
        pass


class _TurnedShare(_Share):
    def __init__(self, shape: torch.Size, *views: Tensor) -> None:
        super().__init__(torch.Size([-1, *shape[-2:]]), *views)
        self.eye = torch.eye(shape[-1], device=self.weight.device)
        self.axes = self.eye.repeat(len(self.weight), 1, 1)
        self.spread = torch.zeros_like(self.axes)

    def take(self, gradient: Tensor) -> None:
        gradient = gradient.reshape(self.weight.shape)
        self.spread.baddbmm_(gradient.mT, gradient, beta=_MEMORY)
        torch.bmm(gradient, self.axes, out=self.gradient)

    def move(self) -> None:
        self.weight.baddbmm_(self.change, self.axes.mT)

    def adapt(self) -> None:
        # A fit that has diverged must not stop the others in its stack.
        spread = (self.spread / self.spread.amax((1, 2), keepdim=True)).nan_to_num_()
        axes = torch.linalg.eigh(spread.double() + 1e-6 * self.eye).eigenvectors.float()
        turn, (mean, square) = self.axes.mT @ axes, self.moments
        mean.copy_(mean @ turn)
        square.copy_(square @ turn.square())
        self.axes.copy_(axes)
