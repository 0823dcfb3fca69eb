"""Each name stands for the group that the audit tests under it, and is drawn evenly."""

from collections import Counter
from itertools import product

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

from symaudit.symmetry import MatrixGroup, RandomPose
from symaudit.symmetry.groups.exact import NAMES, ExactGroup
from symaudit.symmetry.groups.spatial import AXES, SO3
from symaudit.symmetry.groups.subgroups import ROTATIONS, ROTATIONS_AND_MIRRORS, about
from symaudit.symmetry.kinds import group_names
from symaudit.symmetry.kinds.images.subgroups import OF_IMAGES
from symaudit.symmetry.kinds.volumes.subgroups import OF_VOLUMES

TILTED = np.array([1.0, 2.0, 2.0]) / 3
OF_CLOUDS = [
    ROTATIONS_AND_MIRRORS,
    ROTATIONS,
    *(
        about(family, axis, name)
        for family in ("so2", "c4", "c2", "mirror")
        for name, axis in {**AXES, "axis": torch.tensor(TILTED).float()}.items()
    ),
]
SUBGROUPS = {it.name: it for it in (*OF_VOLUMES, *OF_IMAGES, *OF_CLOUDS)}


def axis_for(name):
    return 3 * TILTED if name.endswith("axis") else None


def drawn(group, count, **options):
    pose = RandomPose(group, seed=0, **options)
    return np.stack([pose.draw() for _ in range(count)])


def test_every_name_of_an_audit_or_a_diagnosis_is_taken():
    assert {*NAMES} == {*group_names(), *SUBGROUPS}


@pytest.mark.parametrize("name", SUBGROUPS)
def test_the_elements_are_those_of_the_audit_with_the_same_moments(name):
    found, group = drawn(name, 1000, axis=axis_for(name)), SUBGROUPS[name].group
    assert found.dtype == np.float64
    assert_allclose(found @ found.mT - np.eye(group.dimension), 0, atol=1e-14)
    assert SUBGROUPS[name].holds(torch.tensor(found).float()).all()
    expected = group.draw(20_000, torch.Generator().manual_seed(0)).numpy()

    def moments(elements):
        flat = np.column_stack([elements.reshape(len(elements), -1), np.linalg.det(elements)])
        return np.vstack([flat.mean(0), flat.T @ flat / len(flat)])

    assert_allclose(moments(found), moments(expected), atol=0.13)


def test_rotations_follow_the_haar_measure():
    # The characters of the irreducible representations are orthonormal under it alone.
    angles = np.arccos((np.trace(drawn("so3", 6000), axis1=1, axis2=2) - 1) / 2)
    characters = np.sin((np.arange(3)[:, None] + 0.5) * angles) / np.sin(angles / 2)
    assert_allclose(characters @ characters.T / len(angles), np.eye(3), atol=0.08)


@pytest.mark.parametrize(("names", "size"), [(["c4-x", "c4-y"], 24), (["flip", "c2"], 4)])
def test_several_groups_are_drawn_as_the_one_that_they_make(names, size):
    counts = Counter(map(bytes, drawn(names, 60 * size)))
    assert len(counts) == size
    assert max(counts.values()) < 90


def test_each_oblique_group_has_its_own_axis():
    across = np.array([2.0, -1.0, 0.0])
    found = drawn(["so2-axis", "mirror-axis"], 40, axis={"so2-axis": TILTED, "mirror-axis": across})
    assert_allclose(found @ TILTED - TILTED, 0, atol=1e-14)
    assert {*np.linalg.det(found).round()} == {-1, 1}


@pytest.mark.parametrize("subgroups", [OF_CLOUDS[::2], OF_IMAGES, OF_VOLUMES])
def test_one_group_covers_another_as_the_diagnosis_holds(subgroups):
    exact = {it: ExactGroup(it.name, axis_for(it.name)) for it in subgroups}
    for outer, inner in product(subgroups, repeat=2):
        assert exact[outer].covers(exact[inner]) == inner.within(outer), (outer.name, inner.name)


def test_a_users_own_group():
    cos, sin = np.cos(thirds := np.arange(3) * 2 * np.pi / 3), np.sin(thirds)
    members = np.array([[cos, -sin], [sin, cos]]).transpose(2, 0, 1)
    c3 = MatrixGroup(name="c3", dimension=2, members=members)
    assert_allclose(np.linalg.matrix_power(drawn(c3, 9), 3) - np.eye(2), 0, atol=1e-6)
    points = np.arange(10.0).reshape(5, 2)
    assert_allclose(RandomPose(c3, seed=0)({"pos": points})["pos"], points @ drawn(c3, 1)[0].T)
    sampled = drawn(SO3, 5)
    assert_allclose(sampled @ sampled.mT - np.eye(3), 0, atol=1e-14)
    assert_allclose(sampled, drawn(SO3, 5))
    assert len({*map(bytes, sampled)}) == 5
