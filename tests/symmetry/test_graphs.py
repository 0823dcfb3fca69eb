"""CUDA graphs, on the pretended GPU."""

from dataclasses import asdict

import pytest
import torch

from benchmarks.rows import made_up_molecules
from symaudit.symmetry.audits.global_ import run_global
from symaudit.symmetry.learning import devices
from symaudit.symmetry.learning.devices import GRAPHS_SWITCH, halving, replayed
from symaudit.symmetry.options import Options
from tests.symmetry.pretended_gpu import CPU, GPU, pretending

BATCHES = [8] * 7 + [5] * 6 + [8] * 2


@pytest.fixture
def driver(monkeypatch):
    with pretending(monkeypatch) as gpu:
        yield gpu.driver


def trained(device, also=lambda weights: None, batches=BATCHES):
    """The weights of a small regression, and its count of steps. `also` ends each step."""
    generator = torch.Generator().manual_seed(0)
    weights = torch.ones(3, device=device, requires_grad=True)
    count = torch.zeros(1, device=device)

    def update(inputs, labels):
        (gradient,) = torch.autograd.grad((inputs @ weights - labels).square().mean(), weights)
        weights.detach().sub_(0.1 * gradient)
        count.add_(1)
        also(weights.detach())

    step = replayed(update, device)
    for size in batches:
        inputs = torch.randn(size, 3, generator=generator).to(device)
        step(inputs, inputs[:, 0])
    return weights.tolist(), int(count)


def test_the_cpu_gets_the_step_itself():
    assert replayed(print, CPU) is print


def test_graphs_give_the_same_weights_with_one_capture_per_shape(driver):
    assert trained(GPU) == trained(CPU)
    assert (driver.attempts, driver.replays) == (2, len(BATCHES) - 6)
    assert devices.graph_use == devices.GraphUse(captures=2, replays=driver.replays)


def test_the_switch_turns_them_off(driver, monkeypatch):
    monkeypatch.setenv(GRAPHS_SWITCH, "0")
    assert trained(GPU) == trained(CPU)
    assert not driver.attempts


@pytest.mark.parametrize(
    ("fault", "named"),
    [
        (lambda weights: float(weights[0]), "__float__"),
        (lambda weights: weights[weights > 0], "__getitem__"),
        (lambda weights: weights.cpu(), "cpu"),
        (lambda weights: weights + torch.ones(3).to(weights), "to"),
        (lambda weights: weights.new_tensor([1, 2]), "new_tensor"),
        (lambda weights: torch.linalg.inv(weights.diag()), "linalg_inv"),
        (lambda weights: torch.nn.functional.one_hot(weights.abs().long()), "aten._local_scalar"),
    ],
)
def test_a_failed_capture_loses_no_step_and_says_so_once(fault, named, driver, caplog, monkeypatch):
    monkeypatch.setattr(devices._log, "handlers", [caplog.handler])
    monkeypatch.setattr(devices._log, "propagate", False)
    for _ in range(2):
        assert trained(GPU, fault) == trained(CPU)
    assert (driver.attempts, driver.replays, driver.stream) == (1, 0, driver.default)
    (message,) = caplog.messages
    assert f"({named}" in message and f"{GRAPHS_SWITCH}=0" in message


@pytest.mark.parametrize("breaks_capture", [False, True])
def test_full_memory_in_a_capture_halves_the_batch(breaks_capture, driver):
    def work(batch):
        def allocate(weights):
            if driver.capture is not None and batch > 4:
                driver.capture.broken = breaks_capture
                raise torch.cuda.OutOfMemoryError

        return trained(GPU, allocate, [batch] * 6)

    assert halving(8, work) == trained(CPU, batches=[4] * 6)
    assert devices.graph_use == devices.GraphUse(captures=1, replays=3)


def test_a_test_finds_the_same_with_graphs_as_after_their_failure(driver):
    rows = made_up_molecules(64)

    def found():
        return repr(asdict(run_global(rows.sample(), Options(effort="quick"))) | {"seconds": 0})

    with_graphs = found()
    assert driver.replays and devices.graph_use.failure is None
    driver.refusal, driver.replays = RuntimeError("the driver is too old"), 0
    assert found() == with_graphs
    assert (driver.replays, devices.graph_use.failure) == (0, "the driver is too old")


def test_the_stand_in_executes_nothing_in_a_capture_and_no_python_in_a_replay(driver):
    total, on_host, side = torch.zeros(1, device=GPU), torch.tensor(1.0), torch.cuda.Stream()
    graph = torch.cuda.CUDAGraph()
    side.wait_stream(driver.default)
    with torch.cuda.stream(side):
        total.add_(0)
    with torch.cuda.graph(graph, stream=side):
        total.add_(on_host)
        on_host.add_(1)
    assert float(total) == 0
    graph.replay()
    graph.replay()
    assert (float(total), float(on_host)) == (2, 2)


def test_the_stand_in_demands_a_warm_up_and_ordered_streams(driver):
    total, side = torch.zeros(1, device=GPU).add_(1), torch.cuda.Stream()
    with pytest.raises(AssertionError, match="races"), torch.cuda.stream(side):
        total.add_(1)
    capture = torch.cuda.graph(torch.cuda.CUDAGraph(), stream=side)
    with pytest.raises(RuntimeError, match="previous error"), capture:
        total.add_(1)
