"""Randomly posed rows that a naive test calls biased. Each is also run without its remedy."""

import io
from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image
from scipy.spatial.transform import Rotation

from benchmarks.rows import made_up_images, made_up_molecules
from symaudit.symmetry import InputError, global_test, local_test, task_test
from symaudit.symmetry.audits.global_ import run_global
from symaudit.symmetry.kinds.clouds.data import Clouds
from symaudit.symmetry.options import Options
from symaudit.symmetry.sample import Sample

MOLECULES = made_up_molecules(1200).turned(seed=0)


def audit(rows, **options):
    return global_test(rows.data, species=rows.species, effort="quick", device="cpu", **options)


def codes(result):
    return [warning.code for warning in result.warnings]


def assert_no_bias(result, inconclusive_since=None):
    """The verdict is `none`, unless the caller names the one reason for which it cannot be."""
    assert result.verdict == ("inconclusive" if inconclusive_since else "none")
    assert not inconclusive_since or inconclusive_since in result.warnings[-1].message
    assert result.low - 0.03 < 0.5 < result.high + 0.03


def ignore_copies(monkeypatch):
    monkeypatch.setattr("symaudit.symmetry.stats.units.find_copies", lambda _, ids: ids)
    monkeypatch.setattr("symaudit.symmetry.stats.units.find_turned_copies", lambda _, ids: ids)


def assert_fooled(result):
    assert result.p_value < 0.01


@pytest.mark.parametrize("offset", [[0, 0, 30], [5e5, 4e6, 1e6], [1e9, -2e9, 5e8]])
def test_an_offset(offset):
    rows = MOLECULES.changed(lambda points: points + offset)
    result = audit(rows)
    assert_no_bias(result)
    assert "offset" in codes(result)
    assert_fooled(audit(rows, origin="stored"))


STORAGE = {
    "one decimal": lambda points: (points / 3).round(1),
    "a shifted grid": lambda points: (points / 0.37).round() * 0.37 + [0.017, 3.3, -0.4],
    "float16 far out": lambda points: (points + np.array([600, 10, 0])).astype(np.float16),
    "bfloat16": lambda points: torch.tensor(points + 50).bfloat16().double().numpy(),
}


@pytest.mark.parametrize("storage", STORAGE)
def test_rounded_coordinates(storage, monkeypatch):
    rows = MOLECULES.changed(STORAGE[storage])
    result = audit(rows)
    # Steps of 0.5 and 0.25 leave these molecules too little shape to rule a bias out.
    assert_no_bias(result, "rounded too coarsely" if "float16" in storage else None)
    assert "rounded" in codes(result)
    monkeypatch.setattr(
        "symaudit.symmetry.kinds.clouds.geometry.blocks.dither",
        lambda points, *_: (0 * points, torch.zeros(len(points))),
    )
    assert_fooled(audit(rows))


@pytest.mark.parametrize("with_species", [True, False])
def test_points_sorted_along_an_axis(with_species):
    orders = [(points @ [1, 0.5, 0]).argsort() for points in MOLECULES.data]
    data, species = (
        [row[order] for row, order in zip(rows, orders, strict=True)]
        for rows in (MOLECULES.data, MOLECULES.species)
    )
    rows = replace(MOLECULES, data=data, species=species if with_species else None)
    assert_no_bias(audit(rows))
    assert_fooled(audit(rows, ordered=True))
    scales = local_test(rows.data, species=rows.species, effort="quick")
    assert min(scale.p_value for scale in scales) > 0.01


@pytest.mark.parametrize("made_up", [made_up_molecules, made_up_images])
def test_near_copies(made_up, monkeypatch):
    rows, units = made_up(100).turned(seed=1).copied(10, 0.03, seed=0)
    result = audit(rows)
    assert_no_bias(result)
    assert (result.units, result.scope) == (100, "units")
    assert "near_duplicates" in codes(result)
    assert_no_bias(audit(rows, units=units))
    ignore_copies(monkeypatch)
    assert_fooled(audit(rows))


