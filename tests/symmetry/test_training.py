"""Fits side by side, on several cores, and those that are cut short."""

import threading
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation
from scipy.stats import rankdata
from torch import nn

from benchmarks.rows import made_up_molecules
from symaudit.symmetry import MatrixGroup
from symaudit.symmetry.audits.diagnosis import search
from symaudit.symmetry.audits.global_ import global_experiment, run_global
from symaudit.symmetry.audits.local import run_local
from symaudit.symmetry.audits.measures import controls
from symaudit.symmetry.audits.measures.accuracy import Attempt
from symaudit.symmetry.groups.spatial import SO3
from symaudit.symmetry.learning import training
from symaudit.symmetry.learning.cores import on_cores
from symaudit.symmetry.learning.optimizer import FlatAdam
from symaudit.symmetry.learning.progress import silent
from symaudit.symmetry.learning.scoring import Discrimination, initialized
from symaudit.symmetry.learning.stages import ranks_among
from symaudit.symmetry.learning.training import Course, fit_together
from symaudit.symmetry.learning.whitening import WhitenedAdam
from symaudit.symmetry.options import Options
from symaudit.symmetry.stats.seeds import Seed, normal
from symaudit.symmetry.torch_state import default_dtype

QUICK = Options(effort="quick")
CPU = torch.device("cpu")


@pytest.fixture(scope="module")
def experiment():
    return global_experiment(made_up_molecules(300).sample(), QUICK)


@pytest.fixture
def two_threads():
    before = torch.get_num_threads()
    torch.set_num_threads(2)
    yield
    torch.set_num_threads(before)


@pytest.fixture
def stack_sizes(monkeypatch):
    sizes, fit = [], training._fit

    def counted(courses, *rest):
        sizes.append(len(courses))
        return fit(courses, *rest)

    monkeypatch.setattr(training, "_fit", counted)
    return sizes


def courses_of(learner, poses=(None, None, None)):
    rows = torch.arange(300).split(100)
    return [
        Course(Discrimination(learner, SO3, pose), own[:80], own[80:], Seed(number))
        for number, (own, pose) in enumerate(zip(rows, poses, strict=True))
    ]


def logits(scorer):
    return scorer.score(torch.arange(300), SO3.orbits(300, 1, Seed(9).on(CPU)))


def test_a_fit_in_a_stack_learns_what_it_would_alone(experiment, stack_sizes):
    # Principal axes that tie would let rounding choose another path.
    recipe = replace(experiment.learner.recipe, whitened=False, learning_rate=3e-3, min_steps=12)
    courses = courses_of(replace(experiment.learner, recipe=recipe))
    together = fit_together(courses, silent)
    alone = [fit_together([course], silent)[0] for course in courses]
    assert stack_sizes == [3, 1, 1, 1]
    for first, second in zip(together, alone, strict=True):
        assert torch.allclose(logits(first), logits(second), atol=1e-3)
    assert not torch.allclose(logits(together[0]), logits(together[1]), atol=0.1)


@pytest.mark.parametrize("factor", [1, torch.nan], ids=["random poses", "diverged"])
def test_no_fit_learns_anything_of_the_others_in_its_stack(experiment, factor):
    poses = factor * SO3.draw(300, Seed(1).on(CPU))
    usual = fit_together(courses_of(experiment.learner), silent)
    changed = fit_together(courses_of(experiment.learner, (None, poses, poses)), silent)
    assert torch.equal(logits(usual[0]), logits(changed[0]))
    assert not torch.equal(logits(usual[1]), logits(changed[1]))


def test_whitening_fits_correlated_inputs_far_sooner():
    generator = Seed(0).on(CPU)
    causes = normal(generator, 256, 8)
    inputs = causes[:, :1] + 0.1 * causes
    truth = causes[:, 1:5] - causes[:, 4:]

    def loss_after(kind):
        layer = initialized(nn.Linear(8, 4), Seed(0))
        optimizer = kind(layer, 100, 1.0, 0)
        for step in range(100):
            if step % 25 == 4:
                optimizer.adapt()
            optimizer.step(loss := (layer(inputs) - truth).square().mean())
        return float(loss.detach())

    assert loss_after(WhitenedAdam) < 0.5 * loss_after(FlatAdam)


