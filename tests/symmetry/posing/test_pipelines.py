"""In `datasets` and in a DataLoader, no two workers or epochs draw the same poses."""

import pickle

import datasets
import numpy as np
import pytest
import torch
from datasets.fingerprint import Hasher
from numpy.testing import assert_allclose
from torch.utils.data import DataLoader

from symaudit.symmetry import RandomPose

pytestmark = pytest.mark.filterwarnings("ignore:.*(fork|worker processes)")
COUNT = 9


@pytest.fixture
def rows():
    """All alike, in whole numbers, with the element's transpose as their posed positions."""
    eye = np.eye(3, dtype=int).tolist()
    row = {"pos": eye, "forces": eye, "dipole": [1.0, 0, 0], "z": [8, 1, 1], "energy": 1.0}
    return datasets.Dataset.from_list([row] * COUNT)


def elements(posed):
    found = np.array(posed["pos"]).mT
    assert_allclose(found @ found.mT - np.eye(3), 0, atol=1e-6)
    assert_allclose(posed["forces"], posed["pos"])
    assert_allclose(posed["dipole"], found[..., 0], atol=1e-6)
    return [*map(bytes, found)]


@pytest.mark.parametrize(
    "options", [{}, {"batched": True, "batch_size": 3}, {"batched": True, "num_proc": 3}]
)
def test_map_gives_each_row_its_own_pose_and_the_same_again(rows, options):
    first, again = (elements(rows.map(RandomPose("so3", seed=0), **options)[:]) for _ in range(2))
    assert (len({*first}), again) == (COUNT, first)


@pytest.mark.parametrize("form", [None, "numpy", "torch"])
def test_other_ways_through_a_dataset(rows, form):
    pose, rows = RandomPose("so3"), rows.with_format(form)
    streamed = next(rows.to_iterable_dataset().map(pose).iter(COUNT))
    for posed in (rows.with_transform(pose)[:], rows.map(pose).with_format(None)[:], streamed):
        assert len({*elements(posed)}) == COUNT
    assert list(rows.with_transform(pose)["energy"]) == [1.0] * COUNT


def test_with_transform_gives_a_batch_even_where_the_shapes_would_not_tell():
    # Six numbers may be two points, or one with its colour.
    flat = datasets.Dataset.from_dict({"pos": [[1.0, 0, 0, 0, 1, 0]] * 4})
    pose = RandomPose("so3", fields={"pos": "positions"})
    posed = np.reshape(flat.with_transform(lambda batch: pose(batch))[:]["pos"], (4, 2, 3))
    assert_allclose(posed @ posed.mT - np.eye(2), 0, atol=1e-12)
    assert len({*map(bytes, posed)}) == 4


def test_the_fingerprint_follows_the_seed_and_the_draws_so_far():
    pose = RandomPose("o3", seed=0)
    others = (
        RandomPose("o3", seed=1),
        RandomPose("o3"),
        RandomPose("o3"),
        RandomPose("so3", seed=0),
    )
    assert Hasher.hash(pose) == Hasher.hash(RandomPose("o3", seed=0))
    hashes = {*map(Hasher.hash, (pose, *others))}
    assert_allclose(pickle.loads(pickle.dumps(pose)).draw(), pose.draw())
    assert len({*hashes, Hasher.hash(pose)}) == 6


def epochs(rows, count, **options):
    posed = rows.with_transform(RandomPose("so3", seed=0))
    loader = DataLoader(
        posed, 3, generator=torch.Generator().manual_seed(0), collate_fn=list, **options
    )
    return [str(row["pos"]) for _ in range(count) for batch in loader for row in batch]


@pytest.mark.parametrize("persistent", [False, True])
def test_forked_workers_differ_from_each_other_and_between_epochs(rows, persistent):
    options = {
        "num_workers": 2,
        "multiprocessing_context": "fork",
        "persistent_workers": persistent,
    }
    first = epochs(rows, 2, **options)
    assert len({*first}) == 2 * COUNT
    assert epochs(rows, 2, **options) == first


def test_spawned_workers_draw_as_forked_ones_do():
    # Without `datasets`, which each worker would take seconds to import.
    def drawn(context):
        options = {"num_workers": 1, "multiprocessing_context": context}
        options |= {"collate_fn": RandomPose("so3", seed=0), "generator": torch.Generator()}
        return [it[0]["pos"].tolist() for it in DataLoader([{"pos": torch.eye(3)}] * 2, **options)]

    assert drawn("spawn") == drawn("fork") != [RandomPose("so3", seed=0)(torch.eye(3)).tolist()]


@pytest.mark.parametrize("size", [2, 3, 8])
def test_a_loaders_list_of_tensors_is_one_batch(size):
    def batch_of(*tensors):
        dataset = torch.utils.data.TensorDataset(*tensors)
        return next(iter(torch.utils.data.DataLoader(dataset, batch_size=size)))

    points = torch.rand(1, 20, 3).repeat(size, 1, 1)
    for label, kind in ((points, "atom-vector"), (points[:, 0], "vector")):
        moved, turned = RandomPose("so3", seed=0, fields={"label": kind})(batch_of(points, label))
        assert torch.allclose(turned, moved if kind == "atom-vector" else moved[:, 0], atol=1e-6)
        assert not torch.allclose(moved[0], moved[1])
    with pytest.raises(ValueError, match="'label'"):
        RandomPose("so3")(batch_of(points, points))

    images = torch.randint(9, (1, 1, 12, 12)).repeat(size, 1, 1, 1)
    moved, masks = RandomPose("d4", seed=0)(batch_of(images.float(), images[:, 0]))
    assert torch.equal(moved[:, 0], masks.float())
    assert len(moved.unique(dim=0)) > 1
