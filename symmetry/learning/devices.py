"""Choosing a device, and the two things that CUDA needs: graphs, and a way out of full memory."""

from collections.abc import Callable
from typing import TypeVar

import torch
from torch import Tensor

from ..errors import SetupError

T = TypeVar("T")
_EAGER_STEPS = 2


def find_device(name: str | None) -> torch.device:
    if name is None:
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    present = ["cpu", *(f"cuda:{number}" for number in range(torch.cuda.device_count()))]
    if {"cuda": "cuda:0"}.get(str(name), str(name)) not in present:
        raise SetupError(f"There is no device {name!r} here. Choose from: {', '.join(present)}.")
    return torch.device(name)


def describe(device: torch.device) -> str:
    return f"cuda ({torch.cuda.get_device_name(device)})" if device.type == "cuda" else "cpu"


def halving(batch: int, work: Callable[[int], T]) -> T:
    """Call `work(batch)`, and again with half the batch whenever memory runs out."""
    while True:
        try:
            return work(batch)
        except torch.cuda.OutOfMemoryError:
            if batch == 1:
                raise
            batch //= 2
        # Outside the handler, where the failed attempt's tensors are already freed.
        torch.cuda.empty_cache()


class CudaGraphStep:
    """Records a step as a CUDA graph after a warm-up: one launch then replaces a hundred."""

    def __init__(self, step: Callable[..., None]) -> None:
        self.step = step
        self.calls = 0
        self.graph = torch.cuda.CUDAGraph()
        self.arguments: list[Tensor] = []

    def __call__(self, *arguments: Tensor) -> None:
        self.calls += 1
        with torch.cuda.device(arguments[0].device):
            if self.calls <= _EAGER_STEPS:
                self.step(*arguments)
                return
            if not self.arguments:
                self.arguments = [argument.clone() for argument in arguments]
                stream = torch.cuda.Stream()
                with torch.cuda.graph(self.graph, stream=stream, capture_error_mode="thread_local"):
                    self.step(*self.arguments)
            for recorded, argument in zip(self.arguments, arguments, strict=True):
                recorded.copy_(argument)
            self.graph.replay()
