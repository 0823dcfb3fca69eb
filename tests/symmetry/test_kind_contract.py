"""What every kind of data must do under each of its groups."""

from dataclasses import replace
from functools import cache, partial

import numpy as np
import pytest
import torch

from benchmarks.rows import made_up_images, made_up_molecules
from benchmarks.volumes import organ
from symaudit.symmetry.audits.measures.moments import moment_p_value
from symaudit.symmetry.groups.planar import spin_images, turn_images
from symaudit.symmetry.kinds import KINDS
from symaudit.symmetry.kinds.clouds.data import Clouds
from symaudit.symmetry.kinds.clouds.geometry.neighbours import first_points, nearest
from symaudit.symmetry.kinds.images.data import Images
from symaudit.symmetry.kinds.preparing import find_kind
from symaudit.symmetry.kinds.vectors.data import Vectors
from symaudit.symmetry.kinds.volumes.data import Volumes
from symaudit.symmetry.learning.scoring import Discrimination, Scorer
from symaudit.symmetry.stats.seeds import Seed

from ..toy.signals.data import Signals
from .tables import BY_NAME, GROUPS_OF_KIND, PAIRS

CPU, COUNT = torch.device("cpu"), 40


def some_atoms(rng, *, periodic=True, oriented=True):
    molecules = made_up_molecules(COUNT)
    cell = 9 * np.eye(3) + rng.normal(size=(COUNT, 3, 3)) if periodic else None
    return Clouds.from_rows(molecules.data, species=molecules.species, cell=cell, oriented=oriented)


def moved_clouds(data, g):
    g = g.double().numpy()
    positions = np.einsum("pij,pj->pi", g.repeat(data.sizes, 0), data.positions)
    return replace(data, positions=positions, cell=None if data.cell is None else data.cell @ g.mT)


def moved_volumes(data, g):
    def move(cube, matrix):
        cube = cube.transpose(0, *(1 + np.abs(matrix).argmax(1)))
        return np.flip(cube, tuple(1 + np.flatnonzero(matrix.sum(1) < 0)))

    return replace(data, cubes=np.array(list(map(move, data.cubes, g.numpy()))))


# By `Data.kind`: how to make COUNT rows from a NumPy generator, and how to move each row by its own
# matrix of g, the slow and plain way.
EXAMPLES = {
    "molecule": (partial(some_atoms, periodic=False), moved_clouds),
    "periodic": (some_atoms, moved_clouds),
    "crystal-text": (partial(some_atoms, oriented=False), moved_clouds),
    "point-cloud": (
        lambda rng: Clouds.from_rows(rng.exponential(size=(COUNT, 150, 3)) * [1, 2, 3]),
        moved_clouds,
    ),
    "image": (
        lambda rng: Images.from_rows(made_up_images(COUNT, side=24).data),
        lambda data, g: Images(spin_images(torch.tensor(data.pixels), g[:, None])[:, 0].numpy()),
    ),
    "volume": (lambda rng: Volumes.from_rows(organ(rng) for _ in range(COUNT)), moved_volumes),
    "vector": (
        lambda rng: Vectors(rng.normal(size=(COUNT, 3))),
        lambda data, g: Vectors(np.einsum("rij,rj->ri", g.double().numpy(), data.values)),
    ),
    "signal": (
        lambda rng: Signals.from_rows(rng.exponential(size=(COUNT, 12)).cumsum(1)),
        lambda data, g: Signals(np.where(g[:, 0] > 0, data.values, data.values[:, ::-1])),
    ),
}
MOVABLE = [pair for pair in PAIRS if pair[1] != "permutation"]


@cache
def data_of(kind):
    return EXAMPLES[kind][0](np.random.default_rng(0))


def moved(data, g):
    return EXAMPLES[data.kind][1](data, g)


def gap(found, expected):
    return (found - expected).norm() / expected.norm()


def prepare_rows(data, group, device, seed):
    return PAIRS[data.kind, group.name].rows.prepare(data, group, device, seed)


@pytest.mark.parametrize(("kind", "name"), [pair for pair in PAIRS if PAIRS[pair] in KINDS])
def test_data_and_a_group_lead_to_their_kind(kind, name):
    assert find_kind(data_of(kind), name) == (PAIRS[kind, name], BY_NAME[name])


@pytest.mark.parametrize(("kind", "name"), PAIRS)
def test_shapes_and_finite_values(kind, name):
    data = data_of(kind)
    assert data.kind == kind
    rows = prepare_rows(data, BY_NAME[name], CPU, Seed(0))
    index, elements = torch.arange(COUNT), rows.group.orbits(COUNT, 3, Seed(1).on(CPU))
    scorer = Scorer(Discrimination(rows.learner("quick"), rows.group), Seed(0))
    frames = rows.frames(Seed(2))
    outputs = [
        scorer.logits(index, elements),
        *rows.moments(index, elements),
        rows.landmarks(elements),
        rows.frame_features(frames.elements, elements, Seed(3)),
    ]
    for output in outputs:
        assert output.shape[:2] == elements.shape[:2]
        assert output.isfinite().all()
        assert (output[:, 0] != output[:, 1]).any()
    assert rows.aligning_poses(Seed(4)).shape == elements[:, 0].shape
    assert 0.5 < rows.ceiling <= 1


