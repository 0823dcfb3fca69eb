"""The fast forms of the clouds' geometry, against the plain ones."""

import numpy as np
import pytest
import torch
from e3nn import o3

from symaudit.symmetry.groups.spatial import O3
from symaudit.symmetry.kinds.clouds.geometry import harmonics as spherical
from symaudit.symmetry.kinds.clouds.geometry.axes import longest_axis, second_moment, shortest_axis
from symaudit.symmetry.kinds.clouds.geometry.harmonics import DEGREES, by_degree, harmonics
from symaudit.symmetry.kinds.clouds.geometry.lattices import reduction
from symaudit.symmetry.kinds.clouds.geometry.sorting import ascending, smallest
from symaudit.symmetry.stats.seeds import Seed, normal


@pytest.fixture
def generator():
    return Seed(0).on("cpu")


@pytest.mark.parametrize(
    ("width", "count"), [(1, 1), (4, 3), (99, 4), (103, 4), (512, 512), (777, 9)]
)
def test_smallest_is_topk(width, count, generator):
    values = normal(generator, width, 7, 5).permute(2, 1, 0)
    for each in (values, values.round(), values.where(values < 0, torch.inf)):
        before, places = each.clone(), smallest(each, count)
        assert torch.equal(each.gather(2, places), each.topk(count, largest=False).values)
        assert ascending(places).diff().all()
        assert torch.equal(ascending(each), each.sort().values)
        assert torch.equal(each, before)


@pytest.mark.parametrize("degrees", [range(1), range(3), range(1, 3), DEGREES])
def test_the_harmonics_are_those_of_e3nn(degrees, generator):
    vectors = normal(generator, 3, 3000, 3).double()
    expected = o3.spherical_harmonics(list(degrees), vectors, False, "norm")
    assert torch.allclose(harmonics(vectors, degrees), expected)


def test_so_is_the_coupling():
    expected = o3.wigner_3j(2, 1, 1)
    assert torch.allclose(spherical._coupling(torch.device("cpu")), expected, atol=1e-6)


def test_summed_harmonics_leave_out_the_masked(generator):
    vectors, mask = normal(generator, 200, 9, 5, 3) / 2, normal(generator, 200, 9) > 0
    expected = (harmonics(vectors, DEGREES) * mask[..., None, None]).sum(1)
    assert torch.allclose(spherical.summed_harmonics(vectors, mask), expected, atol=1e-3)


def test_moments_turn_and_mirror_in_every_channel_and_pose(generator):
    vectors = torch.nn.functional.normalize(normal(generator, 150, 4, 3), dim=2)
    elements = O3.orbits(150, 5, generator)
    expected = by_degree(harmonics(vectors[:, None] @ elements.mT, DEGREES), DEGREES)
    turned = spherical.turned_moments(harmonics(vectors, DEGREES), elements)
    for found, wanted in zip(turned, expected, strict=True):
        assert torch.allclose(found, wanted.flatten(2), atol=2e-5)


def test_the_axes_are_eigenvectors(generator):
    points = (normal(generator, 20, 200, 3) * torch.tensor([1, 2, 4])) @ O3.draw(20, generator)
    moment, axes = second_moment(points), torch.linalg.eigh(points.mT @ points).eigenvectors
    for find, column in ((shortest_axis, 0), (longest_axis, 2)):
        assert (find(moment, generator) * axes[..., column]).sum(1).abs().min() > 0.9999


def test_reduction_undoes_any_shear():
    rng = np.random.default_rng(0)
    shears = np.eye(3) + np.triu(rng.integers(-40, 40, (50, 3, 3)), 1)
    cells = torch.tensor(shears.mT @ shears @ np.diag([3.0, 2, 5]))
    lattices = reduction(cells, torch.ones(50, 3, dtype=torch.bool)) @ cells
    assert torch.equal(lattices.norm(dim=2), cells.new_tensor([2, 3, 5]).expand(50, 3))
