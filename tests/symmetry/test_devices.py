import pytest
import torch

from benchmarks import gpu
from benchmarks.rows import made_up_images, made_up_molecules
from symaudit.symmetry import global_test, local_test, task_test
from symaudit.symmetry.audits.diagnosis.search import run_diagnosis
from symaudit.symmetry.learning import devices, training
from symaudit.symmetry.learning.devices import halving
from symaudit.symmetry.options import Options

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")


def test_full_memory_halves_the_batch_and_goes_on(monkeypatch):
    logits, sizes = training.Scorer.logits, set()

    def cramped(self, index, elements):
        sizes.add(len(index))
        if len(index) > 20:
            raise torch.cuda.OutOfMemoryError
        return logits(self, index, elements)

    monkeypatch.setattr(training.Scorer, "logits", cramped)
    rows = made_up_images(500)
    assert global_test(rows.data, effort="quick", device="cpu").verdict == "strong"
    assert {32, 16} <= sizes


def test_halving_gives_up_at_one_row():
    def hopeless(batch):
        raise torch.cuda.OutOfMemoryError

    with pytest.raises(torch.cuda.OutOfMemoryError):
        halving(8, hopeless)


@needs_cuda
def test_halving_on_a_real_allocation():
    total = torch.cuda.get_device_properties(0).total_memory

    def allocate(batch):
        torch.empty(batch * total // 3, dtype=torch.uint8, device="cuda")
        return batch

    assert halving(8, allocate) in (1, 2)


@needs_cuda
def test_cuda_agrees_with_the_cpu():
    assert gpu.agrees(made_up_molecules(2000), "cuda")


@needs_cuda
@pytest.mark.parametrize("group", ["so3", "mirror-y", "permutation", "c4"])
def test_a_training_step_never_waits_for_the_device(group, monkeypatch):
    # A wait would break the capture.
    monkeypatch.setattr(devices, "graph_use", devices.GraphUse())
    rows = made_up_images(600) if group == "c4" else made_up_molecules(600)
    result = global_test(rows.data, species=rows.species, group=group, device="cuda")
    assert devices.graph_use.failure is None
    assert devices.graph_use.replays > 10
    assert result.p_value <= 0.01
    assert torch.cuda.get_device_name() in result.device


@needs_cuda
@pytest.mark.parametrize("made_up", [made_up_molecules, made_up_images])
def test_the_other_tests_on_cuda(made_up):
    rows = made_up(1500).turned(seed=0)
    scales = local_test(rows.data, species=rows.species, device="cuda")
    assert min(scale.p_value for scale in scales) > 0.001
    assert task_test(rows.data, rows.label, species=rows.species, device="cuda").t < 1.1
    found = run_diagnosis(rows.sample(), Options(device="cuda"))
    assert ("c4" if rows.images else "so3") in found.preserved
