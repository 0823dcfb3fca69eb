"""A stand-in for CUDA's streams and graphs, as strict as torch's manual.

A capture executes nothing and breaks at a wait. A replay reruns the recorded kernels on the same
memory, without the Python that launched them.
"""

from contextlib import contextmanager, nullcontext

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

aten = torch.ops.aten
WAITING_TAGS = {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape}


class Stream:
    def __init__(self, driver):
        self.driver, self.seen = driver, 0

    def wait_stream(self, other):
        self.seen = max(self.seen, other.seen)


class Driver:
    """The state of the device. `refusal` makes every capture fail at its first kernel."""

    def __init__(self):
        self.default = self.stream = Stream(self)
        self.streams = [self.default]
        self.launched = self.attempts = self.replays = 0
        self.warmed = set()
        self.capture = self.refusal = None

    def install(self, monkeypatch):
        """`torch.cuda.graph` itself stays torch's own."""
        for name, stand_in in {
            "CUDAGraph": lambda: Graph(self),
            "Stream": self.new_stream,
            "stream": self.on_stream,
            "current_stream": lambda device=None: self.stream,
            "current_device": lambda: 0,
            "device": lambda device: nullcontext(),
            "synchronize": self.synchronize,
            "get_device_name": lambda device: "pretended",
        }.items():
            monkeypatch.setattr(torch.cuda, name, stand_in)
        monkeypatch.setattr(torch._C, "_host_emptyCache", lambda: None, raising=False)

    def new_stream(self, device=None):
        self.streams.append(Stream(self))
        return self.streams[-1]

    @contextmanager
    def on_stream(self, stream):
        before, self.stream = self.stream, stream
        try:
            yield
        finally:
            self.stream = before

    def synchronize(self, device=None):
        self.wait("synchronize")
        for stream in self.streams:
            stream.seen = self.launched

    def wait(self, name):
        if self.capture is not None:
            self.capture.fail(f"{name} is not permitted when a stream is capturing")

    def launch(self, name):
        if self.capture is None:
            assert self.stream.seen == self.launched, f"{name} races with another stream"
            self.stream.seen = self.launched = self.launched + 1
            if self.stream is not self.default:
                self.warmed.add(name)
        elif self.refusal is not None:
            raise self.refusal
        elif name not in self.warmed:
            self.capture.fail(f"{name} was not warmed up on a side stream")


class Graph(TorchDispatchMode):
    """It runs the kernels to learn their results' shapes, and then undoes what they wrote."""

    @classmethod
    def _should_skip_dynamo(cls):
        # Or torch would import its compiler, which takes seconds.
        return False

    def __init__(self, driver):
        super().__init__()
        self.driver, self.kernels, self.overwritten = driver, [], []
        self.broken = self.on_host = self.complete = False

    def capture_begin(self, pool=None, **options):
        if self.driver.stream is self.driver.default or self.driver.capture is not None:
            raise RuntimeError("Graphs are captured one at a time, on a non-default stream")
        self.driver.capture = self
        self.driver.attempts += 1
        self.__enter__()

    def capture_end(self):
        self.__exit__(None, None, None)
        self.driver.capture = None
        with torch._C.DisableTorchFunction():
            for tensor, before in reversed(self.overwritten):
                tensor.copy_(before)
        if self.broken:
            raise RuntimeError("operation failed due to a previous error during capture")
        self.complete = True

    def fail(self, reason):
        self.broken = True
        raise RuntimeError(reason)

    def replay(self):
        assert self.complete, "a graph was replayed without a successful capture"
        self.driver.launch("replay")
        self.driver.replays += 1
        with torch._C.DisableTorchFunction(), torch.no_grad():
            for kernel, arguments, options, results in self.kernels:
                anew = tree_leaves(kernel(*arguments, **options))
                for recorded, result in zip(tree_leaves(results), anew, strict=True):
                    if isinstance(recorded, torch.Tensor):
                        recorded.copy_(result)

    def __torch_dispatch__(self, kernel, types, arguments=(), options=None):
        options = options or {}
        if self.on_host or kernel.is_view or torch.Tag.inplace_view in kernel.tags:
            return kernel(*arguments, **options)
        # This also sees the kernels of the backward pass.
        if _waits(kernel, arguments, options):
            self.driver.wait(kernel)
        with torch._C.DisableTorchFunction():
            named = dict(zip((a.name for a in kernel._schema.arguments), arguments, strict=False))
            for each in kernel._schema.arguments:
                if each.alias_info is not None and each.alias_info.is_write:
                    written = tree_leaves((named | options)[each.name])
                    self.overwritten += [(t.detach(), t.detach().clone()) for t in written]
            given = _same_memory((arguments, options))
            results = kernel(*arguments, **options)
            self.kernels.append((kernel, *given, _same_memory(results)))
        return results


def _same_memory(tree):
    return tree_map_only(torch.Tensor, torch.Tensor.detach, tree)


def _waits(kernel, arguments, options):
    if kernel is aten.index.Tensor:
        return any(each is not None and each.dtype == torch.bool for each in arguments[1])
    return not WAITING_TAGS.isdisjoint(kernel.tags) and options.get("output_size") is None
