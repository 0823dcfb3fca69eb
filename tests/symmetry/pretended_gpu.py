"""A pretended GPU. It refuses what CUDA would refuse, and lists where the host would wait."""

import sys
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves, tree_map_only

from symaudit.symmetry.learning import devices
from symaudit.symmetry.stats.seeds import Seed
from tests.symmetry.pretended_graphs import Driver

CPU, GPU = torch.device("cpu"), torch.device("cuda")
SOURCE = str(Path(devices.__file__).parents[1])
# These take their indices, or their source, from the host too.
MAY_MIX = {"__getitem__", "__setitem__", "copy_", "_has_compatible_shallow_copy_type", "__set__"}
READS = {"item", "tolist", "__bool__", "__float__", "__int__", "__index__", "__contains__"}
COMPARES = {"equal", "allclose", "is_nonzero"}
# The shape of the result depends on the values.
COUNTS = {
    "nonzero",
    "argwhere",
    "masked_select",
    "bincount",
    "unique",
    "unique_consecutive",
    "isin",
}
CHECKS = {
    f"linalg_{name}"
    for name in ("solve", "inv", "pinv", "cholesky", "eigh", "eigvalsh", "svd", "svdvals", "lstsq")
}
UPLOADS = {"tensor", "new_tensor"}
WAITING = READS | COMPARES | COUNTS | CHECKS | UPLOADS
# They launch nothing.
QUESTIONS = {"__get__", "__set__", "__len__", "size", "dim", "numel", "stride", "untyped_storage"}


class GpuGenerator(torch.Generator):
    device = GPU


def on_gpu(tensor):
    return getattr(tensor.untyped_storage(), "pretended", False)


def placed(result, gpu):
    for tensor in tree_leaves(result):
        if isinstance(tensor, torch.Tensor):
            tensor.untyped_storage().pretended = gpu
    return result


def makes_wait(name, arguments, options):
    """Whether this call, with a tensor or a result on the GPU, synchronizes with the host."""
    if name in ("__getitem__", "__setitem__"):
        parts = arguments[1] if isinstance(arguments[1], tuple) else arguments[1:2]
        indices = [part for part in parts if isinstance(part, torch.Tensor)]
        value = arguments[2] if name == "__setitem__" else None
        if isinstance(value, int | float) and [i.dtype for i in indices] == [torch.bool]:
            return not on_gpu(indices[0])  # as masked_fill_
        return (
            any(i.dtype == torch.bool or on_gpu(i) != bool(i.ndim) for i in indices)
            or any(isinstance(part, list) or hasattr(part, "__array_interface__") for part in parts)
            or any(isinstance(getattr(part, "stop", None), torch.Tensor) for part in parts)
            or (isinstance(value, torch.Tensor) and value.ndim and not on_gpu(value))
        )
    if name == "repeat_interleave":
        return isinstance(arguments[:2][-1], torch.Tensor) and "output_size" not in options
    if name == "copy_":
        return on_gpu(arguments[0]) != on_gpu(arguments[1])
    return name in WAITING or (name == "where" and len(arguments) + len(options) == 1)


class PretendedGpu(TorchFunctionMode):
    """`waits` counts the synchronizations by the line of the source that makes them."""

    def __init__(self):
        super().__init__()
        self.driver, self.waits = Driver(), Counter()

    def __torch_function__(self, function, types, arguments=(), options=None):
        options, name = dict(options or {}), function.__name__
        tensors = [x for x in tree_leaves((arguments, options)) if isinstance(x, torch.Tensor)]
        if name == "__get__" and function.__self__ is torch.Tensor.device:
            return GPU if on_gpu(tensors[0]) else CPU
        if name == "__get__" and function.__self__ is torch.Tensor.is_cuda:
            return on_gpu(tensors[0])
        if name in ("to", "cpu", "as_tensor"):
            return self.moved(function, arguments, options)
        gpu = any(map(on_gpu, tensors))
        if name in ("numpy", "__array__"):
            assert not gpu, "a tensor on the GPU was read as an array"
        elif name == "__getitem__":
            assert on_gpu(tensors[0]) or not gpu, "a host tensor got indices from the GPU"
        elif gpu and name not in MAY_MIX:
            assert all(on_gpu(each) or not each.ndim for each in tensors), f"{name} mixes devices"
        if options.get("device") is not None:
            gpu, options["device"] = options["device"] == GPU, CPU
        if (generator := options.get("generator")) is not None:
            assert isinstance(generator, GpuGenerator) == gpu, f"{name} has the wrong generator"
            if gpu and self.driver.capture is not None:
                raise RuntimeError(f"{name} draws from a generator that the graph does not know")
        if gpu and makes_wait(name, arguments, options):
            self.wait(name)
        result = self.run(function, arguments, options, gpu)
        return placed(result, True) if gpu and name not in ("copy_", "_parse_to") else result

    def moved(self, function, arguments, options):
        source, *rest = arguments
        targets = [leaf for leaf in (*rest, *options.values()) if isinstance(leaf, torch.device)]
        targets += [GPU if on_gpu(x) else CPU for x in rest if isinstance(x, torch.Tensor)]
        rest = [CPU if isinstance(x, torch.device) else x for x in rest]
        was_gpu = isinstance(source, torch.Tensor) and on_gpu(source)
        gpu = targets[0] == GPU if targets else was_gpu and function.__name__ != "cpu"
        if gpu != was_gpu:
            self.wait(function.__name__)
        options.pop("device", None)
        result = self.run(function, (source, *rest), options, gpu or was_gpu)
        return placed(result if gpu == was_gpu else result.clone(), gpu)

    def run(self, function, arguments, options, gpu):
        if gpu and function.__name__ not in QUESTIONS:
            self.driver.launch(function.__name__)
        if (graph := self.driver.capture) is None:
            return function(*arguments, **options)
        # What the host computes is done once, and a kernel keeps a number that it was given.
        graph.on_host = True
        if gpu:
            arguments = tree_map_only(
                torch.Tensor, lambda t: t if on_gpu(t) or t.ndim else t.clone(), arguments
            )
        graph.on_host = not gpu
        return function(*arguments, **options)

    def wait(self, name):
        self.driver.wait(name)
        frame = sys._getframe()
        while frame.f_back and not frame.f_code.co_filename.startswith(SOURCE):
            frame = frame.f_back
        self.waits[f"{frame.f_code.co_filename.removeprefix(SOURCE)}:{frame.f_lineno} {name}"] += 1


@contextmanager
def pretending(monkeypatch):
    """Within it, the tests choose the pretended GPU, which has yet to capture a graph."""

    def generator(seed, device):
        return (GpuGenerator if device == GPU else torch.Generator)().manual_seed(int(seed))

    monkeypatch.setattr(Seed, "on", generator)
    monkeypatch.setattr("symaudit.symmetry.kinds.preparing.find_device", lambda name: GPU)
    monkeypatch.setattr(devices, "graph_use", devices.GraphUse())
    gpu = PretendedGpu()
    gpu.driver.install(monkeypatch)
    devices._side_stream.cache_clear()
    try:
        with gpu:
            yield gpu
    finally:
        devices._side_stream.cache_clear()
