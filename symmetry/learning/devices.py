"""Choosing a device, and what CUDA needs: few waits, graphs, and a way out of full memory."""

import logging
import os
import threading
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

import torch
from torch import Tensor

from ..errors import SetupError

T = TypeVar("T")
GRAPHS_SWITCH = "SYMAUDIT_CUDA_GRAPHS"
# As in torch's manual. What a library sets up on first use must stay out of the graph.
_WARM_UP_STEPS = 3
# A process may capture only one graph at a time, and all its threads share the side stream.
_side_stream_lock = threading.Lock()
_log = logging.getLogger(__name__)


@dataclass
class GraphUse:
    """What this process has done with CUDA graphs. After a `failure` it captures no more."""

    captures: int = 0
    replays: int = 0
    failure: str | None = None


graph_use = GraphUse()


def find_device(name: str | None) -> torch.device:
    if name is None:
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    present = ["cpu", *(f"cuda:{number}" for number in range(torch.cuda.device_count()))]
    if {"cuda": "cuda:0"}.get(str(name), str(name)) not in present:
        raise SetupError(f"There is no device {name!r} here. Choose from: {', '.join(present)}.")
    return torch.device(name)


def describe(device: torch.device) -> str:
    return f"cuda ({torch.cuda.get_device_name(device)})" if device.type == "cuda" else "cpu"


@cache
def constant(
    values: tuple[Any, ...], device: torch.device, dtype: torch.dtype = torch.float32
) -> Tensor:
    """A tensor to read only. It is made once, since a copy to a GPU waits for all its work."""
    return torch.tensor(values, dtype=dtype, device=device)


def may_hold(flags: Tensor) -> bool:
    """Whether to do work that only these flags need. A GPU does it sooner than it answers."""
    return flags.device.type != "cpu" or bool(flags.any())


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


def replayed(step: Callable[..., None], device: torch.device) -> Callable[..., None]:
    """`step`, which on CUDA becomes a graph for each shape of its arguments: one launch for many.

    It reads its arguments, which are tensors on `device`, and changes other tensors in place.
    A replay runs no Python, so the step must not draw, count on the host or wait for the device.
    """
    if device.type != "cuda" or os.environ.get(GRAPHS_SWITCH) == "0":
        return step
    return _GraphedStep(step, device)


class _GraphedStep:
    def __init__(self, step: Callable[..., None], device: torch.device) -> None:
        self.step, self.device = step, device
        self.calls: Counter[object] = Counter()
        self.graphs: dict[object, tuple[torch.cuda.CUDAGraph, list[Tensor]]] = {}

    def __call__(self, *arguments: Tensor) -> None:
        shapes = tuple((argument.shape, argument.dtype) for argument in arguments)
        self.calls[shapes] += 1
        with torch.cuda.device(self.device):
            if shapes not in self.graphs:
                with _side_stream_lock:
                    if graph_use.failure is None:
                        if self.calls[shapes] <= _WARM_UP_STEPS:
                            return self._warm_up(arguments)
                        self._capture(shapes, arguments)
            if shapes not in self.graphs:
                return self.step(*arguments)
            graph, inputs = self.graphs[shapes]
            for recorded, argument in zip(inputs, arguments, strict=True):
                recorded.copy_(argument)
            graph.replay()
            graph_use.replays += 1

    def _warm_up(self, arguments: tuple[Tensor, ...]) -> None:
        main, side = torch.cuda.current_stream(), _side_stream(torch.cuda.current_device())
        side.wait_stream(main)
        try:
            with torch.cuda.stream(side):
                self.step(*arguments)
        finally:
            main.wait_stream(side)

    def _capture(self, shapes: object, arguments: tuple[Tensor, ...]) -> None:
        """A capture executes nothing, so the step is still to be made, whether it fails or not."""
        inputs = [argument.clone() for argument in arguments]
        side = _side_stream(torch.cuda.current_device())
        try:
            graph = torch.cuda.CUDAGraph()
            capture = torch.cuda.graph(graph, stream=side, capture_error_mode="thread_local")
            # After a failure, `torch.cuda.graph` alone would leave its stream the current one.
            with torch.cuda.stream(side), capture:
                self.step(*inputs)
        except torch.cuda.OutOfMemoryError:
            raise
        except Exception as error:
            # Ending a broken capture raises an error of its own, which hides the cause.
            cause = error.__context__ or error
            if isinstance(cause, torch.cuda.OutOfMemoryError):
                raise cause from None
            graph_use.failure = str(cause).partition("\n")[0]
            _log.warning(
                "A CUDA graph could not be captured (%s). Training goes on without graphs, "
                "which is slower. Set %s=0 to skip the attempt.",
                graph_use.failure,
                GRAPHS_SWITCH,
            )
        else:
            self.graphs[shapes] = graph, inputs
            graph_use.captures += 1


@cache
def _side_stream(device: int) -> torch.cuda.Stream:
    """One for all steps, since cuBLAS keeps a workspace for every stream that it has seen."""
    return torch.cuda.Stream(device)
