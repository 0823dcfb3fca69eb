"""Which rows are copies of each other, in one pose or in several, and which only look it."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from ase.collections import g2
from scipy.spatial.transform import Rotation

from benchmarks.rows import made_up_images, made_up_molecules, read
from symaudit.symmetry.kinds.clouds.data import Clouds
from symaudit.symmetry.kinds.images.data import Images
from symaudit.symmetry.kinds.vectors.data import Vectors
from symaudit.symmetry.sample import Sample
from symaudit.symmetry.stats.copies import find_turned_copies
from symaudit.symmetry.stats.seeds import Seed

from ..toy.signals.data import Signals
from ..toy.signals.rows import REVERSE, SignalRows
from .outcomes import audit, codes, prepared, units_of

CPU = torch.device("cpu")
OBJECTS = np.arange(100).repeat(4)
SHUFFLED = np.random.default_rng(0).permutation(OBJECTS)


def in_all_quarter_turns(rows):
    turned = [np.rot90(image, turns) for image in rows.data for turns in range(4)]
    return replace(rows, data=turned, label=rows.label.repeat(4))


def test_images_stored_in_all_quarter_turns_are_already_augmented():
    result = audit(in_all_quarter_turns(made_up_images(150)))
    assert (result.verdict, result.units, codes(result)) == ("none", 150, ["turned_copies"])
    assert result.m == pytest.approx(0.5, abs=0.02)


@pytest.mark.parametrize("form", ["molecule", "cloud", "periodic"])
@pytest.mark.parametrize("group", ["so3", "permutation"])
def test_turned_mirrored_and_reordered_points_are_one_unit(form, group):
    rng, rows = np.random.default_rng(0), made_up_molecules(100)
    if form == "periodic":
        rows = replace(rows, cell=7 * np.eye(3) + rng.normal(0, 0.5, (100, 3, 3)))
    matrices = Rotation.random(400, rng).as_matrix() * rng.choice([1, -1], (400, 1, 1))
    rows = rows[SHUFFLED].rotated(matrices)
    orders = [rng.permutation(len(row)) for row in rows.data]
    data, species = (
        [row[order] for row, order in zip(part, orders, strict=True)]
        for part in (rows.data, rows.species)
    )
    rows = replace(rows, data=data, species=None if form == "cloud" else species)
    units = prepared(rows.sample(), group).units
    assert [caveat.code for caveat in units.caveats] == ["turned_copies"]
    assert len(set(zip(units.ids, SHUFFLED, strict=True))) == 100
    assert units.independent >= 95


@pytest.mark.parametrize("group", ["so3", "so2-z", "mirror-x"])
def test_turned_vectors_are_one_unit(group):
    vectors = np.random.default_rng(0).normal(size=(100, 3))[SHUFFLED]
    rows = prepared(Sample(Vectors(vectors)), group).rows
    turns = rows.group.draw(400, Seed(0).on(CPU)).double().numpy()
    turned = Sample(Vectors(np.einsum("rij,rj->ri", turns, vectors)))
    count, found = units_of(turned, group)
    assert count == 100
    assert "turned_copies" in found


def test_many_vectors_do_not_meet_by_chance():
    vectors = np.random.default_rng(0).normal(size=(50_000, 3))
    assert units_of(Sample(Vectors(vectors))) == (50_000, [])


def test_rows_with_few_ways_to_differ_are_no_turned_copies():
    rng = np.random.default_rng(0)
    vectors = rng.normal(size=(1000, 3))
    for data in (
        Vectors(vectors / np.linalg.norm(vectors, axis=1, keepdims=True)),
        Vectors(vectors.round(1)),
        Clouds.from_rows(rng.normal(size=(1000, 3, 3))),
        Images.from_rows(rng.random((500, 4, 4))),
    ):
        assert "turned_copies" not in units_of(Sample(data))[1]


def test_a_new_kind_finds_its_turned_copies_without_a_line_of_code():
    values = np.random.default_rng(0).exponential(size=(50, 12)).cumsum(1)
    data = Signals.from_rows([*values, *values[:, ::-1]])
    rows = SignalRows.prepare(data, REVERSE, CPU, Seed(0))
    ids = find_turned_copies(rows.pose_free_descriptor(Seed(0)), np.arange(100))
    assert ids.tolist() == 2 * list(range(50))


def test_one_rigid_object_in_many_poses_still_holds_many_poses():
    rows = made_up_molecules(1)[np.zeros(300, int)].turned(seed=0)
    count, found = units_of(rows.sample())
    assert count > 280
    assert found == []


def test_frames_of_one_molecule_in_random_poses_are_no_turned_copies():
    rows = made_up_molecules(1).copied(400, 0.05, seed=0)[0].turned(seed=0)
    assert units_of(replace(rows, species=None).sample()) == (400, [])


@pytest.mark.parametrize("seed", range(3))
def test_a_molecule_that_spins_is_not_cut_into_units_by_its_pose(seed):
    frames = made_up_molecules(1).copied(1500, 0.05, seed=0)[0]
    assert prepared(frames.spun([0, 1, 0], seed=seed).sample(), "so3").units.scope == "rows"


def test_crops_that_are_saved_side_by_side_stay_together():
    rng, rows = np.random.default_rng(0), made_up_molecules(100).turned(seed=0)[OBJECTS]
    rows = rows.changed(lambda points: points[rng.permutation(len(points))[2:]])
    ids = prepared(replace(rows, species=None).sample()).units.ids
    assert len(set(zip(ids, OBJECTS, strict=True))) < 160
    assert ids.max() > 70


@pytest.mark.parametrize("shape", [(48, 64), (64, 48, 3), (20, 90)])
def test_noise_images_are_no_copies(shape):
    noise = np.random.default_rng(0).integers(0, 256, (300, *shape), np.uint8)
    assert units_of(Sample(Images.from_rows(noise))) == (300, [])


@pytest.mark.parametrize("box", [None, 12 * np.eye(3)])
def test_small_molecules_of_one_shape_are_no_copies(box):
    positions, species = [each.positions for each in g2], [each.numbers for each in g2]
    assert units_of(Sample(Clouds.from_rows(positions, species=species, cell=box)))[1] == []


def test_molecules_that_share_only_a_skeleton_are_kept_together_without_a_warning(shared_data):
    rows = read(shared_data, "qm7b_dipole", 440).turned(0)
    heavy = [species > 1 for species in rows.species]
    data, species = (
        [row[kept] for row, kept in zip(part, heavy, strict=True)]
        for part in (rows.data, rows.species)
    )
    units = prepared(replace(rows, data=data, species=species).sample(), "so3").units
    assert units.independent < 0.95 * len(rows)
    assert "near_duplicates" not in [caveat.code for caveat in units.caveats]


@pytest.mark.parametrize("name", ["blood_smears", "mp20", "modelnet10", "mnist"])
def test_published_rows_are_no_copies(shared_data, name):
    assert units_of(read(shared_data, name, 300).sample())[1] == []
