"""What every group must do. A new group joins when a kind lists it."""

import pytest
import torch
from scipy.stats import ks_2samp

from symaudit.symmetry import InputError, MatrixGroup
from symaudit.symmetry.groups.base import turn
from symaudit.symmetry.groups.permutation import Permutations
from symaudit.symmetry.groups.spatial import rotations
from symaudit.symmetry.groups.subgroups import about
from symaudit.symmetry.kinds import KINDS, group_names
from symaudit.symmetry.kinds.images.subgroups import OF_IMAGES
from symaudit.symmetry.stats.seeds import Seed, normal, uniform

from .tables import ALL_KINDS, BY_NAME

CPU = torch.device("cpu")
TILTED = torch.tensor([1.0, 2.0, 2.0]) / 3
ALL = [
    *BY_NAME.values(),
    Permutations(7),
    *(subgroup.group for subgroup in OF_IMAGES),
    *(about(family, TILTED, "axis").group for family in ("so2", "c2", "c4", "mirror")),
]
MATRIX = [group for group in ALL if isinstance(group, MatrixGroup)]


def each(groups):
    return pytest.mark.parametrize("group", groups, ids=lambda group: group.name)


def is_haar(group):
    """Only the Haar measure is unchanged when each draw is composed with another one."""
    first, second, third = group.draw(12_000, Seed(0).on(CPU)).chunk(3)
    plain, shifted = (x.flatten(1).float() for x in (first, group.compose(second, third)))
    probes = normal(Seed(1).on(CPU), plain.shape[1], 4)
    pairs = zip((plain @ probes).T, (shifted @ probes).T, strict=True)
    return all(ks_2samp(a.round(decimals=2), b.round(decimals=2)).pvalue > 1e-4 for a, b in pairs)


def test_the_command_line_lists_every_group():
    assert set(group_names()) == {group.name for kind in KINDS for group in kind.rows.groups}


def test_a_name_means_one_group_in_every_kind():
    groups = (group for kind in ALL_KINDS for group in kind.rows.groups)
    assert [group.name for group in groups if group is not BY_NAME[group.name]] == []


@each(ALL)
def test_group_laws(group):
    a, b, c = group.draw(60, Seed(0).on(CPU)).chunk(3)
    identity = group.identity(CPU).expand_as(a)
    torch.testing.assert_close(group.compose(a, group.inverse(a)), identity)
    torch.testing.assert_close(group.compose(identity, a), a)
    torch.testing.assert_close(
        group.compose(group.compose(a, b), c), group.compose(a, group.compose(b, c))
    )


@each(ALL)
def test_draws_follow_the_haar_measure(group):
    assert is_haar(group)


def test_uniform_angles_about_uniform_axes_are_not_haar():
    def sampler(count, generator):
        axes = torch.nn.functional.normalize(normal(generator, count, 3), dim=1)
        return rotations(axes, torch.pi * uniform(generator, count))

    assert not is_haar(MatrixGroup(name="naive", dimension=3, sampler=sampler))


@each(ALL)
def test_an_orbit_starts_with_the_stored_pose(group):
    orbits = group.orbits(5, 3, Seed(0).on(CPU))
    torch.testing.assert_close(orbits[:, 0], group.identity(CPU).expand_as(orbits[:, 0]))


@each(MATRIX)
def test_the_pose_of_vectors_turns_with_them(group):
    vectors = normal(Seed(0).on(CPU), 50, group.dimension, group.dimension)
    g = group.draw(50, Seed(1).on(CPU))
    moved = turn(vectors, g[:, None])[:, 0]
    torch.testing.assert_close(group.pose_of(moved), g @ group.pose_of(vectors), atol=1e-3, rtol=0)


@pytest.mark.parametrize(
    ("name", "reflected"),
    [("so3", 0), ("o3", 0.5), ("d4", 0.5), ("c4", 0), ("cube", 0), ("cube-mirror", 0.5)],
)
def test_the_share_of_reflections(name, reflected):
    drawn = BY_NAME[name].draw(4000, Seed(0).on(CPU))
    assert float((drawn.det() < 0).float().mean()) == pytest.approx(reflected, abs=0.03)


@pytest.mark.parametrize("axis", range(3))
def test_spins_keep_their_axis_and_mirrors_reverse_it(axis):
    spins = BY_NAME[f"so2-{'xyz'[axis]}"].draw(9, Seed(0).on(CPU))
    torch.testing.assert_close(spins[:, :, axis], torch.eye(3)[axis].expand(9, 3))
    mirror = BY_NAME[f"mirror-{'xyz'[axis]}"].members[1]
    assert mirror.diagonal().tolist() == [-1 if i == axis else 1 for i in range(3)]


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({}, "either a sampler or its members"),
        ({"members": 2 * torch.eye(2)[None]}, "must be orthogonal"),
        ({"members": torch.stack([-torch.eye(2), torch.eye(2)])}, "identity first"),
    ],
)
def test_a_faulty_group_is_refused(given, cause):
    with pytest.raises(InputError, match=cause):
        MatrixGroup(name="mine", dimension=2, **given)