@pytest.mark.parametrize(("kind", "name"), MOVABLE)
def test_frames_turn_with_their_rows(kind, name):
    data, group = data_of(kind), BY_NAME[name]
    g = group.draw(COUNT, Seed(1).on(CPU))
    before, after = (
        prepare_rows(each, group, CPU, Seed(0)).frames(Seed(2)).elements
        for each in (data, moved(data, g))
    )
    if kind == "vector" and group.members is None:
        # One vector fixes only part of a frame: where the frame sees the vector.
        seen = [torch.from_numpy(each.values).float()[:, None] for each in (data, moved(data, g))]
        gaps = (seen[0] @ before - seen[1] @ after).abs().amax((1, 2))
    else:
        gaps = (after - g @ before).abs().amax((1, 2))
    assert gaps.quantile(0.9) < 0.05


@pytest.mark.parametrize(("kind", "name"), MOVABLE)
def test_posing_a_row_is_the_same_as_moving_it(kind, name):
    data, group = data_of(kind), BY_NAME[name]
    g, index = group.draw(COUNT, Seed(1).on(CPU)), torch.arange(COUNT)
    elements = group.orbits(COUNT, 3, Seed(2).on(CPU))
    stored, turned = (prepare_rows(each, group, CPU, Seed(0)) for each in (data, moved(data, g)))
    both = elements @ g[:, None]
    moments = map(gap, stored.moments(index, both), turned.moments(index, elements))
    # Chance signs the axes of clouds, so not every table agrees. A wrong pose gives about 1.
    assert min(moments) < 0.4
    assert gap(stored.landmarks(both), turned.landmarks(elements)) < 0.4


@pytest.mark.parametrize(("kind", "name"), [pair for pair in MOVABLE if pair[0] != "vector"])
def test_rows_in_random_poses_give_patches_in_random_poses(kind, name):
    data, group = data_of(kind), BY_NAME[name]
    rows = prepare_rows(moved(data, group.draw(COUNT, Seed(1).on(CPU))), group, CPU, Seed(0))
    for patches in rows.patches(200, Seed(2)):
        assert moment_p_value(patches.rows, patches.owners.numpy(), Seed(3)) > 1e-3


@pytest.mark.parametrize("kind", [kind for kind in GROUPS_OF_KIND if kind != "vector"])
def test_patches_grow_and_know_their_rows(kind):
    rows = prepare_rows(data_of(kind), BY_NAME[GROUPS_OF_KIND[kind][0]], CPU, Seed(0))
    patches = list(rows.patches(100, Seed(1)))
    scales = [each.scale for each in patches]
    assert len(scales) >= 2
    assert scales == sorted(set(scales))
    for each in patches:
        assert len(each.rows) == len(each.owners)
        assert set(each.owners.tolist()) <= set(range(COUNT))


@pytest.mark.parametrize("kind", GROUPS_OF_KIND)
def test_preparing_leaves_the_input_alone(kind):
    data = data_of(kind)
    arrays = [value for value in vars(data).values() if isinstance(value, np.ndarray)]
    copies = [array.copy() for array in arrays]
    prepare_rows(data, BY_NAME[GROUPS_OF_KIND[kind][0]], CPU, Seed(0)).learner("quick")
    assert all(map(np.array_equal, arrays, copies))


def test_taking_rows_keeps_each_whole():
    molecules, index = made_up_molecules(COUNT), np.array([7, 2, 30])
    taken, expected = molecules.sample().data.take(index), molecules[index].sample().data
    assert np.array_equal(taken.positions, expected.positions)
    assert np.array_equal(taken.species, expected.species)


def test_image_groups_are_the_usual_turns_and_the_left_right_flip():
    image = torch.arange(9.0).view(1, 1, 3, 3)
    turned = turn_images(image, BY_NAME["c4"].members[None])[0, :, 0]
    assert all(torch.equal(turned[k], image[0, 0].rot90(k)) for k in range(4))
    flipped = turn_images(image, BY_NAME["flip"].members[None])[0, 1, 0]
    assert torch.equal(flipped, image[0, 0].flip(1))
    members = BY_NAME["d4"].members[None]
    torch.testing.assert_close(spin_images(image, members), turn_images(image, members))


def test_one_huge_row_does_not_pad_the_others():
    molecules = made_up_molecules(200)
    huge = np.random.default_rng(0).normal(size=(3000, 3)) * 20
    data = Clouds.from_rows([*molecules.data, huge], species=[*molecules.species, [6] * 3000])
    rows = prepare_rows(data, BY_NAME["so3"], CPU, Seed(0))
    assert sum(block.mask.numel() for block in rows.blocks) < 1.5 * len(data.positions)
    assert rows.tokens.mask.shape[1] == 9


def test_neighbourhoods_cross_the_cell_boundary():
    data = Clouds.from_rows(
        [[[0.2317, 5.0131, 5.0277], [9.2053, 5.0419, 4.9893]]] * 9,
        species=[[6, 6]] * 9,
        cell=10 * np.eye(3),
    )
    rows = prepare_rows(data, BY_NAME["so3"], CPU, Seed(0))
    [block] = rows.stored_blocks
    across = nearest(block, first_points(block, 2), 1).offsets[:, :, 0, 0]
    assert (across * block.positions[..., 0].sign() - 1.026).abs().max() < 0.01


def test_a_zero_cell_is_a_molecule():
    molecules = made_up_molecules(9)
    data = Clouds.from_rows(molecules.data, species=molecules.species, cell=np.zeros((3, 3)))
    assert data.kind == "molecule"
