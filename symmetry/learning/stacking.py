"""Several networks of one shape as one, so that each operation of a step serves them all."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn


class StackedLinear(nn.Module):
    """The leading axis of its input holds the rows of each layer in turn, equally many of each."""

    def __init__(self, layers: Sequence[nn.Linear]) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.stack([layer.weight.detach() for layer in layers]))
        biases = [layer.bias.detach() for layer in layers if layer.bias is not None]
        self.bias = nn.Parameter(torch.stack(biases)) if biases else None

    def forward(self, values: Tensor) -> Tensor:
        parts = values.reshape(len(self.weight), -1, values.shape[-1])
        if self.bias is None:
            return (parts @ self.weight.mT).view(*values.shape[:-1], -1)
        return torch.baddbmm(self.bias[:, None], parts, self.weight.mT).view(*values.shape[:-1], -1)


def can_stack(network: nn.Module) -> bool:
    """Whether all its weights are in linear layers."""
    owners = (each for each in network.modules() if list(each.parameters(recurse=False)))
    return all(type(owner) is nn.Linear for owner in owners)


def stacked(shell: nn.Module, networks: Sequence[nn.Module]) -> nn.Module:
    """`shell`, one more of the networks' kind, with the layers of all in place of its own."""
    for name, layer in list(shell.named_modules()):
        if isinstance(layer, nn.Linear):
            shell.set_submodule(name, StackedLinear([_layer(each, name) for each in networks]))
    return shell


def share_weights(stack: nn.Module, networks: Sequence[nn.Module]) -> None:
    """From now on each network reads its part of the stack's weights, however they change."""
    for name, weight in stack.named_parameters():
        for network, part in zip(networks, weight.detach(), strict=True):
            network.get_parameter(name).data = part


def _layer(network: nn.Module, name: str) -> nn.Linear:
    layer = network.get_submodule(name)
    assert isinstance(layer, nn.Linear)
    return layer