def test_a_nearly_perfect_fit_goes_straight_to_its_last_stage(monkeypatch):
    one = made_up_molecules(1)[np.zeros(600, int)]
    learner = global_experiment(one.sample(), QUICK).learner
    learner = replace(learner, recipe=replace(learner.recipe, min_steps=80, checks=4))
    steps, step = [], FlatAdam.step

    def noted(optimizer, loss):
        steps.append(int(optimizer.done))
        step(optimizer, loss)

    monkeypatch.setattr(FlatAdam, "step", noted)
    rows = torch.arange(600).split(300)
    training.fit(Discrimination(learner, SO3), *rows, Seed(0), silent)
    assert len(steps) < 80 and steps[-20:] == list(range(60, 80))


def test_a_control_trains_in_full_only_if_a_brief_one_misses(monkeypatch, stack_sizes):
    turned = global_experiment(made_up_molecules(1100).turned(0).sample(), Options())
    attempts = [Attempt(turned, Seed(0))]
    assert controls.run_controls(attempts, silent)[0] < 0.7
    assert len(stack_sizes) == 1
    monkeypatch.setattr(controls, "_BRIEF_SHARE", 1e-3)
    assert controls.run_controls(attempts, silent)[0] < 0.7
    assert len(stack_sizes) == 3


def test_on_few_units_only_the_full_fit_vouches_for_its_power(monkeypatch):
    monkeypatch.setattr(controls, "_brief", None)
    turned = global_experiment(made_up_molecules(450).turned(0).sample(), QUICK)
    assert controls.run_controls([Attempt(turned, Seed(0))], silent)[0] < 0.7


def test_a_fit_that_learns_nothing_stops_halfway():
    sample = made_up_molecules(900).turned(0).sample()
    learner = global_experiment(sample, Options()).learner
    rows, ends = torch.arange(900).split(600), []
    for seed in range(3):
        shares = []
        training.fit(Discrimination(learner, SO3), *rows, Seed(seed), shares.append)
        ends.append(shares[-1])
    assert min(ends) == 0.5


def test_the_diagnosis_repeats_no_test_and_prepares_nothing_anew(monkeypatch, stack_sizes):
    sample = made_up_molecules(450).turned(0).sample()
    overall = run_global(sample, QUICK)
    stack_sizes.clear()
    monkeypatch.setattr("symaudit.symmetry.kinds.clouds.rows.make_tokens", None)
    found = {
        each.group: each for each in search.run_diagnosis(sample, QUICK, overall=overall).tests
    }
    assert (found["so3"].m, found["so3"].detectable) == (overall.m, overall.detectable)
    assert max(stack_sizes) == 3


def test_jobs_run_at_once_on_a_thread_each(two_threads):
    both = threading.Barrier(2, timeout=60)

    def job(number):
        return lambda _: (both.wait(), number, torch.get_num_threads())[1:]

    assert on_cores([job(0), job(1)], CPU, silent) == [(0, 1), (1, 1)]
    assert torch.get_num_threads() == 2


def test_a_failed_job_stops_the_others(two_threads):
    def endless(progress):
        while True:
            progress(0.5)

    def failing(_):
        raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        on_cores([endless, failing], CPU, silent)
    assert torch.get_num_threads() == 2


def test_a_group_written_for_float64_keeps_to_the_callers_thread(two_threads):
    with default_dtype(torch.float64):
        group = MatrixGroup(
            name="own", dimension=3, sampler=lambda count, _: Rotation.random(count, 0).as_matrix()
        )
    found = on_cores([lambda _: threading.current_thread()] * 2, CPU, silent, group)
    assert set(found) == {threading.current_thread()}


def test_the_local_test_gives_the_same_on_two_threads(two_threads):
    sample = made_up_molecules(450).sample()
    on_two = run_local(sample, QUICK)
    torch.set_num_threads(1)
    for alone, shared in zip(run_local(sample, QUICK), on_two, strict=True):
        assert (shared.scale, shared.verdict) == (alone.scale, alone.verdict)
        assert shared.m == pytest.approx(alone.m, abs=0.02)


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.lists(st.integers(-5, 5), min_size=1, max_size=40), st.integers(-6, 6))
def test_a_value_gets_the_middle_rank_of_the_next_known_one(known, value):
    column = torch.tensor(known).float()[:, None]
    ranks = dict(zip(known, (rankdata(known) - 0.5) / len(known), strict=True))
    assert ranks_among(column, column)[:, 0].tolist() == pytest.approx([ranks[k] for k in known])
    nearest = min((each for each in known if each >= value), default=max(known))
    assert float(ranks_among(torch.tensor([[1.0 * value]]), column)) == pytest.approx(
        ranks[nearest]
    )
