"""How often the host waits for the pretended GPU. A wait in a training step fails its capture."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from benchmarks.rows import made_up_molecules
from symaudit.symmetry.audits.global_ import run_global
from symaudit.symmetry.audits.local import run_local
from symaudit.symmetry.audits.task import run_task
from symaudit.symmetry.kinds.clouds.data import Clouds
from symaudit.symmetry.kinds.preparing import prepare
from symaudit.symmetry.learning import devices
from symaudit.symmetry.learning.regression import cross_fit
from symaudit.symmetry.options import Options
from symaudit.symmetry.stats.pvalues import norm_p_value
from symaudit.symmetry.stats.seeds import Seed, normal
from tests.symmetry.pretended_gpu import GPU, pretending

QUICK = Options(effort="quick")


@pytest.fixture
def waits(monkeypatch):
    """Calls a function, and returns the waits in it by line."""
    with pretending(monkeypatch) as gpu:

        def during(work, *arguments):
            gpu.waits.clear()
            work(*arguments)
            return gpu.waits.copy()

        yield during


def described(sample):
    rows, seed = prepare(sample, QUICK).rows, Seed(0)
    index = torch.arange(len(rows), device=GPU)
    elements = rows.group.orbits(len(rows), 1, seed.on(GPU))
    rows.moments(index, elements)
    rows.whole_rows(index, elements, seed)
    rows.landmarks(elements)
    rows.frames(seed)
    rows.trial_inputs(seed)
    next(rows.patches(len(rows), seed))


@pytest.mark.parametrize("atoms", [True, False])
def test_more_rows_in_more_pieces_add_no_wait_to_the_preparation(atoms, waits, monkeypatch):
    def sample(count):
        rows = made_up_molecules(count)
        return replace(rows, species=rows.species if atoms else None).sample()

    monkeypatch.setattr("symaudit.symmetry.kinds.clouds.geometry.blocks._budget", lambda _: 2**17)
    # The first call also uploads the constants.
    _, few, many = (waits(described, sample(count)) for count in (50, 50, 200))
    # What is found among the rows decides which descriptors of copies are read.
    assert all(line.startswith("/stats/copies.py") for line in many - few)
    assert many.total() <= 50, many


def test_a_periodic_search_waits_once_per_widening(waits):
    rows = made_up_molecules(50)
    data = Clouds.from_rows(rows.data, species=rows.species, cell=np.diag([3, 8, 12]))
    found = waits(described, replace(rows.sample(), data=data))
    assert found.total() <= 100, found


# Each fit, a control too, waits to upload its weights, to adapt its optimizer and at each check.
@pytest.mark.parametrize(("test", "most"), [(run_global, 180), (run_local, 550), (run_task, 400)])
def test_a_whole_test_waits_a_bounded_number_of_times(test, most, waits):
    sample = made_up_molecules(64).sample()
    prepare(sample, QUICK)
    found = waits(test, sample, *sample.labels * (test is run_task), QUICK)
    assert found.total() <= most, found
    assert devices.graph_use.failure is None


def test_more_rows_and_steps_add_no_wait_to_a_test(waits):
    def counted(rows):
        sample, before = made_up_molecules(rows).sample(), devices.graph_use.replays
        prepare(sample, QUICK)
        return waits(run_global, sample, QUICK).total(), devices.graph_use.replays - before

    (few, short), (many, long) = counted(420), counted(2500)
    assert long > short
    # A fit may stop at any of its checks, each of which waits.
    assert many - few < min(long - short, 20)


def test_a_ridge_fit_never_waits_and_agrees_with_the_cpu(waits):
    generator = torch.Generator().manual_seed(0)
    features = torch.nn.functional.pad(normal(generator, 80, 5), (0, 1), value=1.0)
    given = features, features[:, :2, None] + 1, torch.ones(80, 2), torch.arange(80) % 4
    there = [part.to(GPU) for part in given]
    fits = cross_fit(*there).cpu()
    assert not waits(cross_fit, *there)
    assert torch.allclose(fits, cross_fit(*given), atol=1e-4)


@pytest.mark.parametrize(("shift", "rounds"), [(0, 1), (1, 15), (100, 0)])
def test_resampling_waits_once_a_round(shift, rounds, waits):
    generator = Seed(0).on(GPU)
    table = normal(generator, 100, 8, 2)
    table[:, 0] = shift
    assert waits(norm_p_value, table, generator).total() <= 1 + rounds
