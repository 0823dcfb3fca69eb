from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.spatial.transform import Rotation

from benchmarks.rows import made_up_images, made_up_molecules
from symaudit.symmetry.audits.advice import advise
from symaudit.symmetry.audits.diagnosis.conclusion import (
    SubgroupEvidence,
    conclude,
)
from symaudit.symmetry.audits.diagnosis.search import run_diagnosis
from symaudit.symmetry.audits.global_ import run_global
from symaudit.symmetry.groups.spatial import AXES
from symaudit.symmetry.groups.subgroups import ROTATIONS, ROTATIONS_AND_MIRRORS, about
from symaudit.symmetry.kinds.clouds.data import Clouds
from symaudit.symmetry.options import Options
from symaudit.symmetry.sample import Sample

FRAMES = made_up_molecules(1).copied(1500, 0.05, seed=0)[0]
TILTED = np.array([1.0, 2.0, 2.0]) / 3
QUICK = Options(effort="quick")
SPATIAL = {
    subgroup.name: subgroup
    for subgroup in (
        ROTATIONS_AND_MIRRORS,
        ROTATIONS,
        *(
            about(family, axis, name)
            for family in ("so2", "c4", "c2", "mirror")
            for name, axis in {**AXES, "axis": torch.tensor(TILTED).float()}.items()
        ),
    )
}


def test_spins_about_y():
    found = run_diagnosis(FRAMES.spun([0, 1, 0], seed=0).sample(), QUICK)
    assert found.preserved == ["so2-y"]
    assert {"so3", "so2-x", "so2-z"} <= set(found.broken)
    assert "upright along y, free to spin about it" in found.text
    assert "Augmenting with spins about y" in advise(None, [], found).text


def test_spins_about_a_tilted_axis():
    found = run_diagnosis(FRAMES.spun(TILTED, seed=0).sample(), QUICK)
    assert found.preserved == ["so2-axis"]
    (test,) = (test for test in found.tests if test.group == "so2-axis")
    assert test.axis == pytest.approx(TILTED, abs=0.01)


def test_a_tilted_mirror():
    mirror = np.eye(3) - 2 * np.outer(TILTED, TILTED)
    rows = FRAMES.rotated(np.array([np.eye(3), mirror] * (len(FRAMES) // 2)))
    found = run_diagnosis(rows.sample(), QUICK)
    assert found.preserved == ["mirror-axis"]
    assert found.tests[-1].axis == pytest.approx(TILTED, abs=0.01)


def test_flat_rows_in_a_tilted_plane():
    tilt = Rotation.align_vectors(TILTED, [0, 0, 1])[0].as_matrix()
    flat = np.random.default_rng(0).exponential(size=(900, 8, 3)) * [2, 1, 0]
    found = run_diagnosis(Sample(Clouds.from_rows(flat @ tilt.T)), QUICK)
    assert found.tests[-1].axis == pytest.approx(TILTED, abs=0.01)
    assert "mirror-axis" not in found.broken


def test_images_of_which_half_are_flipped():
    rng = np.random.default_rng(5)
    rows = made_up_images(1200).changed(lambda image: image[:, :: rng.choice([1, -1])])
    found = run_diagnosis(rows.sample(), QUICK)
    assert found.preserved == ["flip"]
    assert set(found.broken) == {"o2", "so2", "d4", "c4", "c2", "flip-vertical"}
    assert found.text.endswith("left-right symmetric only.")


def test_nothing_is_preserved_without_the_power_to_see_it_broken():
    found = run_diagnosis(made_up_images(20).turned(seed=0).sample(), QUICK)
    assert (found.preserved, found.augmentation, found.code) == ([], None, None)


def test_a_group_that_the_global_test_broke_is_not_preserved():
    sample = made_up_images(600).turned(seed=0).sample()
    overall = run_global(sample, QUICK)
    assert "c4" in run_diagnosis(sample, QUICK, overall=overall).preserved
    biased = replace(overall, p_value=1e-6, verdict="weak")
    assert {"c4", "d4"} <= set(run_diagnosis(sample, QUICK, overall=biased).broken)


def test_atom_order_has_no_diagnosis():
    assert run_diagnosis(FRAMES.some(20).sample(), Options(group="permutation")) is None


def concluded(p_values):
    return conclude(
        [SubgroupEvidence(SPATIAL[name], 0.5, p, 0.55) for name, p in p_values.items()], 10
    )


@pytest.mark.parametrize(
    ("p_values", "preserved", "broken"),
    [
        ({"so3": 0.5, "so2-x": 1e-5, "mirror-x": 0.5}, ["mirror-x"], ["so3", "so2-x"]),
        ({"so2-x": 0.005}, [], []),
        ({"so3": 1e-5, "so2-x": 0.5, "so2-y": 0.5}, [], ["so3"]),
        ({"c2-z": 1e-5, "mirror-x": 0.5, "mirror-y": 0.5}, [], ["c2-z"]),
        ({"so2-z": 0.5, "mirror-x": 0.5, "mirror-y": 1e-5}, [], ["mirror-y"]),
    ],
)
def test_verdicts_never_contradict_each_other(p_values, preserved, broken):
    found = concluded(p_values)
    assert (found.preserved, found.broken) == (preserved, broken)


def test_the_augmentation_names_only_what_adds_something():
    assert concluded(dict.fromkeys(SPATIAL, 0.5)).augmentation == "random rotations and reflections"
    found = concluded(dict.fromkeys(["so2-z", "mirror-x", "mirror-y"], 0.5))
    assert found.augmentation == "spins about z and mirroring in x"
