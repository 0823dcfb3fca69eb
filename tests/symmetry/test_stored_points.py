"""Points at any scale, on any grid, in any cell, and with fill values among them."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from ase import Atoms
from ase.neighborlist import neighbor_list

from benchmarks.rows import Rows, made_up_molecules
from symaudit.symmetry import global_test
from symaudit.symmetry.kinds.clouds.data import Clouds
from symaudit.symmetry.kinds.clouds.geometry.blocks import make_blocks, per_row
from symaudit.symmetry.kinds.clouds.geometry.neighbours import first_points, nearest
from symaudit.symmetry.kinds.vectors.data import Vectors
from symaudit.symmetry.stats.seeds import Seed

from .outcomes import audit, codes, prepared

ALIGNED = made_up_molecules(450)
TURNED = ALIGNED.turned(seed=0)


def blobs(count, points=200):
    rng = np.random.default_rng(0)
    data = rng.exponential(size=(count, points, 3)) * rng.uniform(0.4, 1, (count, 1, 3))
    return Rows(list(data), None, np.zeros(count), "scalar").turned(seed=0)


def steps_of(rows):
    return per_row(make_blocks(rows.sample().data, Seed(0).on("cpu")), lambda block: block.step)


@pytest.mark.parametrize("factor", [1e-200, 1e-25, 1e-10, 1e25])
def test_the_verdict_is_the_same_at_any_scale(factor):
    usual, scaled = audit(ALIGNED), audit(ALIGNED.changed(lambda points: factor * points))
    assert usual.verdict == scaled.verdict == "strong"
    assert scaled.m == pytest.approx(usual.m, abs=0.05)
    assert codes(scaled) == codes(usual)
    vectors = np.random.default_rng(0).normal([4, 0, 0], 1, (100, 3))
    assert global_test(factor * vectors, effort="quick").verdict == "strong"


def test_warnings_give_lengths_in_the_stored_unit():
    rows = TURNED.changed(lambda points: 1e-10 * (points + np.array([0, 0, 500])).round(1))
    rounded, offset = prepared(rows.sample()).rows.caveats
    assert "steps of about 1e-11" in rounded.message
    assert "about 5e-08 from" in offset.message


@pytest.mark.parametrize("fill", [9.97e36, 9.969209968386869e36, 1e20, -9999, -999, 7e15])
@pytest.mark.parametrize("where", [1, slice(None)])
def test_a_fill_value_spoils_its_row_alone(fill, where):
    data = [row.copy() for row in TURNED.data]
    data[7][2, where] = np.float32(fill)
    assert Clouds.from_rows(data).spoiled().nonzero()[0].tolist() == [7]
    assert Vectors(np.array([row[2] for row in data])).spoiled().nonzero()[0].tolist() == [7]


def test_a_row_with_a_fill_value_is_skipped():
    data = [row.copy() for row in TURNED.data]
    data[7][2, 1] = 9.97e36
    result = audit(replace(TURNED, data=data))
    assert (result.verdict, codes(result)) == ("none", ["rows_skipped"])


def test_a_measured_value_is_no_fill_value():
    points = np.random.default_rng(0).integers(-1200, 1200, (200, 50, 3))
    assert (points == -999).any()
    assert not Clouds.from_rows(points).spoiled().any()
    assert not Clouds.from_rows(points * 1e20).spoiled().any()


STEPS = np.array([0.013, 0.11, 0.002])


def on_grid(points):
    return (points / STEPS).round() * STEPS


@pytest.mark.parametrize(
    ("later", "share"),
    [
        (lambda points, rng: points, 1),
        (lambda points, rng: points.astype(np.float16), 1),
        (lambda points, rng: points + rng.normal(0, 0.01, points.shape), 1),
        (lambda points, rng: points * rng.uniform(1, 1.02), 0.9),
    ],
    ids=["nothing", "a cast", "noise", "a scale per row"],
)
def test_the_coarsest_step_of_three_is_found_whatever_came_later(later, share):
    rng = np.random.default_rng(0)
    steps = steps_of(blobs(100).changed(lambda points: later(on_grid(points), rng)))
    assert ((steps / STEPS.max() - 1).abs() < 0.03).float().mean() >= share


def test_a_step_per_axis_is_found_in_small_molecules_and_not_without_one():
    assert steps_of(TURNED.changed(on_grid)).median() == pytest.approx(STEPS.max(), rel=0.02)
    for rows in (ALIGNED, TURNED, blobs(100), ALIGNED.some(1).copied(50, 0.01, seed=0)[0]):
        assert steps_of(rows).max() < 1e-4


def test_a_grid_with_a_step_per_axis_is_no_bias(monkeypatch):
    rows = blobs(450).changed(on_grid)
    result = audit(rows)
    assert (result.verdict, codes(result)) == ("none", ["rounded"])
    monkeypatch.setattr(
        "symaudit.symmetry.kinds.clouds.geometry.rounding.grid_steps",
        lambda points, *_: points.new_zeros(len(points), 3),
    )
    assert audit(rows).p_value < 0.01


@pytest.mark.parametrize("pbc", [(1, 1, 1), (1, 0, 1), (0, 1, 0)])
@pytest.mark.parametrize(("atoms", "count"), [(1, 48), (3, 12), (12, 4), (12, 48)])
def test_neighbours_in_a_sheared_cell_are_those_of_ase(atoms, count, pbc):
    rng = np.random.default_rng(atoms)
    shears = np.eye(3) + np.tril(rng.integers(-4, 5, (5, 3, 3)), -1)
    cells = shears @ (np.diag([3, 5, 9]) + rng.normal(0, 0.4, (5, 3, 3)))
    points = rng.uniform(-1, 2, (5, atoms, 3)) @ (cells * np.array(pbc)[:, None] + np.eye(3))
    [block] = make_blocks(Clouds.from_rows(points, cell=cells, pbc=pbc), Seed(0).on("cpu"))
    found = nearest(block, first_points(block, 1), count).distances[:, 0]
    for row, distances in enumerate(found):
        structure = Atoms(positions=points[row], cell=cells[row], pbc=pbc)
        first, apart = neighbor_list("id", structure, float(distances[-1]) + 0.1)
        expected = np.sort(apart[first == int(block.place[row, 0])])[:count]
        torch.testing.assert_close(distances, torch.tensor(expected).float(), atol=0.01, rtol=0)


def test_rows_shifted_and_wrapped_into_their_cells_show_no_direction(monkeypatch):
    boxed = replace(ALIGNED, cell=np.tile(14 * np.eye(3), (len(ALIGNED), 1, 1))).turned(seed=0)
    pairs = zip(boxed.data, boxed.cell, strict=True)
    shifted = [(x - x.mean(0) + [0, 0, 2]) @ np.linalg.inv(cell) % 1 @ cell for x, cell in pairs]
    rows = replace(boxed, data=shifted)
    assert audit(rows).verdict == "none"
    monkeypatch.setattr("symaudit.symmetry.kinds.clouds.rows.gathered", lambda block: block)
    assert audit(rows).p_value < 0.01
