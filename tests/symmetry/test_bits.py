"""`bits` against poses whose confinement is known."""

import numpy as np
import pytest

from benchmarks.bits import figures, posed_within, true_bits
from benchmarks.rows import made_up_images, made_up_molecules
from symaudit.symmetry import global_test
from symaudit.symmetry.options import Options

QUICK = {"effort": "quick", "device": "cpu"}


def in_cap(count, share, seed=0):
    """Unit vectors, uniform over this share of the sphere."""
    rng = np.random.default_rng(seed)
    height, angle = 1 - 2 * share * rng.random(count), 2 * np.pi * rng.random(count)
    across = np.sqrt(1 - height**2)
    return np.stack([across * np.cos(angle), across * np.sin(angle), height], 1)


@pytest.mark.parametrize("bits", [1, 3, 6])
def test_bits_lie_just_under_the_truth(bits):
    assert 0.8 * bits < global_test(in_cap(2000, 2.0**-bits), **QUICK).bits < bits + 0.1


def test_a_favoured_pose_far_from_the_stored_one_is_counted():
    both_poles = in_cap(2000, 1 / 32) * np.resize([1, -1], 2000)[:, None]
    assert 3.2 < global_test(both_poles, **QUICK).bits < 4.1


@pytest.mark.parametrize("seed", range(3))
def test_the_luck_of_few_rows_is_not_counted(seed):
    aligned = np.random.default_rng([seed, 1]).random((60, 1)) < 0.5
    rows = np.where(aligned, in_cap(60, 1 / 16, seed), in_cap(60, 1, seed + 9))
    truth = (17 * np.log2(8.5) + 15 * np.log2(0.5)) / 32
    assert global_test(rows, seed=seed, **QUICK).bits < truth + 0.1


def test_a_rigid_molecule_comes_close_to_the_truth():
    frames, _ = made_up_molecules(1).copied(1000, 0.02, 0)
    _, bits, _ = figures(posed_within(frames, 90, 0), Options(device="cpu"))
    assert 2.1 < bits < true_bits(90) + 0.1


def test_upright_images_have_two_bits_and_turned_ones_none():
    rows = made_up_images(600, side=12).changed(lambda image: image + 3 * np.eye(12)[:, :1])
    assert 1.8 < global_test(rows.data, **QUICK).bits <= 2
    assert figures(rows.turned(0), Options(**QUICK))[1] < 0.05


def test_without_a_bias_nothing_is_computed(monkeypatch):
    monkeypatch.delattr("symaudit.symmetry.audits.global_.measure_bits")
    assert global_test(in_cap(400, 1), **QUICK).bits == 0
