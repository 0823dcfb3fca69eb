"""Sorting many short lines. On the CPU, NumPy does it five to twenty times faster than torch."""

import math

import torch
from torch import Tensor

# Shallower folds save too little to pay for sorting twice.
_LEAST_DEPTH = 5


def ascending(values: Tensor) -> Tensor:
    """Sorted along the last axis."""
    if values.device.type != "cpu":
        return values.sort(-1).values
    ordered = values.clone(memory_format=torch.contiguous_format)
    ordered.numpy().sort()
    return ordered


def smallest(values: Tensor, count: int) -> Tensor:
    """The places of the `count` least values along the last axis, the least first."""
    if values.device.type != "cpu" or values.dtype != torch.float32:
        return values.topk(count, largest=False).indices
    width = values.shape[-1]
    depth = math.isqrt(width // count)
    if depth < _LEAST_DEPTH:
        return _order(values, count)
    # Folded into columns, the least values lie in the columns with the least minima.
    columns = width // depth
    minima = values[..., : depth * columns].unflatten(-1, (depth, columns)).amin(-2)
    chosen = _order(minima, count)[..., None] + columns * torch.arange(depth)
    rest = torch.arange(depth * columns, width).expand(*values.shape[:-1], -1)
    places = torch.cat([chosen.flatten(-2), rest], -1)
    return places.gather(-1, _order(values.gather(-1, places), count))


def _order(values: Tensor, count: int) -> Tensor:
    """Each value's bits and its place make one integer, since NumPy's argsort is slower."""
    bits = values.view(torch.int32)
    # The bits of a negative float grow as it falls.
    bits = (bits >> 31).bitwise_and_(2**31 - 1).bitwise_xor_(bits)
    keys = bits.to(torch.int64, memory_format=torch.contiguous_format)
    torch.add(torch.arange(values.shape[-1]), keys, alpha=2**32, out=keys).numpy().sort()
    return keys[..., :count] & (2**32 - 1)