@pytest.mark.parametrize("rows_per_id", [1, 5])
def test_near_copies_under_different_ids(rows_per_id):
    rows, _ = made_up_molecules(40).turned(seed=1).copied(25, 0.03, seed=0)
    result = audit(rows, units=np.arange(len(rows)) // rows_per_id)
    assert_no_bias(result)
    assert result.units == 40


def test_stated_units_that_all_look_alike_are_aligned():
    rows, _ = made_up_molecules(1).copied(400, 0.03, seed=0)
    result = audit(rows, units=np.arange(400) // 10)
    assert (result.verdict, result.scope, result.units) == ("strong", "units", 40)


def test_near_copies_do_not_make_a_label_informative(monkeypatch):
    rows, _ = made_up_molecules(40).turned(seed=1).copied(25, 0.03, seed=0)
    given = {"species": rows.species, "kind": "scalar"}
    assert task_test(rows.data, rows.label, **given).verdict != "informative"
    ignore_copies(monkeypatch)
    assert task_test(rows.data, rows.label, **given).verdict == "informative"


def test_one_trajectory_is_aligned_but_holds_few_poses():
    rows, _ = made_up_molecules(1).copied(400, 0.03, seed=0)
    result = audit(rows)
    assert (result.verdict, result.scope) == ("strong", "rows")
    assert "few_independent_poses" in codes(result)


def test_crystal_text_has_no_orientation_to_test():
    text = Clouds.from_rows(
        MOLECULES.data[:20], species=MOLECULES.species[:20], cell=9 * np.eye(3), oriented=False
    )
    assert run_global(Sample(text), Options(effort="quick")).group == "permutation"
    with pytest.raises(InputError, match="holds no orientation"):
        run_global(Sample(text), Options(group="so3"))


def test_jpeg_blocks_that_start_in_one_corner(monkeypatch):
    def compressed(pixels):
        file = io.BytesIO()
        Image.fromarray((128 + 40 * pixels).clip(0, 255).astype("u1")).save(file, "JPEG", quality=8)
        return np.asarray(Image.open(file))

    rows = made_up_images(1500, side=20).turned(seed=0).changed(compressed)
    result = audit(rows)
    assert_no_bias(result)
    assert "compressed" in codes(result)
    monkeypatch.setattr("symaudit.symmetry.kinds.images.rows._BLOCK_NOISE", 0)
    assert_fooled(global_test(rows.data))


def test_oblong_images_of_odd_sizes():
    rng = np.random.default_rng(0)
    whole = made_up_images(600, side=47)
    rows = whole.changed(lambda image: 3 + image[: rng.integers(20, 47)]).turned(seed=0)
    result = audit(rows)
    assert_no_bias(result)
    assert "compressed" not in codes(result)


def test_neighbours_that_lie_in_one_line():
    rng = np.random.default_rng(1)
    fcc = (1 - np.eye(3)) / 2 * rng.uniform(3, 5, (2000, 1, 1))
    cells = (fcc @ Rotation.random(2000, rng).as_matrix()).round(4)
    species = rng.integers(20, 80, (2000, 1))
    assert_no_bias(global_test(np.zeros((2000, 1, 3)), species=species, cell=cells, effort="quick"))


def test_a_lattice_of_atoms_is_not_rounding():
    rng, grid = np.random.default_rng(0), np.indices((16,) * 3).reshape(3, -1).T
    fcc = grid[grid.sum(1) % 2 == 0] / 2 - 4
    data = [
        fcc[np.linalg.norm(fcc - rng.random(3), axis=1) < rng.uniform(2.4, 2.8)]
        * rng.uniform(3.8, 4.1)
        for _ in range(100)
    ]
    species = [rng.choice([46, 47, 78, 79], len(points)) for points in data]
    assert global_test(data, species=species, effort="quick").verdict == "strong"


def test_a_constant_channel():
    rows = made_up_images(200, side=50).turned(seed=0)
    assert_no_bias(audit(rows.changed(lambda image: np.dstack([image, np.full_like(image, 255)]))))


def test_one_large_stated_unit_among_single_rows():
    units = np.r_[np.arange(700), np.zeros(200, int)]
    result = audit(MOLECULES[units], units=units)
    assert (result.scope, result.units) == ("units", 700)
    assert result.p_value > 0.01
