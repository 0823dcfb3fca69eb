import itertools

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from symaudit.symmetry import InputError
from symaudit.symmetry.kinds.clouds.geometry.harmonics import DEGREES, harmonics, turned_moments
from symaudit.symmetry.learning.targets import LabelTarget
from symaudit.symmetry.sample import Label
from symaudit.symmetry.stats.ids import numbered
from symaudit.symmetry.stats.intervals import accuracy_interval
from symaudit.symmetry.stats.pvalues import norm_p_value, sum_p_value
from symaudit.symmetry.stats.seeds import Seed, normal
from symaudit.symmetry.stats.splits import make_splits, spread_over_units

from .tables import BY_NAME

quick = settings(max_examples=40, derandomize=True, deadline=None, database=None)
tables = arrays(
    float, st.tuples(st.integers(1, 5), st.integers(2, 4)), elements=st.sampled_from([0, 1])
)
unit_ids = st.lists(st.integers(0, 600), min_size=8, max_size=900, unique=True).flatmap(
    lambda values: st.lists(st.sampled_from(values), max_size=50).map(lambda more: values + more)
)


@quick
@given(tables)
def test_the_sum_test_equals_full_enumeration(table):
    sums = np.array([sum(choice) for choice in itertools.product(*table)])
    assert sum_p_value(table) == pytest.approx((sums >= table[:, 0].sum()).mean())


def test_both_p_values_are_uniform_under_the_null():
    rng, generator = np.random.default_rng(0), Seed(0).on("cpu")
    sums = [sum_p_value(rng.exponential(size=(30, 8)) ** 3) for _ in range(300)]
    norms = [norm_p_value(normal(generator, 30, 8, 3), generator) for _ in range(300)]
    for level in (0.05, 0.2, 0.5):
        slack = 3 * np.sqrt(level * (1 - level) / 300)
        for p_values in (sums, norms):
            assert np.mean(np.array(p_values) <= level) == pytest.approx(level, abs=slack)


def test_turned_copies_make_no_test_keener_than_independent_rows():
    scores = np.random.default_rng(0).normal(size=(100, 4))
    copies = np.stack([np.roll(scores, turns, 1) for turns in range(4)], 1).reshape(400, 4)
    units = np.arange(100).repeat(4)
    for mark, is_found in ((0.01, False), (0.5, True)):
        table = copies + np.array([mark, 0, 0, 0])
        vectors, ids = torch.tensor(table, dtype=torch.float32)[..., None], torch.tensor(units)
        p_values = sum_p_value(table, units), norm_p_value(vectors, Seed(0).on("cpu"), ids)
        assert max(p_values) < 0.001 if is_found else min(p_values) > 0.3


def test_a_p_value_is_never_zero():
    table = np.tile([1.0, 0, 0, 0], (500, 1))
    assert 0 < sum_p_value(table) < 1e-6
    assert 0 < norm_p_value(torch.tensor(table)[..., None], Seed(0).on("cpu")) < 1e-3


@pytest.mark.parametrize("units", [10, 100])
def test_intervals_cover_the_mean_of_rows_that_come_in_sets(units):
    rng, ids = np.random.default_rng(0), np.repeat(np.arange(units), 20)

    def misses(grouping):
        _, low, high = accuracy_interval(rng.random(units)[ids], [grouping], cross_fitted=False)
        return not low <= 0.5 <= high

    assert np.mean([misses(ids) for _ in range(400)]) < 0.07
    assert np.mean([misses(np.arange(len(ids))) for _ in range(100)]) > 0.4


@quick
@given(unit_ids, st.integers(0, 99))
def test_no_unit_is_on_two_sides_of_a_split(values, seed):
    units = numbered(np.array(values))
    splits = make_splits(units, Seed(seed))
    for split in splits:
        sides = [set(units[side]) for side in (split.train, split.check, split.test)]
        assert all(sides)
        assert sum(map(len, sides)) == units.max() + 1
    scored = np.concatenate([split.test for split in splits])
    assert len(set(scored)) == len(scored)


@quick
@given(unit_ids, st.integers(1, 100))
def test_rows_are_spread_over_as_many_units_as_possible(values, count):
    units = numbered(np.array(values))
    chosen = spread_over_units(units, count, Seed(0))
    assert len(set(chosen)) == min(count, len(units))
    assert len(set(units[chosen])) == min(count, units.max() + 1)


def test_turned_moments_are_the_moments_of_turned_points():
    points, g = normal(Seed(0).on("cpu"), 5, 9, 3) / 2, BY_NAME["o3"].draw(5, Seed(1).on("cpu"))
    turned = turned_moments(harmonics(points, DEGREES).mean(1, keepdim=True), g[:, None])
    expected = harmonics(points @ g.mT, DEGREES).mean(1, keepdim=True)
    torch.testing.assert_close(torch.cat(turned, 2), expected, atol=2e-3, rtol=1e-3)


@pytest.mark.parametrize(
    ("kind", "stored", "mirrored"),
    [
        ("scalar", [1, 2, 3], [1, 2, 3]),
        ("vector", [1, 2, 3], [-1, 2, 3]),
        ("pseudovector", [1, 2, 3], [1, -2, -3]),
        ("tensor", [1, 2, 3, 4, 5, 6], [1, -6, -5, -6, 2, 4, -5, 4, 3]),
    ],
)
def test_labels_under_a_mirror(kind, stored, mirrored):
    values = torch.tensor(Label.from_rows("y", kind, [stored]).values).float().view(1, 1, -1)
    posed = LabelTarget(kind, values, torch.ones(1, 1)).posed(BY_NAME["mirror-x"].members[None])
    assert posed[0, 1, 0].tolist() == mirrored


@pytest.mark.parametrize("value", [torch.nan, torch.inf, 1e30])
def test_a_value_that_is_not_finite_is_no_evidence(value):
    table = normal(Seed(0).on("cpu"), 30, 8, 3)
    table[3, 0, 1] = value
    with pytest.raises(InputError, match="not finite"):
        norm_p_value(table, Seed(1).on("cpu"))


def test_the_bounds_skip_only_what_the_draws_and_the_convolution_would_confirm(monkeypatch):
    table = np.random.default_rng(0).choice([-1.0, 1.0], (120, 8))
    for stored in (80, 90, 100, 110, 120):
        table[:, 0] = np.where(np.arange(120) < stored, 1, -1)
        chances = np.ones(1)
        for share in (table > 0).mean(1):
            chances = np.convolve(chances, [1 - share, share])
        assert sum_p_value(table) == pytest.approx(max(chances[stored:].sum(), 1e-9), rel=1e-3)
        vectors = torch.tensor(table)[..., None]
        with monkeypatch.context() as patch:
            patch.setattr("symaudit.symmetry.stats.pvalues._HOPELESS", 1e-300)
            drawn = norm_p_value(vectors, Seed(0).on("cpu"))
        assert norm_p_value(vectors, Seed(0).on("cpu")) == drawn


def test_the_rounding_of_a_mean_is_no_evidence():
    table = normal(Seed(0).on("cpu"), 1, 1, 40).repeat(2000, 7, 1)
    assert (table - table.mean(1, keepdim=True)).any()
    assert norm_p_value(table, Seed(0).on("cpu")) == 1
