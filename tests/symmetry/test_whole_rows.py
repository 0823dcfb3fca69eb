"""Labels that a turn changes, poses that only name a source, and fill values in labels."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from benchmarks.planted import at_two_heights, by_height, trajectories
from benchmarks.rows import made_up_images, made_up_molecules, read
from symaudit.symmetry import task_test
from symaudit.symmetry.learning.targets import without_fill_values
from symaudit.symmetry.sample import Label
from symaudit.symmetry.stats.seeds import Seed

from .tables import BY_NAME
from .test_kind_contract import COUNT, CPU, MOVABLE, data_of, gap, moved, prepare_rows

ALIGNED = made_up_molecules(240)
TURNED = ALIGNED.turned(seed=0)
RUNS, RUN_OF = trajectories(made_up_molecules(1).copied(300, 0.03, seed=0)[0], 3, seed=0)


def task(rows, **options):
    options = {"kind": rows.kind, "species": rows.species, "effort": "quick", **options}
    return task_test(rows.data, rows.label, **options)


def assert_changed_by_turning(result):
    assert (result.verdict, result.advice) == ("informative", "careful")
    assert result.whole_row.t > 1.2
    assert result.changed_by_turning
    assert not result.pose_identifies_source


def assert_shortcut(result):
    assert result.pose_identifies_source
    assert [warning.code for warning in result.warnings] == ["pose_identifies_source"]
    assert result.verdict != "informative"
    assert result.advice != "careful"
    assert not result.changed_by_turning


@pytest.mark.parametrize(("kind", "name"), [pair for pair in MOVABLE if "-" not in pair[1]])
def test_posing_a_whole_row_is_the_same_as_moving_it(kind, name):
    data, group = data_of(kind), BY_NAME[name]
    g, index = group.draw(COUNT, Seed(1).on(CPU)), torch.arange(0, COUNT, 2)
    elements = group.orbits(COUNT, 3, Seed(2).on(CPU))
    stored, turned = (
        prepare_rows(each, group, CPU, Seed(0)).whole_rows(index, poses[index], Seed(3))
        for each, poses in ((data, elements @ g[:, None]), (moved(data, g), elements))
    )
    tables = ([rows.invariants, rows.measures, *rows.details] for rows in (stored, turned))
    # A wrong pose gives about 1.
    assert all(gap(*pair) < 0.25 for pair in zip(*tables, strict=True))


@pytest.mark.parametrize("rows", [TURNED, ALIGNED], ids=["turned", "aligned"])
def test_a_height_is_changed_by_turning(rows):
    assert_changed_by_turning(task(by_height(rows)))


def test_a_height_among_sizes_that_span_six_orders():
    rng = np.random.default_rng(0)
    rows = TURNED.changed(lambda points: points * 10 ** rng.uniform(0, 6))
    assert_changed_by_turning(task(by_height(replace(rows, species=None))))


def test_a_height_that_is_also_the_length_is_not_ruled_out():
    rng = np.random.default_rng(0)
    rods = rng.normal(size=(240, 100, 3)) * [1, 2, 4] * rng.uniform(0.5, 2, (240, 1, 1))
    result = task(by_height(replace(ALIGNED, data=list(rods), species=None)))
    assert result.whole_row.t < 1.2
    assert "a turn changes" in result.reason


def test_a_height_is_unchanged_by_spins_about_z():
    assert task(by_height(TURNED), group="so2-z").verdict == "uninformative"


def test_a_height_among_other_columns_is_not_missed():
    noise = np.random.default_rng(0).normal(size=(len(TURNED), 7))
    result = task(replace(TURNED, label=np.c_[noise, by_height(TURNED).label]))
    assert "one column" in result.reason


def test_the_height_of_a_shape_in_an_image():
    rng, images = np.random.default_rng(0), np.zeros((300, 20, 20))
    corners, sides = rng.integers(1, 5, (300, 2)), rng.integers(4, 15, (300, 2))
    for image, (top, left), (height, width) in zip(images, corners, sides, strict=True):
        image[top : top + height, left : left + width] = rng.uniform(0.3, 1, (height, width))
    rows = replace(made_up_images(300), data=list(images)).turned(seed=0)
    assert_changed_by_turning(task(by_height(rows)))


def test_a_component_of_a_vector():
    vectors = np.random.default_rng(0).normal(size=(300, 3))
    assert_changed_by_turning(task_test(vectors, np.abs(vectors[:, 2])))
    assert task_test(vectors, np.linalg.norm(vectors, axis=1)).verdict == "uninformative"


def test_a_position_decides_a_class_only_about_the_stored_origin():
    rows = at_two_heights(TURNED, seed=0)
    assert_changed_by_turning(task(rows, origin="stored"))
    assert task(rows).verdict != "informative"


@pytest.mark.parametrize("rows", [TURNED, ALIGNED], ids=["turned", "aligned"])
def test_a_label_that_the_shape_settles_is_uninformative(rows):
    result = task(replace(rows, label=np.array([row.var(0).sum() for row in rows.data])))
    assert (result.verdict, result.advice) == ("uninformative", "augment")
    assert result.whole_row.t == pytest.approx(1, abs=0.05)


def test_furniture_is_seen_to_stand_upright(shared_data):
    furniture = read(shared_data, "modelnet10", 500).changed(lambda points: points[:256])
    assert_changed_by_turning(task(furniture.swiss_roll(0.5, seed=0)))


@pytest.mark.parametrize("kind", ["class", "scalar"])
def test_few_rows_cannot_rule_out_a_class_that_needs_the_object(kind):
    coins = np.random.default_rng(0).integers(2, size=len(TURNED))
    assert task(replace(TURNED, label=coins, kind=kind)).verdict == "inconclusive"


@pytest.mark.parametrize("units", [None, RUN_OF], ids=["found", "stated"])
def test_a_pose_that_names_the_trajectory(units):
    result = task(RUNS, units=units)
    assert result.t > 1.2
    assert_shortcut(result)
    assert result.advice == "augment"


def test_a_class_that_is_the_trajectory():
    assert_shortcut(task(replace(RUNS, label=RUN_OF, kind="class"), units=RUN_OF))


def test_a_pose_that_names_one_of_many_units():
    rows, units = trajectories(made_up_molecules(1).copied(300, 0.03, seed=0)[0], 10, seed=0)
    assert_shortcut(task(rows, units=units))


def test_a_pose_that_also_predicts_within_the_trajectories():
    assert_changed_by_turning(task(by_height(RUNS), units=RUN_OF))


def test_a_pose_that_names_the_lab():
    rows, labs = trajectories(ALIGNED, 2, seed=0)
    assert_shortcut(task(rows, by=labs))
    # Sources that explain nothing. Nor is a label that aligned poses predict known to change.
    unexplained = task(rows, by=np.arange(len(rows)) // 80)
    assert (unexplained.verdict, unexplained.changed_by_turning) == ("informative", False)


def test_a_fill_value_in_a_label_is_missing():
    rows = TURNED.some(150)
    # Which rows are filled follows the pose, so as numbers they would be evidence.
    filled = rows.labelled_by_first_bond().label == 1
    fills = np.resize([9.97e36, 1e20, -9999], len(rows))
    marked, missing = (
        replace(rows, label=np.where(filled, x, rows.label)) for x in (fills, np.nan)
    )
    assert task(marked) == task(missing)


@pytest.mark.parametrize(
    ("kind", "values", "kept"),
    [
        ("scalar", [1e15, 1e18, 1e20, 1e21], 4),
        ("scalar", [3, 650, 999, 1200], 4),
        ("scalar", [-400, -380, -9999.9, 1.7e308], 2),
        ("vector", [[1, 2, 3], [2, 1, 0], [1, 1e20, 1]], 2),
        ("class", [0, 1, 1, -9999], 3),
        ("class", ["a", "b", "-9999"], 3),
    ],
)
def test_only_a_mark_far_from_the_other_values_is_a_fill_value(kind, values, kept):
    found = without_fill_values(Label.from_rows("y", kind, values)).values
    known = found >= 0 if kind == "class" else np.isfinite(found.reshape(len(found), -1)).all(1)
    assert known.sum() == kept
