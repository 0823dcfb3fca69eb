"""Without a GPU: every test runs on a pretended one, which refuses what CUDA would refuse.

It finds tensors on the wrong device. CUDA's graphs and kernels are left to test_devices.py.
"""

from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

from benchmarks.rows import made_up_images, made_up_molecules
from benchmarks.volumes import organ
from symaudit.symmetry.audits.diagnosis.search import run_diagnosis
from symaudit.symmetry.audits.figures import figure_data
from symaudit.symmetry.audits.global_ import run_global
from symaudit.symmetry.audits.local import run_local
from symaudit.symmetry.audits.odd import search as odd_rows
from symaudit.symmetry.audits.task import run_task
from symaudit.symmetry.kinds.clouds.data import Clouds
from symaudit.symmetry.kinds.volumes.data import Volumes
from symaudit.symmetry.options import Options
from symaudit.symmetry.sample import Label, Sample
from symaudit.symmetry.stats.seeds import Seed
from symaudit.symmetry.trial.fitting import run_model

CPU, GPU = torch.device("cpu"), torch.device("cuda")
# These take their indices, or their source, from the host too.
MAY_MIX = {"__getitem__", "__setitem__", "copy_", "_has_compatible_shallow_copy_type", "__set__"}


class GpuGenerator(torch.Generator):
    device = GPU


def on_gpu(tensor):
    return getattr(tensor.untyped_storage(), "pretended", False)


def placed(result, gpu):
    for tensor in tree_leaves(result):
        if isinstance(tensor, torch.Tensor):
            tensor.untyped_storage().pretended = gpu
    return result


class PretendedGpu(TorchFunctionMode):
    def __torch_function__(self, function, types, arguments=(), options=None):
        options, name = dict(options or {}), function.__name__
        leaves = tree_leaves((arguments, options))
        tensors = [leaf for leaf in leaves if isinstance(leaf, torch.Tensor)]
        if name == "__get__" and function.__self__ is torch.Tensor.device:
            return GPU if on_gpu(tensors[0]) else CPU
        if name in ("to", "cpu", "as_tensor"):
            return self.moved(function, arguments, options, leaves)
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
        result = function(*arguments, **options)
        return placed(result, True) if gpu and name not in ("copy_", "_parse_to") else result

    def moved(self, function, arguments, options, leaves):
        source, *rest = arguments
        targets = [leaf for leaf in (*rest, *options.values()) if isinstance(leaf, torch.device)]
        targets += [GPU if on_gpu(x) else CPU for x in rest if isinstance(x, torch.Tensor)]
        rest = [CPU if isinstance(x, torch.device) else x for x in rest]
        result = function(source, *rest, **{k: v for k, v in options.items() if k != "device"})
        was_gpu = isinstance(source, torch.Tensor) and on_gpu(source)
        gpu = targets[0] == GPU if targets else was_gpu and function.__name__ != "cpu"
        return placed(result if gpu == was_gpu else result.clone(), gpu)


@pytest.fixture
def pretended_gpu(monkeypatch):
    def generator(seed, device):
        return (GpuGenerator if device == GPU else torch.Generator)().manual_seed(int(seed))

    monkeypatch.setattr(Seed, "on", generator)
    monkeypatch.setenv("SYMAUDIT_CUDA_GRAPHS", "0")
    monkeypatch.setattr("symaudit.symmetry.kinds.preparing.find_device", lambda name: GPU)
    # Before torch 2.10, e3nn scripts its harmonics, which hides their steps from the pretence.
    monkeypatch.setattr(torch.jit, "script", lambda function: function)
    monkeypatch.setattr("torch.cuda.get_device_name", lambda device: "pretended")
    # One step of training meets every tensor that a thousand would.
    monkeypatch.setattr("symaudit.symmetry.learning.training._CHECKS", 1)
    monkeypatch.setattr(
        "symaudit.symmetry.learning.training.min", lambda *values: min(*values, 4), raising=False
    )
    monkeypatch.setattr("symaudit.symmetry.trial.fitting._MAX_EPOCHS", 1)
    monkeypatch.setattr("symaudit.symmetry.stats.pvalues._MAX_RESAMPLES", 64)
    monkeypatch.setattr("symaudit.symmetry.audits.measures.moments._MAX_DRAWS", 7)
    with PretendedGpu():
        yield


def sample_of(kind):
    if kind == "volume":
        rng = np.random.default_rng(0)
        # Oblong, and centred half a voxel off the middle.
        scans = [organ(rng, (11, 11, 13)) for _ in range(64)]
        scans = [np.pad(scan + np.flip(scan), [(1, 0), (0, 0), (0, 0)], "edge") for scan in scans]
        return Sample(Volumes.from_rows(scans), (Label.from_rows("y", "scalar", rng.random(64)),))
    if kind == "image":
        return made_up_images(64).sample()
    rows = (
        made_up_molecules(64) if kind != "frames" else made_up_molecules(1).copied(64, 0.03, 0)[0]
    )
    sample = rows.sample()
    if kind == "cloud":
        return replace(sample, data=Clouds.from_rows(rows.data))
    if kind == "periodic":
        data = Clouds.from_rows(rows.data, species=rows.species, cell=12 * np.eye(3))
        return replace(sample, data=data, labels=(Label.from_rows("f", "atom-vector", rows.data),))
    tensors = Label.from_rows("t", "tensor", [points[:3] for points in rows.data])
    return replace(sample, labels=(tensors,))


@pytest.mark.parametrize(
    ("kind", "group"),
    [
        ("molecule", "so3"),
        ("molecule", "permutation"),
        ("frames", "mirror-x"),
        ("cloud", "so2-z"),
        ("periodic", "o3"),
        ("image", "d4"),
        ("image", "o2"),
        ("volume", "cube"),
    ],
)
def test_nothing_is_on_the_wrong_device(kind, group, pretended_gpu):
    sample, options = sample_of(kind), Options(group=group, effort="quick")
    found = run_global(sample, replace(options, ordered=True, origin="stored"))
    assert found.device == "cuda (pretended)"
    assert figure_data(sample, options, found, list(range(len(sample)))).most
    assert run_local(sample, options)
    assert run_task(sample, sample.labels[0], options).t
    if group != "permutation":
        for model in ("augmented", "equivariant"):
            assert run_model(sample, sample.labels[0], options, model, 0).scores
    if group in ("so3", "d4"):
        assert run_global(sample, replace(options, protocol="paper")).rows.index
        assert run_diagnosis(sample, options).tests


@pytest.mark.parametrize(("kind", "group"), [("periodic", "so2-z"), ("image", "d4")])
def test_odd_rows_are_on_the_right_device(kind, group, pretended_gpu, monkeypatch):
    # Every row is listed and searched, however poor the scorer.
    monkeypatch.setattr(odd_rows, "_MOST", -1)
    monkeypatch.setattr(odd_rows, "_LEAST_REACH", 0)
    monkeypatch.setattr(odd_rows, "LIKELY", 0)
    monkeypatch.setattr(odd_rows, "_MAYBE_SLANTED", 0)
    sample = sample_of(kind)
    found = odd_rows.find_odd_rows(sample, Options(group=group, effort="quick"), range(len(sample)))
    assert len(found.listed) == len(sample)


@pytest.mark.parametrize("group", ["c4", "so2"])
def test_nor_are_the_features_of_photos(group, pretended_gpu):
    def model(batches, count):
        return torch.cat([images[:, :, ::8, ::8].flatten(2) for images in batches])

    sample = made_up_images(64, side=70).sample()
    options = Options(group=group, effort="quick", scorer="pretrained", model=model)
    assert run_global(sample, options).rows.index
    assert run_local(sample, replace(options, scorer="default"))
    assert run_task(sample, sample.labels[0], options).t
    assert run_model(sample, sample.labels[0], options, "equivariant", 0).scores


@pytest.mark.parametrize(
    "fault",
    [
        lambda there: there + torch.ones(3),
        lambda there: there[1:].numpy(),
        lambda there: torch.ones(3)[there.long()],
        lambda there: torch.rand(3, device=there.device, generator=torch.Generator()),
    ],
)
def test_the_pretence_catches_a_fault(fault, pretended_gpu):
    with pytest.raises(AssertionError):
        fault(torch.ones(3).to(GPU))
